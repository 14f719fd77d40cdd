"""Gives each contracted table its contract, and finds the mistakes that only the whole project shows."""

from collections.abc import Iterator
from dataclasses import replace

from semantic.project.contracts import with_reference
from semantic.project.documents import Documents
from semantic.project.tables import Table, Tables
from semantic_contracts.spec.conditions import parse_condition, parse_constraint, parse_query
from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_contracts.spec.fields import FieldRules, RowScope
from semantic_lineage.core.errors import EvaluationError, Problem
from semantic_lineage.core.names import did_you_mean, find_name


def gather_datasets(documents: Documents, tables: Tables) -> dict[str, DatasetContract]:
    """A contract also declares its table, so a project needs no `sources:`."""
    datasets: dict[str, DatasetContract] = {}
    for written in documents.datasets:
        name = tables.name_of(written.dataset)
        if name in datasets:
            message = f"`{name}` already has a contract, at {datasets[name].location()}"
            documents.problems.append(Problem(message, written.location("dataset")))
            continue
        datasets[name] = written.model_copy(
            update={"dataset": name, "fields": _resolved(written.fields, tables)}
        )
        table = tables.by_name.get(name) or Table(tables.relation(written.dataset))
        facts = replace(
            table.facts,
            loaded_at_field=table.facts.loaded_at_field or written.loaded_at_field,
            location=table.facts.location or written.location("dataset"),
        )
        tables.by_name[name] = replace(table, facts=facts)
    return datasets


def _resolved(fields: tuple[DatasetField, ...], tables: Tables) -> tuple[DatasetField, ...]:
    return tuple(
        with_reference(field, tables).model_copy(update={"fields": _resolved(field.fields, tables)})
        for field in fields
    )


def dataset_problems(dataset: DatasetContract, dialect: str) -> Iterator[Problem]:
    fields: dict[str, DatasetField] = {}
    numbers: set[tuple[str, int | None]] = set()
    for path, field in dataset.all_fields():
        number = path.rpartition(".")[0], field.number
        if path.lower() in fields or (field.number and number in numbers):
            yield Problem(f"the field `{path}` repeats another's name or number", field.location("name"))
        fields[path.lower()] = field
        numbers.add(number)
        yield from sql_problems(field, dialect)
    for field in fields.values():
        heir = field.deprecated and field.deprecated.replaced_by
        if heir and not find_name(heir, fields):
            yield Problem(
                f"`replaced_by` names `{heir}`, which is not a field",
                field.location("deprecated"),
                did_you_mean(heir, fields),
            )
    for scope in (dataset, *dataset.conditions):
        yield from sql_problems(scope, dialect)
    for condition in dataset.conditions:
        try:
            parse_query(condition.query, dataset.dataset, dialect) if condition.query else parse_condition(
                condition.sql or "", dialect
            )
        except EvaluationError as error:
            yield Problem(str(error), condition.location() or dataset.location("conditions"))


def sql_problems(scope: RowScope, dialect: str) -> Iterator[Problem]:
    try:
        if scope.where:
            parse_condition(scope.where, dialect)
    except EvaluationError as error:
        yield Problem(str(error), scope.location("where"))
    for constraint in scope.constraints if isinstance(scope, FieldRules) else ():
        try:
            parse_constraint(constraint, None, dialect)
        except EvaluationError as error:
            yield Problem(
                str(error), scope.location("constraints"), 'write one such as ">= 0" or "between 1 and 5"'
            )
