"""A contract as a dbt properties file, with the four generic tests that need no package."""

import re
from collections.abc import Iterator, Mapping

from sqlglot import exp

from semantic.formats.losses import Losses
from semantic_contracts.findings import Kind, Status
from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_contracts.spec.serialize import Document

Sources = Mapping[str, tuple[str, str]]
"""The arguments of `source()` for each table that the project declares under `sources:`."""

_KEPT = ("dataset", "owner", "description", "schema", "where", "severity")
_KEPT_OF_FIELDS = (
    *("name", "type", "description", "owner", "pii_classification", "where"),
    *("required", "unique", "enum", "references", "fields"),
)
_VERSIONED = re.compile(r"(\w+)\.v([0-9][\w.]*)")
_JINJA = re.compile(r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\(")


def write_dbt(contract: DatasetContract, sources: Sources) -> tuple[Document, list[str]]:
    losses = Losses()
    source = _source_of(contract.dataset, sources)
    losses.add_all_but(contract, (*_KEPT, "loaded_at_field") if source else _KEPT, _KEPT_OF_FIELDS)
    config: Document = {"meta": _owner(contract.owner)} if contract.owner else {}
    if source and contract.loaded_at_field:
        config["loaded_at_field"] = contract.loaded_at_field
    columns = [_column(field, contract, sources, losses) for field in contract.fields]
    table = _filled(description=_literal(contract.description), config=config)
    if source:
        *database, schema, name = contract.dataset.split(".")
        table = _filled(name=source[1], identifier=name != source[1] and name, **table, columns=columns)
        entry = _filled(
            name=source[0], database="".join(database), schema=schema != source[0] and schema, tables=[table]
        )
        return {"version": 2, "sources": [entry]}, losses.lines()
    if versioned := _VERSIONED.fullmatch(contract.dataset):
        table = {"name": versioned[1], **table, "versions": [_filled(v=versioned[2], columns=columns)]}
    else:
        table = _filled(name=contract.dataset, **table, columns=columns)
    return {"version": 2, "models": [table]}, losses.lines()


def _column(field: DatasetField, contract: DatasetContract, sources: Sources, losses: Losses) -> Document:
    if field.fields:
        losses.add("nested fields", field.name)
    tests: list[str | Document] = []
    for name, kind, arguments in _tests(field, sources, losses):
        if level := contract.level(kind, Status.FAIL):
            # As in a check, uniqueness is judged over the whole table.
            scopes = [] if kind == Kind.UNIQUE else [each for each in (contract.where, field.where) if each]
            where = " and ".join(f"({each})" if len(scopes) > 1 else each for each in scopes)
            settings = _filled(
                arguments=arguments, config=_filled(where=where, severity=level == Status.WARN and "warn")
            )
            tests.append({name: settings} if settings else name)
    meta = _owner(field.owner) | _filled(pii_classification=str(field.pii_classification or ""))
    return _filled(
        name=field.name,
        quote=exp.to_identifier(field.name).sql("duckdb") != field.name,
        data_type=field.type,
        description=_literal(field.description),
        config=_filled(meta=meta),
        data_tests=tests,
    )


def _tests(field: DatasetField, sources: Sources, losses: Losses) -> Iterator[tuple[str, Kind, Document]]:
    if field.required:
        yield "not_null", Kind.REQUIRED, {}
    if field.unique:
        yield "unique", Kind.UNIQUE, {}
    # dbt puts each value between single quotes as it stands.
    values = [value.replace("'", "''") for value in field.enum or () if value is not None]
    if values and not any(map(_JINJA.search, values)):
        yield "accepted_values", Kind.VALUE_SET, {"values": values}
    elif field.enum is not None:
        losses.add("an `enum` that is empty, or that dbt would read as Jinja", field.name)
    if field.references:
        table, column = field.parent
        yield "relationships", Kind.REFERENCE, {"to": _call(table, sources), "field": column}


def _source_of(table: str, sources: Sources) -> tuple[str, str] | None:
    if table in sources or "." not in table or _VERSIONED.fullmatch(table):
        return sources.get(table)
    schema, name = table.split(".")[-2:]
    return schema, name


def _call(table: str, sources: Sources) -> str:
    if source := _source_of(table, sources):
        return f"source({source[0]!r}, {source[1]!r})"
    versioned = _VERSIONED.fullmatch(table)
    return f"ref({versioned[1]!r}, v={versioned[2]!r})" if versioned else f"ref({table!r})"


def _literal(text: str) -> str:
    return f"{{% raw %}}{text}{{% endraw %}}" if _JINJA.search(text) else text


def _owner(owners: tuple[str, ...]) -> Document:
    return _filled(owner=owners[0] if len(owners) == 1 else list(owners))


def _filled(**keys: object) -> Document:
    return {key: value for key, value in keys.items() if value}
