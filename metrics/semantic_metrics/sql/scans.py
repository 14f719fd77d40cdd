"""The SQL of one scan: a model's rows, filtered, grouped and totalled."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sqlglot import exp

from semantic_metrics.resolve.definitions import RowFilter, operands_of
from semantic_metrics.resolve.expressions import aliased, all_of, any_of, group_by_first, where
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.sql.aggregations import aggregate_sql
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.plan import Scan
from semantic_metrics.sql.rows import RowReader


class ScanWriter:
    """`totals` are ready to select from `select()`."""

    def __init__(self, build: QueryBuilder, scan: Scan) -> None:
        self._key = key = scan.key
        self._shared = scan.shared_conditions
        self._differing = list(scan.differing_conditions.values())
        operands = chain(
            (attribute for _, attribute in key.groups),
            operands_of(chain(key.where, self._shared, *self._differing)),
            (aggregate.measured for aggregate in scan.totals.values()),
            [Attribute((), key.source.time)] if key.period else [],
        )
        self._reader = RowReader(build, key.source, operands)
        self.totals = {
            name: aggregate_sql(
                aggregate,
                self._reader.sql(aggregate.measured),
                self._all(conditions) if conditions else None,
                grouped=bool(key.groups),
            )
            for (name, aggregate), conditions in zip(scan.totals.items(), self._differing, strict=True)
        }

    def select(self, values: Sequence[exp.Expr]) -> exp.Select:
        groups = [aliased(self._reader.sql(attribute), name) for name, attribute in self._key.groups]
        select = where(self._reader.select([*groups, *values]), list(self._where()))
        return group_by_first(select, len(groups))

    def _where(self) -> Iterator[exp.Expr]:
        if self._key.period:
            yield from self._reader.within(self._key.period[1])
        yield from map(self._reader.condition, dict.fromkeys((*self._key.where, *self._shared)))
        if all(self._differing):
            # Without this, a group that no total has a row for would appear.
            yield any_of([self._all(conditions) for conditions in dict.fromkeys(self._differing)])

    def _all(self, conditions: Sequence[RowFilter]) -> exp.Expr:
        return all_of([self._reader.condition(condition) for condition in conditions])
