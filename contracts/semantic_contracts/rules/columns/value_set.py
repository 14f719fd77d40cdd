"""A column holds only the values that its contracts list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.findings import MAX_VALUES, Detail, Kind, Status, Subject, digest, worst
from semantic_contracts.measure.aggregates import OwnQuery, TableAggregate, count_where
from semantic_contracts.measure.planner import Measurement, Results, Rows
from semantic_contracts.model.catalog import Catalog, read
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import RecordTest, Rule, Verdict
from semantic_contracts.rules.rows import is_tolerated, record_test, rows_in, tolerance_needs
from semantic_contracts.spec.conditions import with_single_precision
from semantic_contracts.wording import counted, listed, quoted
from semantic_lineage.analysis.comparisons import applied
from semantic_lineage.core.errors import EvaluationError, Location
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")


class DeclaredSet(NamedTuple):
    values: tuple[str, ...]
    key: str
    scope: RowSelection
    level: Status
    location: Location | None


class Strays(NamedTuple):
    commonest: list[tuple[str, int]]
    distinct: int
    rows: int
    nulls: int
    by_set: list[int]


def _values_outside(
    table: str, column: exp.Expr, tests: Sequence[exp.Expr], windows: Sequence[exp.Expr | None]
) -> OwnQuery[Strays]:
    """Each of `tests` says whether a `value` is in one set. It groups first, so each is compared once."""
    value = exp.column("value")
    counts = [count_where(recent).as_(f"rows_{n}") for n, recent in enumerate(windows)]
    grouped = read(table).select(column.as_("value"), *counts).group_by(column.copy())
    if all(recent is not None for recent in windows):
        grouped = grouped.where(exp.or_(*windows))
    outside = [exp.case().when(test, "0").else_(exp.column(f"rows_{n}")) for n, test in enumerate(tests)]
    # Windows all end now, so the rows outside any set are those of the longest window that objects.
    rows = outside[0] if len(outside) == 1 else exp.func("greatest", *outside)
    totals: list[exp.Expr] = [exp.Count(this=value.copy())]
    totals += [exp.Sum(this=exp.case().when(value.is_(exp.null()), "0").else_(n)) for n in (rows, *outside)]
    query = (
        exp.select(exp.cast(value, "text"), rows.copy(), *(exp.Window(this=total) for total in totals))
        .from_(grouped.subquery("counts"))
        .where(rows > 0)
        .order_by(exp.case().when(value.is_(exp.null()), "0").else_("1"), rows.desc(), value)
        .limit(MAX_VALUES + 1)
    )
    return OwnQuery(table, query, _read_strays)


def _read_strays(rows: Rows) -> Strays:
    distinct, total, *by_set = rows[0][2:] if rows else (0, 0)
    commonest = [(value, count) for value, count, *_ in rows if value is not None][:MAX_VALUES]
    nulls = sum(count for value, count, *_ in rows if value is None)
    return Strays(commonest, distinct, int(total), nulls, [int(count) for count in by_set])


def _is_among(values: tuple[str, ...], catalog: Catalog, column: ColumnName) -> exp.Expr:
    """Compared in the column's own terms: 1.50 is 1.5 in a number column, and only there."""
    value: exp.Expr = exp.column("value")
    if (family := catalog.family(column)) in ("integer", "decimal", "float"):
        literals = [exp.Literal.number(text.lstrip("+")) for text in values if _NUMBER.fullmatch(text)]
    else:
        value = exp.cast(value, "text")
        literals = [exp.Literal.string(text.lower() if family == "boolean" else text) for text in values]
    test = value.isin(*literals) if literals else exp.false()
    return with_single_precision(test, value) if catalog.is_single_precision(column) else test


