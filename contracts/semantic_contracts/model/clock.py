"""Which of a table's columns say when its rows happened, and when they were loaded."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property

from sqlglot import exp

from semantic_contracts.model.catalog import Catalog
from semantic_contracts.spec.conditions import parse_setting
from semantic_contracts.time.columns import TimeColumn
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

_TIMES = ("date", "timestamp", "timestamptz")
_ISO_START = "____-__-__%"


@dataclass(frozen=True)
class TableClock:
    catalog: Catalog
    table: str
    zone: tzinfo
    event_columns: Callable[[], Collection[ColumnName]]
    """Those that some metric's time is computed from. Finding them takes the lineage of every metric."""

    @property
    def load_column(self) -> str | None:
        return self.catalog.load_column(self.table)

    @cached_property
    def load(self) -> TimeColumn | None:
        """Raises EvaluationError where the table is missing, or its `loaded_at_field` is no time."""
        self.catalog.columns(self.table)
        return self.column(self.load_column) if self.load_column else None

    @cached_property
    def rows(self) -> TimeColumn | None:
        """What tells recent rows from earlier ones. A loader that rewrites a table stamps every row anew."""
        for column in sorted(self.event_columns()):
            if self.catalog.has(column) and self.catalog.family(column) in _TIMES:
                return replace(self.column(column.column), is_event_time=True)
        with passed_over(EvaluationError):
            return self.load
        return None

    def column(self, name: str) -> TimeColumn:
        """`name` may also be an expression."""
        catalog, column = self.catalog, ColumnName(self.table, name)
        if not catalog.has(column):
            written = parse_setting(name, catalog.dialect, "loaded_at_field")
            inputs = [ColumnName(self.table, read.name) for read in written.find_all(exp.Column)]
            if lacking := next((each.column for each in inputs if not catalog.has(each)), None):
                raise EvaluationError(f"its `loaded_at_field` names `{lacking}`, which {self.table} lacks")
            if not isinstance(written, exp.Column):
                value: exp.Expr = exp.cast(written, "timestamptz")
                if "text" in map(catalog.family, inputs):  # It may still be text.
                    value = exp.case().when(exp.cast(written, "text").like(_ISO_START), value)
                return TimeColumn(name, written, value, "timestamptz", self.zone)
            column = inputs[0]
        stored, family = catalog.column(column), catalog.family(column)
        if family in _TIMES:
            return TimeColumn(name, stored, stored, family, self.zone)
        if family != "text":
            raise EvaluationError(
                f"{column} holds no times; set `loaded_at_field` to a column or expression that does"
            )
        # Engines guess at `01/02/26`, so only text that starts like an ISO date is parsed.
        parsed = exp.TryCast(this=stored.copy(), to=exp.DataType.build("timestamptz"))
        value = exp.case().when(stored.like(_ISO_START), parsed)
        return TimeColumn(name, stored, value, "timestamptz", self.zone)
