"""Changes that no mode forbids, but that consumers should hear of before they merge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from semantic_contracts.findings import MAX_VALUES, Detail, Finding, Kind
from semantic_contracts.measure.planner import Results
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.compatibility.base import RevisionRule
from semantic_contracts.rules.compatibility.matching import names_value
from semantic_contracts.versions.audience import RevisionContext
from semantic_contracts.versions.changes import SchemaChange
from semantic_contracts.versions.loosening import field_loosenings, table_loosenings
from semantic_contracts.versions.pairing import Pair
from semantic_contracts.versions.revision import Revision
from semantic_contracts.wording import clip, listed, quoted
from semantic_lineage.analysis.comparisons import Comparison


class ConsumerNoticeRule(RevisionRule):
    kind = Kind.CONTRACT_CHANGE
    name = "ConsumersAreWarned"

    @classmethod
    def applies(cls, revision: Revision, context: RevisionContext) -> bool:
        return bool(revision.old)

    def judge(self, results: Results) -> Verdict:
        findings = []
        for pair in (None, *self.revision.pairs):
            if remarks := list(self._on_field(pair) if pair else self._on_table()):
                hint = "Ask its consumers to review it."
                findings.append(self.about(pair, "; ".join(remarks), hint=hint, details=self._wordings(pair)))
        return Verdict(tuple(findings))

    def _on_table(self) -> Iterator[str]:
        old, new = self.revision.contracts[0], self.revision.new
        if new is None:
            if not removal_is_breaking(self):
                yield "no longer has a contract"
            return
        if losses := list(table_loosenings(old, new)):
            yield f"promises less: {'; '.join(losses)}"
        major = self.revision.versions[1].major
        pins = {each.team: each.version for contract in (old, new) for each in contract.consumers}
        left = [f"{team} is pinned to {pin}" for team, pin in pins.items() if pin is not None and pin < major]
        if left and self.revision.is_new_major:
            yield f"moves to major version {major}, while {listed(left)}"
        if self._wordings(None):
            yield "has a new description, so its meaning may have changed"

    def _on_field(self, pair: Pair) -> Iterator[str]:
        if pair.old and pair.new and (losses := list(field_loosenings(pair.old, pair.new))):
            yield f"promises less: {'; '.join(losses)}"
        last_day = pair.old and pair.old.deprecated and pair.old.deprecated.remove_after
        if last_day and not pair.new and self.context.today <= last_day:
            yield f"was removed, though it was promised until {last_day}"
        if self._wordings(pair):
            yield "has a new description, so its meaning may have changed"

    def _wordings(self, pair: Pair | None) -> tuple[Detail, ...]:
        """Empty for a first description, which replaces no meaning that anyone relied on."""
        old, new = (pair.old, pair.new) if pair else (self.revision.old, self.revision.new)
        if not (old and new and old.description) or old.description.split() == new.description.split():
            return ()
        return Detail("was", clip(old.description, 500)), Detail("now", clip(new.description, 500) or "none")


def removal_is_breaking(rule: RevisionRule) -> bool:
    """Otherwise deleting the contract would be a way around its mode."""
    readers = rule.context.metrics.reading(rule.revision.dataset)
    return rule.revision.mode != "none" and bool(rule.revision.teams or readers)


class EnumDriftRule(RevisionRule):
    """A value that no comparison names slips past a filter, and one that is named must not vanish."""

    kind = Kind.SEMANTIC_DRIFT
    name = "EnumsAreExpected"

    @classmethod
    def applies(cls, revision: Revision, context: RevisionContext) -> bool:
        return any(change.aspect == "enum" for change in revision.changes)

    def judge(self, results: Results) -> Verdict:
        return Verdict(tuple(filter(None, map(self._surprise, self.revision.pairs))))

    def _surprise(self, pair: Pair) -> Finding | None:
        changes = [each for each in self.revision.changes if each.aspect == "enum" and each.field == pair]
        if not (changes and pair.new and pair.new.enum is not None):
            return None
        allowed = [value for value in pair.new.enum if value is not None]
        surprised = {
            metric: comparisons
            for metric, comparisons in self._comparisons(pair).items()
            if any(_surprises(change, comparisons, allowed) for change in changes)
        }
        if not surprised:
            return None
        is_open = all(map(self.audience.may_see_values, changes))
        tests = dict.fromkeys(each.written.sql() for found in surprised.values() for each in found)
        gained, lost = ([v for c in changes for v in getattr(c, side)] for side in ("gained", "lost"))
        observed = {
            side: list(map(clip, values[:MAX_VALUES]))
            for side, values in (("gained", gained), ("lost", lost))
        }
        is_rename = is_open and len(gained) == len(lost) == 1
        return self.about(
            pair,
            f"{' and '.join(map(self.audience.phrase, changes))}, which {listed(surprised)} would not expect",
            list(surprised),
            observed=(observed if is_open else {})
            | ({"renamed": {clip(lost[0]): clip(gained[0])}} if is_rename else {}),
            details=(Detail("compared", listed(map(clip, tests))),) if is_open else (),
            hint=f"If {quoted(gained[0])} replaces {quoted(lost[0])}, make that SQL match both."
            if is_rename
            else "Decide how each of these metrics should count the values, and change its SQL to match.",
        )

    def _comparisons(self, pair: Pair) -> dict[str, list[Comparison]]:
        metrics, name = self.context.metrics, f"{self.revision.dataset}.{pair.new_path}".lower()
        # Comparisons are followed back to source columns, so a model's column goes by those it comes from.
        names, readers = {name}, metrics.reading(name)
        if self.revision.dataset in metrics.definitions.models:
            columns = (each for trace in metrics.traces(readers) for each in trace.columns)
            own = {each for each in columns if str(each).lower() == name}
            names |= {
                str(origin).lower() for each in own for origin in metrics.definitions.lineage.origins(each)
            }
        by_metric = defaultdict(list)
        for column, tests in metrics.assumptions.comparisons.items():
            if str(column).lower() in names:
                for metric, comparison in (made for alike in tests.values() for made in alike):
                    if metric in readers and metrics.contracts[metric].level(self.kind):
                        by_metric[metric].append(comparison)
        return by_metric


def _surprises(change: SchemaChange, comparisons: Sequence[Comparison], allowed: Sequence[str]) -> bool:
    def is_named(value: str) -> bool:
        return any(names_value(each.test, value) for each in comparisons)

    if change.gained or change.lost:
        return not all(map(is_named, change.gained)) or any(map(is_named, change.lost))
    # A first enum loses every value that it leaves out.
    return any(not any(names_value(each.test, value) for value in allowed) for each in comparisons)