class ValueSetRule(Rule):
    kind = Kind.VALUE_SET

    sets: tuple[DeclaredSet, ...]

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        by_column: dict[ColumnName, dict[object, DeclaredSet]] = defaultdict(dict)
        for contract in context.column_contracts:
            for key, values in contract.rules.value_sets.items():
                # A producer's `enum` is a promise. A consumer's `expected_values` is only an expectation.
                if level := contract.level(cls.kind, Status.FAIL if key == "enum" else None):
                    declared = DeclaredSet(values, key, contract.scope, level, contract.location(key))
                    # Hundreds of metrics may declare the same set.
                    by_column[contract.column].setdefault(
                        (frozenset(values), key, repr(contract.scope), level), declared
                    )
        for column, distinct in by_column.items():
            sets = tuple(distinct.values())
            yield cls(context, Subject.of(column), sets[0].level, sets[0].location, sets=sets)

    @property
    def window(self) -> timedelta | None:
        return min(filter(None, (each.scope.window for each in self.sets)), default=None)

    def needs(self) -> Sequence[Measurement[Any]]:
        shares = (
            need for each in self.sets for need in tolerance_needs(self.context, self.table, each.scope)
        )
        return (
            [*(count for pair in self._counts for count in pair), *shares]
            if self._counts
            else [self._outside, *shares]
        )

    @cached_property
    def _tests(self) -> list[exp.Expr]:
        return [_is_among(each.values, self.context.catalog, self.column) for each in self.sets]

    @cached_property
    def _windows(self) -> list[exp.Expr | None]:
        return [rows_in(self.context, self.table, each.scope) for each in self.sets]

    @cached_property
    def _outside(self) -> OwnQuery[Strays]:
        return _values_outside(
            self.table, self.context.catalog.column(self.column), self._tests, self._windows
        )

    @cached_property
    def _counts(self) -> list[tuple[TableAggregate, TableAggregate]]:
        """For each set: its strays and its NULLs, in the scan that the table's other rules share.

        Empty where scans are cheap, or where healthy data may hold strays, which have to be read anyway.
        """
        is_dear = self.context.catalog.bills_by_scan and not any(each.scope.tolerance for each in self.sets)
        if not (is_dear or self.context.full_scan_every):
            return []
        table, column = self.table, self.context.catalog.column(self.column)
        is_null = column.is_(exp.null())
        return [
            (
                TableAggregate(
                    table, count_where(exp.and_(is_null.not_(), applied(test, column).not_())), window
                ),
                TableAggregate(table, count_where(is_null), window),
            )
            for test, window in zip(self._tests, self._windows, strict=True)
        ]

    def offences(self) -> Sequence[TableAggregate]:
        with passed_over(EvaluationError):
            return [strays for strays, _ in self._counts]
        return ()

    def record_tests(self) -> Sequence[RecordTest]:
        column = self.context.catalog.column(self.column)
        return [
            record_test(
                self.context,
                each.scope,
                f"is not in its `{each.key}`",
                exp.and_(column.is_(exp.null()).not_(), applied(test, column).not_()),
            )
            for each, test in zip(self.sets, self._tests, strict=True)
        ]

    def _strays(self, results: Results) -> Strays:
        by_set = [results[strays] for strays, _ in self._counts]
        pairs = zip(self.sets, by_set, strict=False)
        if by_set and all(
            is_tolerated(self.context, self.table, each.scope, rows, results) for each, rows in pairs
        ):
            return Strays([], 0, max(by_set), max(results[nulls] for _, nulls in self._counts), by_set)
        return results[self._outside]

    def judge(self, results: Results) -> Verdict:
        strays = self._strays(results)
        nulls = f"NULL in {counted(strays.nulls, 'row')}" if strays.nulls else ""
        table, counts = self.table, zip(self.sets, strays.by_set, strict=False)
        broken = [
            each for each, rows in counts if not is_tolerated(self.context, table, each.scope, rows, results)
        ]
        if not broken:
            tolerated = (
                f"{counted(strays.rows, 'row')} outside the set, which is tolerated" if strays.rows else ""
            )
            return Verdict(note="; ".join(filter(None, (tolerated, nulls))))

        allowed = [value for value in broken[0].values if all(value in other.values for other in broken)]
        shown = self.context.redactor.counts(
            [self.column], strays.commonest, strays.distinct, "unexpected value"
        )
        observed = {"rows": strays.rows, "nulls": strays.nulls, **shown.observed}
        what, expected = (
            counted(strays.distinct, "unexpected value"),
            f"one of {counted(len(allowed), 'value')}",
        )
        # Counting values, where they cannot be named, still makes a further one news.
        marks = {f"{count + 1} values" for count in range(len(strays.commonest))}
        if not shown.is_withheld:
            observed["sql"], expected = self._bad_rows(broken), "one of " + listed(allowed, most=12)
            if strays.distinct == 1:
                what = f"the unexpected value {quoted(strays.commonest[0][0])}"
            # Among very many values, which are the commonest varies by chance unless they stand out.
            notable = 0 if strays.distinct <= MAX_VALUES else strays.rows / 10
            marks |= {digest(value) for value, count in strays.commonest if count > notable}
        return self.breach(
            f"{self.subject} holds {what} in {counted(strays.rows, 'row')}",
            level=worst(declared.level for declared in broken),
            location=broken[0].location,
            expected=expected,
            seen="; ".join(filter(None, (shown.seen, nulls))),
            observed=observed,
            details=(Detail("rows", observed["sql"]),)
            if "sql" in observed and broken[0].key == "enum"
            else (),
            hint="Ask the table's producer. If the value is here to stay, handle it in the models "
            f"and add it to `{broken[0].key}`.",
            substance=frozenset(marks),
        )

    def _bad_rows(self, broken: list[DeclaredSet]) -> str:
        catalog, table = self.context.catalog, self.table
        column = catalog.column(self.column)
        outside = (
            exp.and_(
                applied(_is_among(each.values, catalog, self.column), column).not_(),
                rows_in(self.context, table, each.scope),
            )
            for each in broken
        )
        return catalog.sql(read(table).select("*").where(exp.or_(*outside)))
