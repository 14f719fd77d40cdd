"""The one place that decides whether a value may be shown or stored."""

import re
from collections.abc import Iterable

from semantic_contracts.model.context import Context
from semantic_contracts.pii.shapes import looks_personal
from semantic_lineage.core.errors import DataError
from semantic_lineage.core.names import ColumnName

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def may_show(context: Context, columns: Iterable[ColumnName], values: Iterable[object]) -> bool:
    """Not if `columns`, where `values` come from, are classed as personal or are new, nor if they look it."""
    classes, lineage = context.metrics.classes, context.metrics.definitions.lineage
    for column in columns:
        if classes.personal(column) or any(
            classes.is_new(name, context.normals) for name in classes.origins(column)
        ):
            return False
        # SQL that cannot be traced may read any table, as `query_table()` does.
        if classes.has_personal and lineage.unresolved({name.table for name in classes.origins(column)}):
            return False
    return not any(looks_personal(value) for value in values)


def safe_message(error: Exception) -> str:
    """An engine's complaint about a value quotes it, and does not say which column it is from."""
    return error.without_values if isinstance(error, DataError) else str(error)


def without_cells(reason: str) -> str:
    """Why a file cannot be read. Its line is named, so the cell need not be quoted unless it is harmless."""
    return _QUOTED.sub(lambda cell: cell[0] if len(cell[0]) <= 3 else "a value", reason)
