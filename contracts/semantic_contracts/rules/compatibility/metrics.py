"""What only a comparison with a pull request's base can find."""

from collections.abc import Iterator
from typing import Any, Self

from semantic_contracts.findings import Kind, Status, Subject, digest
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.lineage.change import as_approved
from semantic_contracts.rules.tables.schema import SchemaRule
from semantic_contracts.versions.loosening import metric_loosenings, metric_rules
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName, find_name


class RemovedInputsRule(SchemaRule):
    """The change removes nothing that a metric needs. What was missing already is not its doing."""

    def judge(self, results: Results) -> Verdict:
        base = self.context.base
        already = {
            column for trace in base.traces({self.metric} & base.contracts.keys()) for column in trace.missing
        }
        missing = self.context.metrics.trace(self.metric).missing - already
        removed = {self._where_removed(column) for column in missing if self._is_certain(column)}
        return Verdict(tuple(map(self.absent, sorted(removed))))

    def _where_removed(self, column: ColumnName) -> ColumnName:
        """A missing column is followed up through `select *`, maybe past the model that used to make it."""
        base, trace = self.context.base, self.context.metrics.trace(self.metric)
        if self.metric not in base.contracts:
            return column
        lacking = {str(each): each for each in trace.columns if not trace.declares(each)}
        passed_on = (lacking[name] for name in trace.path(column) if name in lacking)
        return next(filter(base.trace(self.metric).declares, passed_on), column)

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
        today = {*context.metrics.contracts, *context.metrics.broken}
        for metric in context.base.contracts:
            if metric in context.selected or metric not in today:
                yield cls(context, Subject(metric=metric), Status.WARN, metric=metric)

    def judge(self, results: Results) -> Verdict:
        base, metrics = self.context.base, self.context.metrics
        lock, was = self.context.locks.get(self.metric), base.contracts[self.metric]
        if self.metric not in metrics.contracts:
            rules = metric_rules(was)
            message = f"{self.metric} was removed" + (
                f", and with it {listed(rules, most=20)}" if rules else ""
            )
            approval = lock if lock and lock.removed else None
            return self._loss(message, approval, base.location(self.metric), {"rules": rules})
        if not self.context.knows_base_contracts:
            return Verdict(note="the base's contract is unknown", skipped=True)
        contract = metrics.contracts[self.metric]
        losses = list(metric_loosenings(was, contract))
        if dropped := [each for each in base.owners[self.metric] if each not in metrics.owners[self.metric]]:
            losses.append(f"{listed(dropped)} no longer owns it")
        if not losses:
            return Verdict()
        approval = lock if lock and lock.covers_contract(metrics, self.metric) else None
        location = contract.location() or metrics.location(self.metric)
        message = f"{self.metric}'s contract was loosened: {'; '.join(losses)}"
        return self._loss(message, approval, location, {"loosened": losses})

    def _loss(
        self, message: str, approval: LockEntry | None, location: Location | None, observed: dict[str, Any]
    ) -> Verdict:
        owners = self.context.base.owners[self.metric]
        flags = "--lock" if self.metric in self.context.metrics.contracts else "--lock --removed"
        finding = self.finding(
            message,
            owners=owners,
            hint=f"Ask {listed(owners) or 'its owner'} to review it. If it is meant, run "
            f"`semantic approve {self.metric} --by YOUR_NAME {flags}`.",
            substance=frozenset({digest(message)}),
            location=location,
            observed=observed,
        )
        if approval:
            return Verdict(note=f"{approval.by} approved it", approved=(as_approved(finding, approval),))
        return Verdict((finding,))
