"""A contracted table has its columns, of their types, and no others unless it may."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from semantic_contracts.context import Context
from semantic_contracts.dataset_contract import DatasetContract
from semantic_contracts.findings import Finding, Status
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Verdict
from semantic_contracts.rules.presence import Presence


@dataclass(frozen=True, kw_only=True, eq=False)
class KeepsItsSchema(Presence):
    dataset: DatasetContract

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            yield cls(
                context=context,
                subject=dataset.dataset,
                level=level,
                location=dataset.location("schema"),
                dataset=dataset,
            )

    def judge(self, measured: Measured) -> Verdict:
        table = self.dataset.dataset
        if table not in self.context.catalog.schemas:
            return Verdict((self.absent(table),))
        fields = (
            promise
            for promise in self.context.promises
            if not promise.metric and promise.column.table == table
        )
        return Verdict((*filter(None, map(self.misfit, fields)), *self._extras()))

    def _extras(self) -> Iterator[Finding]:
        table, listed = (
            self.dataset.dataset,
            {path.lower().partition(".")[0] for path, _ in self.dataset.all_fields()},
        )
        listed |= {field.name.lower() for field in self.dataset.fields}
        for name, kind in self.context.catalog.schemas[table].items():
            if self.dataset.extra_columns != "allow" and name.lower() not in listed:
                column = self.context.column_name(table, name)
                yield self.finding(
                    f"{column} is not in its table's contract",
                    subject=column,
                    level=Status(self.dataset.extra_columns),
                    location=self.dataset.location("extra_columns"),
                    observed={"type": kind},
                    hint="Add it under `schema:`, with a new minor version.",
                )
