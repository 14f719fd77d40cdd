"""The project as it would be with other rows in a table, or with its later models rebuilt."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from semantic.project.manifest import Manifest
from semantic.project.tables import Table
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.files.options import FileTable
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem
from semantic_lineage.core.names import did_you_mean

_FILE_SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz")
_COARSE_TIMES = ("DATE", "TIMESTAMP_S", "TIMESTAMP_MS")
_LANDED = "landed_file"


def known_table(manifest: Manifest, typed: str) -> str:
    name = manifest.tables.name_of(typed)
    known = {
        *manifest.tables.by_name,
        *(table for model in manifest.models for table in manifest.models.inputs(model)),
    }
    if name not in known:
        raise InvalidError(Problem(f"unknown table `{typed}`", hint=did_you_mean(typed, known)))
    return name


def with_stand_ins(manifest: Manifest, stand_ins: Mapping[str, str]) -> Manifest:
    """Each stand-in is another table or a file. A model below that cannot be computed becomes an error."""
    others = {known_table(manifest, typed): other for typed, other in stand_ins.items()}
    for name, other in others.items():
        manifest = _pointed_at(manifest, name, other)
    tables, below = manifest.tables.by_name, models_below(manifest, others)
    blocked = {
        model: f"{model} is {tables[model].history}, so it cannot be computed from a stand-in"
        for model in below
        if tables[model].storage == "built"
    }
    return replace(_computing(manifest, [model for model in below if model not in blocked]), blocked=blocked)


def as_landed(manifest: Manifest, name: str, other: str) -> Manifest:
    """With a stand-in whose values are not yet rounded or cut to the table's types."""
    return _pointed_at(manifest, name, other, is_exact=True)


def with_models_below_computed(manifest: Manifest, models: Iterable[str]) -> Manifest:
    """Between two transformations the later models are not rebuilt yet, so judge them as they will be."""
    tables = manifest.tables.by_name
    later = (
        name
        for name in models_below(manifest, set(models))
        if not tables[name].history and manifest.models[name].sql
    )
    return _computing(manifest, list(later))


def _pointed_at(manifest: Manifest, name: str, other: str, *, is_exact: bool = False) -> Manifest:
    connection, own = manifest.connection, manifest.tables.relation(name)
    parts = manifest.tables.name_of(other).split(".")
    if other.lower().endswith(_FILE_SUFFIXES):
        path = Path(other).absolute() if Path(other).exists() else manifest.root / other
        relation, earlier = Relation(None, _LANDED, name), connection.files.get(name)
        with connect(connection) as warehouse:
            types = warehouse.describe([own]).get(own, {})
        if is_exact:
            types = _exact_types(types, path)
        # It is read as the table's own file would be, and in the table's own types.
        file = (earlier or FileTable(path=other)).model_copy(update={"path": str(path), "format": None})
        connection = replace(
            connection,
            files={**connection.files, f"{_LANDED}.{name.replace('.', '_')}": file.with_usual_types(types)},
            permitted=(*connection.permitted, path.resolve()),
        )
        relation = relation._replace(name=name.replace(".", "_"))
    else:
        relation = (
            Relation(parts[0], parts[1], parts[2])
            if len(parts) == 3
            else manifest.tables.relation(".".join(parts))
        )
        with connect(connection) as warehouse:
            if relation not in warehouse.describe([relation]):
                raise EvaluationError(
                    warehouse.unreadable.get(relation) or f"{other} is not in the warehouse"
                )
    table = replace(manifest.tables.by_name.get(name) or Table(own), relation=relation, storage="built")
    tables = replace(manifest.tables, by_name={**manifest.tables.by_name, name: table})
    return replace(manifest, connection=connection, tables=tables)


def _exact_types(types: Mapping[str, str], path: Path) -> dict[str, str]:
    """A column that is left out keeps the type that the file gives it."""
    from semantic.warehouse.adapters.duckdb_publishing import finer_decimal

    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".parquet":
        return {}
    has_own_numbers = "json" in suffix
    return {
        name: "TIMESTAMP" if kind in _COARSE_TIMES else finer_decimal(kind) or kind
        for name, kind in types.items()
        if not (has_own_numbers and (finer_decimal(kind) or kind.endswith(("INT", "INTEGER"))))
    }


def models_below(manifest: Manifest, tables: Iterable[str]) -> list[str]:
    reached = dict.fromkeys(tables, False)
    for model in manifest.models.upstream(manifest.models):
        if model not in reached and any(table in reached for table in manifest.models.inputs(model)):
            reached[model] = True
    return [name for name, is_below in reached.items() if is_below]


def _computing(manifest: Manifest, models: list[str]) -> Manifest:
    computed = {name: replace(manifest.tables.by_name[name], storage="computed") for name in models}
    return replace(manifest, tables=replace(manifest.tables, by_name=manifest.tables.by_name | computed))
