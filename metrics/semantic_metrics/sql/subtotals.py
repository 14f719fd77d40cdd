"""Many differently filtered totals, computed from subtotals by the dimensions that they filter on.

Thirty `SUM(CASE WHEN status = ...)` test each row thirty times. Summing by `status` first tests a few
subtotals instead, and costs little more than one of them.
"""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from semantic_metrics.resolve.definitions import Aggregate, Operand, RowFilter, condition_sql, operands_of
from semantic_metrics.resolve.expressions import (
    Namer,
    aliased,
    all_of,
    any_of,
    column,
    group_by_first,
    select_from,
)
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.sql.aggregations import ROLL_UPS, aggregate_sql, some_row
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.plan import Scan
from semantic_metrics.sql.scans import ScanWriter


class SubtotalWriter:
    """Writes the same totals as a `ScanWriter`, in two steps."""

    def __init__(self, build: QueryBuilder, scan: Scan) -> None:
        self._name = build.names.claim(f"{scan.key.model}_subtotals")
        self._groups = [name for name, _ in scan.key.groups]
        self._differing = scan.differing_conditions

        names = Namer(*self._groups)
        self._keys: dict[Operand, str] = {attribute: name for name, attribute in scan.key.groups}
        groups = list(scan.key.groups)
        for attribute in operands_of(each for conditions in self._differing.values() for each in conditions):
            if isinstance(attribute, Attribute) and attribute not in self._keys:
                self._keys[attribute] = names.claim(attribute.element.name)
                groups.append((self._keys[attribute], attribute))

        shared = scan.shared_conditions
        subtotals: dict[Aggregate, str] = {}
        self.totals: dict[str, exp.Expr] = {}
        for name, aggregate in scan.totals.items():
            subtotal = replace(aggregate, conditions=shared)
            if subtotal not in subtotals:
                subtotals[subtotal] = names.claim("subtotal")
            self.totals[name] = aggregate_sql(
                replace(aggregate, aggregation=ROLL_UPS[aggregate.aggregation]),
                column(subtotals[subtotal], self._name),
                self._all(self._differing[name]) if self._differing[name] else None,
                grouped=bool(self._groups),
            )

        key = replace(scan.key, groups=tuple(groups))
        inner = Scan(self._name, key, {name: subtotal for subtotal, name in subtotals.items()})
        writer = ScanWriter(build, inner)
        values = [aliased(total, name) for name, total in writer.totals.items()]
        build.ctes[self._name] = writer.select(values)

    def select(self, values: Sequence[exp.Expr]) -> exp.Select:
        select = select_from(self._name, [*(column(name, self._name) for name in self._groups), *values])
        if self._groups and all(self._differing.values()):
            # Not a WHERE: the engine would push that down, and test every row against every filter again.
            alternatives = dict.fromkeys(self._differing.values())
            select.having(some_row(any_of([self._all(each) for each in alternatives])), copy=False)
        return group_by_first(select, len(self._groups))

    def _all(self, conditions: Sequence[RowFilter]) -> exp.Expr:
        return all_of(
            [condition_sql(each, lambda key: column(self._keys[key], self._name)) for each in conditions]
        )
