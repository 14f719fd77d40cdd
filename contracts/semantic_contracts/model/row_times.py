"""What tells a source's recent rows from its earlier ones."""

from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp

from semantic_contracts.model.context import Context
from semantic_contracts.time.clocks import TimeColumn, find_load_time
from semantic_lineage.core.errors import EvaluationError


class RowTime(NamedTuple):
    time: TimeColumn
    is_event_time: bool
    """It is the time that metrics are counted by, not merely that of the load."""

    @property
    def day(self) -> exp.Expr:
        return exp.cast(self.time.value, "date")


def find_row_time(context: Context, table: str) -> RowTime | None:
    """The event time is preferred: a loader that rewrites the whole table stamps every row anew."""
    catalog = context.catalog
    for column in sorted(context.metrics.assumptions.event_times.get(table, ())):
        is_time = catalog.has(column) and catalog.family(column) in ("date", "timestamp", "timestamptz")
        if is_time and (time := find_load_time(table, catalog, context.zone, column.column)):
            return RowTime(time, is_event_time=True)
    with suppress(EvaluationError):
        if time := find_load_time(table, catalog, context.zone):
            return RowTime(time, is_event_time=False)
    return None
