"""What only a comparison with a pull request's base can find."""

from collections.abc import Iterator
from typing import Any, Self

from semantic_contracts.findings import Kind, Status, Subject, digest
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.tables.schema import SchemaRule
from semantic_contracts.versions.loosening import metric_loosenings
from semantic_contracts.wording import listed
from semantic_lineage.core.names import ColumnName, find_name


class RemovedInputsRule(SchemaRule):
    """The change removes nothing that a metric needs. What was missing already is not its doing."""

    def judge(self, results: Results) -> Verdict:
        base = self.context.base
        already = {
            column for trace in base.traces({self.metric} & base.contracts.keys()) for column in trace.missing
        }
        missing = self.context.metrics.trace(self.metric).missing - already
        return Verdict(tuple(self.absent(column) for column in sorted(missing) if self._is_certain(column)))

    def _is_certain(self, column: ColumnName) -> bool:
        """Without the warehouse a source's columns are those that it documents, which may not be all."""
        before = self.context.base.definitions.schemas.get(column.table, ())
        was_known = find_name(column.column, before) is not None
        is_model = column.table in self.context.models
        return is_model or was_known or column.table not in self.context.catalog.only_declared


class ContractChangeRule(Rule):
    """Nobody's metric, contract or ownership is taken away without their hearing of it."""

    kind = Kind.CONTRACT_CHANGE

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric in context.base.contracts:
            if metric in context.selected or metric not in context.metrics.contracts:
                yield cls(context, Subject(metric=metric), Status.WARN, metric=metric)

    def judge(self, results: Results) -> Verdict:
        base, metrics = self.context.base, self.context.metrics
        if self.metric not in metrics.contracts:
            return self._loss(f"{self.metric} was removed", location=base.location(self.metric))
        contract = metrics.contracts[self.metric]
        losses = list(metric_loosenings(base.contracts[self.metric], contract))
        if dropped := [each for each in base.owners[self.metric] if each not in metrics.owners[self.metric]]:
            losses.append(f"{listed(dropped)} no longer owns it")
        if not (losses and self.context.knows_base_contracts):
            return Verdict()
        location = contract.location() or metrics.location(self.metric)
        message = f"{self.metric}'s contract was loosened: {'; '.join(losses)}"
        return self._loss(message, location=location, observed={"loosened": losses})

    def _loss(self, message: str, **details: Any) -> Verdict:
        owners = self.context.base.owners[self.metric]
        hint = f"Ask {listed(owners) or 'its owner'} to review it."
        return self.breach(
            message, owners=owners, hint=hint, substance=frozenset({digest(message)}), **details
        )
