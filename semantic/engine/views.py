"""The views that a command can ask for, and how a file in a table's place is read."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from semantic.project.manifest import Manifest
from semantic.warehouse.base import Relation, Warehouse
from semantic.warehouse.files.options import FileTable
from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import EvaluationError, unknown
from semantic_lineage.core.names import did_you_mean

_FILE_SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz")
_COARSE_TIMES = ("DATE", "TIMESTAMP_S", "TIMESTAMP_MS")


def view_of(
    manifest: Manifest,
    now: datetime | None = None,
    overrides: Mapping[str, str] | None = None,
    just_built: Iterable[str] = (),
) -> DataView:
    """The data as the project was loaded to read it. `overrides` are other tables or files, as typed."""
    is_virtual = manifest.is_virtual or manifest.options.virtual
    view = DataView(now or datetime.now(UTC), recompute=frozenset(manifest.models if is_virtual else ()))
    # Between two transformations the later models are not rebuilt yet, so they are judged as they will be.
    later = (name for name in manifest.models.below(just_built) if manifest.models[name].sql)
    view = view.recomputing(name for name in later if not manifest.tables.by_name[name].history)
    others = {known_table(manifest, typed): other for typed, other in (overrides or {}).items()}
    return replace(view, overrides=tuple(others.items()))


def known_table(manifest: Manifest, typed: str) -> str:
    name = manifest.tables.name_of(typed)
    if name not in manifest.table_names:
        raise unknown("table", typed, did_you_mean(typed, manifest.table_names))
    return name


def file_named(manifest: Manifest, other: str) -> Path | None:
    if not other.lower().endswith(_FILE_SUFFIXES):
        return None
    return Path(other).absolute() if Path(other).exists() else manifest.root / other


def locate(
    manifest: Manifest, warehouse: Warehouse, table: str, other: str, *, is_exact: bool = False
) -> Relation:
    """Where `other` is. A file is read as the table's own would be, and in the table's types.

    With `is_exact`, its values are not yet rounded or cut to those types.
    """
    if path := file_named(manifest, other):
        own = manifest.tables.relation(table)
        types = warehouse.describe([own]).get(own, {})
        usual = manifest.connection.files.get(table) or FileTable(path=other)
        file = usual.model_copy(update={"path": str(path), "format": None})
        return warehouse.add_file(
            table, file.with_usual_types(_exact_types(types, path) if is_exact else types)
        )
    name = manifest.tables.name_of(other)
    relation = Relation(*name.split(".")) if name.count(".") == 2 else manifest.tables.relation(name)
    if relation not in warehouse.describe([relation]):
        raise EvaluationError(warehouse.unreadable.get(relation) or f"{other} is not in the warehouse")
    return relation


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
