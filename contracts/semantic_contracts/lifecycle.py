"""The life of a finding: it opens, changes in substance, and is resolved or retired.

Alerts and the history both read the transitions that are made here, so they cannot disagree.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import (
    Ending,
    Finding,
    Kind,
    Outcome,
    RuleKey,
    Status,
    is_much_further,
    is_within,
)
from semantic_contracts.model.state import OpenFinding, Step, Transition, mute_key


class Policy(Protocol):
    def listeners(self, finding: Finding) -> Sequence[str]: ...

    def passes_to_resolve(self, finding: Finding) -> int: ...


def advance_findings(
    before: Mapping[str, OpenFinding], evaluation: Evaluation, policy: Policy, muted: Set[str]
) -> tuple[dict[str, OpenFinding], list[Transition]]:
    """The findings that are open after a run, and how they came to be."""
    run = _Lifecycle(evaluation, policy, muted)
    after = {finding.id: run.raised(before.get(finding.id), finding) for finding in evaluation.findings}
    for id, known in before.items():
        if id not in after and (still_open := run.not_raised(known)):
            after[id] = still_open
    return after, run.transitions


@dataclass
class _Lifecycle:
    evaluation: Evaluation
    policy: Policy
    muted: Set[str]
    """The keys of the mutes that are in force."""
    transitions: list[Transition] = field(default_factory=list)

    def raised(self, earlier: OpenFinding | None, finding: Finding) -> OpenFinding:
        known = earlier or OpenFinding(finding, self.evaluation.at)
        is_further = not finding.is_past and is_much_further(finding.distance, known.distance)
        if is_further:
            finding = replace(finding, substance=finding.substance | {f"{finding.distance} off"})
        if earlier and (ending := self.evaluation.endings.get(finding.id)):
            # Some of its periods end. Owners hear of the rest, so this is for the history alone.
            self.transitions.append(Transition(Step.RETIRED, _ended(known, ending), _metrics(known)))
        # Another cause is no news for an old period or a flapping value, or after format 1's own ranking.
        if finding.is_past or known.passes or known.finding.about is None:
            told = {listener: marks | _cause(finding) for listener, marks in known.told.items()}
            known = replace(known, told=told, marks=known.marks | _cause(finding))
        marks, listeners, metrics = _marks(finding), self.policy.listeners(finding), _metrics(known)
        muted = {each for each in (*known.told, *listeners) if self._is_muted(finding, each)}
        # A mute makes them forget, so that they are reminded when it ends.
        told = {each: frozenset() if each in muted else heard for each, heard in known.told.items()}
        hearing = [each for each in listeners if finding.alert and each not in muted]
        to_tell = tuple(each for each in hearing if not marks <= told.get(each, set()))
        told |= {listener: _knowing(finding, told.get(listener, frozenset())) for listener in to_tell}
        if earlier is None:
            self.transitions.append(Transition(Step.OPENED, finding, finding.metrics, to_tell))
        elif (known.marks and not marks <= known.marks) or not set(finding.metrics) <= set(metrics):
            self.transitions.append(Transition(Step.CHANGED, finding, finding.metrics, to_tell))
        elif to_tell:
            self.transitions.append(Transition(Step.REPEATED, finding, (), to_tell))

        raised_by = self.evaluation.raised_by[finding.id]
        rules = self._unproven(known) | raised_by
        some_recovered = rules == raised_by and any(map(self._outcome, known.rules - rules))
        if some_recovered and self._passes_to_resolve(known.finding) == 1:
            # It is over for the metrics that recovered, though it stays open for others.
            recovered = tuple(metric for metric in metrics if metric not in finding.metrics)
            relieved = tuple(listener for listener in told if listener not in listeners)
            if recovered or relieved:
                self.transitions.append(Transition(Step.RESOLVED, known.finding, recovered, relieved))
            told, metrics = {each: told[each] for each in told if each in listeners}, ()
        metrics = tuple(dict.fromkeys((*metrics, *finding.metrics)))
        is_news = is_further or known.distance is None or not marks <= known.marks
        distance, marks = finding.distance if is_news else known.distance, _knowing(finding, known.marks)
        return OpenFinding(finding, known.opened_at, rules, told, 0, marks, metrics, distance)

    def not_raised(self, known: OpenFinding) -> OpenFinding | None:
        if unproven := self._unproven(known):
            return replace(known, rules=unproven)
        has_passed = any(map(self._outcome, known.rules))
        ending = self.evaluation.endings.get(known.finding.id) or known.ending
        if ending and ending.outcome == Outcome.NEVER_MENDED:
            has_passed = False
        if has_passed and known.passes + 1 < self._passes_to_resolve(known.finding):
            return replace(known, passes=known.passes + 1, ending=ending)
        step = Step.RESOLVED if has_passed else Step.RETIRED
        self.transitions.append(Transition(step, _ended(known, ending), _metrics(known), tuple(known.told)))
        return None

    def _is_muted(self, finding: Finding, listener: str) -> bool:
        return bool(finding.muted_until) or mute_key(finding.id, listener) in self.muted

    def _passes_to_resolve(self, finding: Finding) -> int:
        return 1 if finding.kind.traits.needs_approval else self.policy.passes_to_resolve(finding)

    def _unproven(self, known: OpenFinding) -> frozenset[RuleKey]:
        return frozenset(key for key in known.rules if not self._is_settled(key, known.finding))

    def _is_settled(self, key: RuleKey, finding: Finding) -> bool:
        """The rule looked at the finding's subject, or is deleted."""
        if key.kind == Kind.REJECTION and key not in self.evaluation.outcomes:
            return key.subject in self.evaluation.unknown_tables  # No run sees what was kept out of a table.
        missing = {name for name in self._missing if is_within(finding.subject, name)}
        if outcome := self._outcome(key):
            # A rule that finds a table missing has an outcome, but has not seen the table's columns.
            is_blind = finding.kind == Kind.SCHEMA and missing - {finding.subject.lower()}
            return outcome not in (Status.ERROR, Status.SKIPPED) and not is_blind
        # Some rules are not planned for what is missing, or for a metric whose lineage is unknown.
        lineage = self._outcome(RuleKey(Kind.LINEAGE_CHANGE, key.metric, "", key.metric))
        is_put_off = missing or lineage == Status.ERROR or key.virtual in self.evaluation.outcomes
        is_broken = not self.evaluation.broken.keys().isdisjoint({key.metric, *finding.metrics})
        return self.evaluation.is_whole and not (is_put_off or is_broken)

    def _outcome(self, key: RuleKey) -> Status | None:
        """The built tables have the last word on what was raised virtually."""
        return self.evaluation.outcomes.get(key) or self.evaluation.outcomes.get(key.built)

    @cached_property
    def _missing(self) -> set[str]:
        """What is absent or unreadable. A schema finding on anything else gives its type."""
        schemas = (finding for finding in self.evaluation.findings if finding.kind == Kind.SCHEMA)
        return {finding.subject.lower() for finding in schemas if "type" not in finding.observed}


def _metrics(known: OpenFinding) -> tuple[str, ...]:
    return known.metrics or known.finding.metrics


def _ended(known: OpenFinding, ending: Ending | None) -> Finding:
    return replace(known.finding, outcome=ending.outcome, message=ending.text) if ending else known.finding


def _marks(finding: Finding) -> frozenset[str]:
    """Falling from `fail` to a lower level is no news; any other change of level is."""
    levels = (Status.FAIL, Status.ERROR, Status.WARN) if finding.level == Status.FAIL else (finding.level,)
    return finding.substance | {level.value for level in levels} | _cause(finding)


def _cause(finding: Finding) -> set[str]:
    return {f"caused by {name}" for name in finding.causes[:1] if finding.level != Status.ERROR}


def _knowing(finding: Finding, known: frozenset[str]) -> frozenset[str]:
    """Going back to an earlier unapproved edit is a further edit, so those are not remembered."""
    marks = _marks(finding)
    return marks if finding.is_edit and not marks <= known else marks | known
