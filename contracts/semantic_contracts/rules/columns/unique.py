"""No key occurs twice. It is judged on the whole table, since a new row most often repeats an old one."""

from collections.abc import Iterator, Sequence, Set
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind, Subject
from semantic_contracts.measure.aggregates import (
    Offences,
    OwnQuery,
    TableAggregate,
    count_where,
    first_value,
    offenders,
)
from semantic_contracts.measure.bitmaps import may_repeat, suits_bitmaps
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.rows import RowRule
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.guarantees import unique_key
from semantic_lineage.core.names import ColumnName, find_name


class KeyRule(RowRule):
    """Rows with a NULL in the key repeat nothing, as in SQL."""

    columns: tuple[ColumnName, ...]

    def reads(self) -> Set[str]:
        return {self.columns[0].table}

    @property
    def whole_table_terms(self) -> str:
        return f"{self.columns} {self.scope.tolerance}"

    @property
    def read_whole(self) -> str:
        return self.columns[0].table

    def count(self) -> Measurement[Any]:
        table, key = self.columns[0].table, self._key()
        if self._uses_bitmaps:
            return self.examples()[0]
        if len(key) == 1:
            distinct = exp.Count(this=exp.Distinct(expressions=[key[0].copy()]))
            return TableAggregate(table, exp.Count(this=key[0]) - distinct)
        copies = self._repeated().select(count_where().as_("copies")).subquery("repeated")
        return OwnQuery(table, exp.select(exp.Sum(this=exp.column("copies") - 1)).from_(copies), first_value)

    def bad_rows(self) -> exp.Select:
        key = self._key()
        keys = exp.Tuple(expressions=key) if len(key) > 1 else key[0]
        return read(self.columns[0].table).where(keys.isin(query=self._repeated().select(*self._key())))

    def judge_key(self, results: Results, fault: str, **details: Any) -> Verdict:
        found = results[self.count()]
        surplus = found.rows - found.distinct if self._uses_bitmaps else int(found or 0)
        return self.verdict(results, fault, surplus, **details)

    @property
    def _uses_bitmaps(self) -> bool:
        return len(self.columns) == 1 and suits_bitmaps(self.context.catalog, *self.columns)

    def examples(self) -> tuple[OwnQuery[Offences], Sequence[ColumnName]]:
        texts = [exp.cast(part, "text") for part in self._key()]
        value = exp.ConcatWs(expressions=[exp.Literal.string(", "), *texts]) if len(texts) > 1 else texts[0]
        counts = self._repeated().select(value.as_("value"), count_where().as_("row_count"))
        if self._uses_bitmaps:
            counts = counts.where(may_repeat(self.context.catalog, self.columns[0]))
        return offenders(self.columns[0].table, counts), self.columns

    def _key(self) -> list[exp.Expr]:
        return [self.context.catalog.column(name) for name in self.columns]

    def _repeated(self) -> exp.Select:
        filled = exp.and_(*(part.is_(exp.null()).not_() for part in self._key()))
        return read(self.columns[0].table).where(filled).group_by(*self._key()).having(count_where() > 1)


class UniqueRule(KeyRule):
    kind = Kind.UNIQUE

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        alone = set()
        for declared in context.column_contracts:
            if declared.rules.unique and (level := declared.level(cls.kind)):
                column, scope = declared.column, RowSelection(tolerance=declared.scope.tolerance)
                alone.add(column)
                yield cls(
                    context,
                    Subject.of(column),
                    level,
                    declared.location("unique"),
                    scope=scope,
                    columns=(column,),
                )
        for dataset, level in context.datasets(cls.kind):
            for key in guaranteed_keys(context, dataset) or ():
                columns = tuple(context.column_name(dataset.dataset, name) for name in key)
                if len(columns) > 1 or columns[0] not in alone:
                    yield cls(
                        context,
                        Subject.of(dataset.dataset if len(columns) > 1 else columns[0]),
                        level,
                        dataset.guarantees.location("uniqueness"),
                        variant=", ".join(sorted(name.column for name in columns))
                        if len(columns) > 1
                        else "",
                        scope=RowSelection(tolerance=dataset.tolerance),
                        columns=columns,
                    )

    def judge(self, results: Results) -> Verdict:
        return self.judge_key(
            results,
            f"must be unique on {self.variant}, but repeats a key"
            if self.variant
            else "must be unique, but repeats a value",
            expected="each key once",
            hint="Look for a load that ran twice, or a join that multiplies rows.",
        )


def guaranteed_keys(context: Context, dataset: DatasetContract) -> list[tuple[str, ...]] | None:
    """None for prose that names no columns of the table."""
    written = dataset.guarantees.uniqueness or ()
    if not isinstance(written, str):
        nested = [key for key in written if not isinstance(key, str)]
        return [key for key in (*nested, tuple(key for key in written if isinstance(key, str))) if key]
    known = [*(path for path, _ in dataset.all_fields()), *context.catalog.schemas.get(dataset.dataset, ())]
    key = unique_key(written)
    return [key] if key and all(find_name(name, known) for name in key) else None
