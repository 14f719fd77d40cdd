"""A metric's points in one real period, even where its query gives two hours as one."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlglot import exp

from semantic_contracts.measure.aggregates import MetricValues, Point
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.time.periods import Period
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

ByStart = dict[datetime, list[Point]]


@dataclass(frozen=True)
class Series:
    context: Context
    _grouped: dict[MetricValues, ByStart] = field(default_factory=dict)

    def by_start(self, need: MetricValues, results: Results) -> ByStart:
        """Only the periods that have rows, oldest first."""
        if need not in self._grouped:
            grouped = defaultdict(list)
            for point in results[need]:
                grouped[point.period or datetime.min].append(point)
            self._grouped[need] = dict(sorted(grouped.items()))
        return self._grouped[need]

    def points(self, period: Period, need: MetricValues, results: Results) -> list[Point] | None:
        """None where the rows of a repeated hour have no zone, and so cannot be told apart."""
        if not period.twin:
            return self.by_start(need, results).get(period.start, [])
        columns = self.context.metrics.assumptions.dated_by.get(need.name, set())
        with passed_over(EvaluationError):
            if columns and all(self.context.catalog.family(column) == "timestamptz" for column in columns):
                view = self.context.view
                for table in sorted({column.table for column in columns}):
                    clock = self.context.clock(table)
                    times = (clock.column(each.column) for each in sorted(columns) if each.table == table)
                    in_twin = exp.or_(*(time.within(period.twin.window) for time in times))
                    is_kept = exp.case().when(in_twin, "0").else_("1").eq(1)
                    view = view.overriding(table, read(table).select("*").where(is_kept))
                return results[replace(need, periods=period.alone, view=view)]
        return None
