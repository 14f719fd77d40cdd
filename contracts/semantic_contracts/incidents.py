"""What a run has to tell each listener: what opened, what changed in substance, and what was resolved."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol, Self

from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.rules.base import RuleKey

_VIRTUAL = "\nvirtual"


@dataclass(frozen=True)
class OpenFinding:
    finding: Finding
    opened_at: datetime
    rules: frozenset[RuleKey] = frozenset()
    """The rules that raised it and have not passed since."""
    told: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each listener, the marks of what they know of it."""
    passes: int = 0
    """How many runs in a row have found it gone."""

    def to_json(self) -> dict[str, Any]:
        return {
            "finding": self.finding.to_json(),
            "opened_at": self.opened_at.isoformat(),
            "rules": sorted(self.rules),
            "told": {listener: sorted(marks) for listener, marks in self.told.items()},
            "passes": self.passes,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            Finding.from_json(data["finding"]),
            datetime.fromisoformat(data["opened_at"]),
            frozenset(RuleKey(*key) for key in data["rules"]),
            {listener: frozenset(marks) for listener, marks in data["told"].items()},
            data["passes"],
        )


@dataclass
class News:
    opened: list[Finding] = field(default_factory=list)
    resolved: list[Finding] = field(default_factory=list)
    retired: list[Finding] = field(default_factory=list)
    """Their rules were deleted. Nobody is told that they were mended."""


class Policy(Protocol):
    def listeners(self, finding: Finding) -> Sequence[str]: ...

    def passes_to_resolve(self, finding: Finding) -> int: ...

    def is_deleted(self, rule: RuleKey) -> bool:
        """Of a rule that this run did not have."""


def judged_virtually(evaluation: Evaluation, rules: Collection[RuleKey]) -> Evaluation:
    """Those rules read models' SQL in place of the built tables, so they resolve only what they raised so."""
    keys = {key: _virtual(key) if key in rules else key for key in evaluation.outcomes}
    return replace(
        evaluation,
        outcomes={keys[key]: status for key, status in evaluation.outcomes.items()},
        raised_by={id: {keys[key] for key in raisers} for id, raisers in evaluation.raised_by.items()},
    )


def reconcile(
    before: Mapping[str, OpenFinding], evaluation: Evaluation, policy: Policy, now: datetime
) -> tuple[dict[str, OpenFinding], dict[str, News]]:
    """The findings that are open after a run, and the news for each listener."""
    run = _Reconciliation(evaluation, policy)
    after = {
        finding.id: run.raised(before.get(finding.id) or OpenFinding(finding, now), finding)
        for finding in evaluation.findings
    }
    for id in before.keys() - after.keys():
        if still_open := run.not_raised(before[id]):
            after[id] = still_open
    return after, dict(run.news)


@dataclass
class _Reconciliation:
    evaluation: Evaluation
    policy: Policy
    news: dict[str, News] = field(default_factory=lambda: defaultdict(News))

    def raised(self, known: OpenFinding, finding: Finding) -> OpenFinding:
        told, marks, listeners = dict(known.told), _marks(finding), self.policy.listeners(finding)
        if finding.muted_until:
            told = dict.fromkeys(told, frozenset())  # So that they are reminded when the mute ends.
        for listener in listeners if finding.alert and not finding.muted_until else ():
            knows = told.get(listener, frozenset())
            if not marks <= knows:
                self.news[listener].opened.append(finding)
                # Going back to an earlier unapproved edit is a further edit, so those are not remembered.
                forgets = finding.kind == Kind.LINEAGE_CHANGE and finding.level != Status.ERROR
                told[listener] = marks if forgets else marks | knows

        raised_by = self.evaluation.raised_by[finding.id]
        rules = self._unproven(known) | raised_by
        some_recovered = rules == raised_by and any(map(self._outcome, known.rules - rules))
        if some_recovered and self.policy.passes_to_resolve(known.finding) == 1:
            # It is over for those whose metrics recovered, though it stays open for others.
            for listener in told.keys() - set(listeners):
                self.news[listener].resolved.append(known.finding)
                del told[listener]
        return OpenFinding(finding, known.opened_at, rules, told)

    def not_raised(self, known: OpenFinding) -> OpenFinding | None:
        if unproven := self._unproven(known):
            return replace(known, rules=unproven)
        has_passed = any(map(self._outcome, known.rules))
        if has_passed and known.passes + 1 < self.policy.passes_to_resolve(known.finding):
            return replace(known, passes=known.passes + 1)
        for listener in known.told:
            news = self.news[listener]
            (news.resolved if has_passed else news.retired).append(known.finding)
        return None

    def _unproven(self, known: OpenFinding) -> frozenset[RuleKey]:
        return frozenset(key for key in known.rules if not self._is_settled(key, known.finding))

    def _is_settled(self, key: RuleKey, finding: Finding) -> bool:
        """The rule looked at the finding's subject, or is deleted."""
        outcome, subject = self._outcome(key), finding.subject.lower()
        # A rule that finds a table missing has an outcome, but has not seen the table's columns.
        is_hidden = any(subject[:end] in self._missing for end, char in enumerate(subject) if char == ".")
        if outcome:
            is_blind = is_hidden and finding.kind == Kind.SCHEMA
            return outcome not in (Status.ERROR, Status.SKIPPED) and not is_blind
        # Some rules are not planned for what is missing.
        is_put_off = is_hidden or subject in self._missing or _virtual(key) in self.evaluation.outcomes
        return self.policy.is_deleted(key) and not is_put_off

    def _outcome(self, key: RuleKey) -> Status | None:
        """The built tables have the last word on what was raised virtually."""
        outcomes = self.evaluation.outcomes
        return outcomes.get(key) or outcomes.get(key._replace(variant=key.variant.removesuffix(_VIRTUAL)))

    @cached_property
    def _missing(self) -> set[str]:
        """What is absent or unreadable. A schema finding on anything else gives its type."""
        return {
            finding.subject.lower()
            for finding in self.evaluation.findings
            if finding.kind == Kind.SCHEMA and "type" not in finding.observed
        }


def _virtual(key: RuleKey) -> RuleKey:
    return key._replace(variant=key.variant + _VIRTUAL)


def _marks(finding: Finding) -> frozenset[str]:
    """Falling from `fail` to a lower level is no news; any other change of level is."""
    levels = (Status.FAIL, Status.ERROR, Status.WARN) if finding.level == Status.FAIL else (finding.level,)
    return finding.substance | {level.value for level in levels}
