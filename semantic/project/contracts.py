"""Gives each metric its one contract and its owners."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from semantic.formats.dbt_properties import owners_in
from semantic.project.documents import Documents
from semantic.project.tables import Tables
from semantic_contracts.model.pii_tags import PiiTag
from semantic_contracts.spec.fields import FieldRules
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import InvalidError, Location, Problem
from semantic_lineage.core.names import ColumnName, did_you_mean, find_name
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.resolve.request import resolve_query
from semantic_metrics.spec.query import Query

Rules = TypeVar("Rules", bound=FieldRules)


def gather_contracts(documents: Documents, layer: SemanticLayer, tables: Tables) -> dict[str, MetricContract]:
    declared: dict[str, MetricContract] = {}
    disabled = {metric.name for metric in documents.metrics if not metric.enabled}
    for typed, contract in documents.contracts:
        metric = typed if typed in layer.metrics else find_name(typed, layer.metrics)
        if broken := find_name(typed, documents.broken):
            known = documents.broken[broken]
            documents.broken[broken] = known._replace(owners=contract.owner or known.owners)
        elif metric is None and typed not in disabled:
            hint = did_you_mean(typed, layer.metrics)
            documents.references.append(
                Problem(f"unknown metric `{typed}`", contract.location("metric"), hint, unknown_name=typed)
            )
        elif metric in declared:
            message = f"`{metric}` already has contracts, at {declared[metric].location()}"
            documents.problems.append(Problem(message, contract.location(), "keep them in one place"))
        elif metric:
            declared[metric] = with_table_names(contract, tables)
    empty = MetricContract()
    return {metric: declared.get(metric, empty) for metric in layer.metrics}


def with_table_names(contract: MetricContract, tables: Tables) -> MetricContract:
    columns = tuple(
        with_reference(column, tables).model_copy(update={"table": tables.name_of(column.table)})
        for column in contract.source_columns
    )
    exceptions = {tables.name_of(table): hours for table, hours in contract.freshness_exceptions.items()}
    return contract.model_copy(update={"source_columns": columns, "freshness_exceptions": exceptions})


def with_reference(rules: Rules, tables: Tables) -> Rules:
    table, key = rules.parent
    return rules.model_copy(update={"references": f"{tables.name_of(table)}.{key}"}) if table else rules


def tables_read_by(contract: MetricContract) -> list[tuple[str, Location | None]]:
    """The tables that its column rules read, each with where it is named."""
    named = []
    for column in contract.source_columns:
        named.append((column.table, column.location("table")))
        if column.references:
            named.append((column.parent.table, column.location("references")))
    return named


def unknown_tables(contracts: Mapping[str, MetricContract], known: set[str]) -> list[Problem]:
    problems = []
    for contract in contracts.values():
        excepted = (
            (table, contract.location("freshness_exceptions")) for table in contract.freshness_exceptions
        )
        problems += [
            Problem(f"unknown table `{table}`", location, did_you_mean(table, known), unknown_name=table)
            for table, location in (*tables_read_by(contract), *excepted)
            if table not in known
        ]
    return problems


def gather_classes(documents: Documents, tables: Tables, known: set[str]) -> list[PiiTag]:
    """A name may end in a member, as `raw.users.address.city` does."""
    classes = []
    for name, pii_class, location in documents.classes:
        parts = name.split(".")
        readings = (
            ColumnName(tables.name_of(".".join(parts[:n])), ".".join(parts[n:])) for n in range(1, len(parts))
        )
        if column := next((column for column in readings if column.table in known), None):
            classes.append(PiiTag(column, pii_class, location))
        else:
            hint = did_you_mean(name.rpartition(".")[0], known) or "write `schema.table.column`"
            message = f"`{name}` is not a column of a known table"
            documents.references.append(
                Problem(message, location, hint, unknown_name=name.rpartition(".")[0])
            )
    return classes


def unanswerable_ranges(contracts: Mapping[str, MetricContract], layer: SemanticLayer) -> list[Problem]:
    """Rules that ask for a metric by a grain or a group that it cannot be queried by."""
    problems = []
    for metric, contract in contracts.items():
        for bounds in contract.value_range:
            if bounds.grain is None and layer.needs_time(metric):
                message = f"`{metric}` has no value over all data, so its `value_range` needs a `grain`"
                problems.append(
                    Problem(message, bounds.location(), f"add `grain: {layer.time_grain(metric)}`")
                )
            elif bounds.grain or bounds.group_by:
                by_time = (f"metric_time__{bounds.grain}",) if bounds.grain else ()
                here = bounds.location("group_by" if bounds.group_by else "grain")
                problems += _refusals(layer, Query((metric,), by_time + bounds.group_by), here)
        for rule in contract.over_time:
            by_grain = Query((metric,), (f"metric_time__{rule.grain}",))
            problems += _refusals(layer, by_grain, rule.location("grain"))
    return problems


def _refusals(layer: SemanticLayer, query: Query, here: Location | None) -> list[Problem]:
    try:
        if layer.needs_time(query.metrics[0]):  # Only an offset can be refused after its names are resolved.
            compile_query(layer, query)
        else:
            resolve_query(layer.resolver, query)
    except InvalidError as error:
        return [replace(problem, location=problem.location or here) for problem in error.problems]
    return []


def find_owners(
    contract: MetricContract, metric: str, layer: SemanticLayer, tables: Tables
) -> tuple[str, ...]:
    """The nearest that is named: by the contract, the metric, its semantic models, or their models."""
    spec = layer.metrics[metric]
    if own := contract.owner or owners_in(spec.all_meta, spec.group):
        return own
    inherited = (
        owners_in(model.all_meta, model.group) or tables.by_name[model.model_name].owners
        for model in layer.models_of(metric)
    )
    return tuple(dict.fromkeys(owner for owners in inherited for owner in owners))
