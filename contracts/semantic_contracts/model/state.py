"""What a run takes over from earlier ones. It is a value: loaded whole, changed by copying, and saved."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

from semantic_contracts.findings import Ending, Finding, Kind, Outcome, RuleKey
from semantic_contracts.json_codec import Instant
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.wording import listed

Edits = Sequence[Mapping[str, str]]
"""Each with its `subject` and `aspect`, and what was `old` and is `new`."""


@dataclass(frozen=True)
class Review:
    """Where a metric's lineage stands. The first three are ids of definitions."""

    approved: str | None = None
    reported: str | None = None
    """Those that a run reported as a change, and that nobody has approved yet."""
    passed: str | None = None
    """Those with which its value last passed, approved or not."""
    changes: Edits = ()
    lock: str | None = None
    """The entry of semantic.lock that was last taken up."""


@dataclass(frozen=True)
class CheckedMetric:
    owners: tuple[str, ...] = ()
    at: Instant | None = None
    """When all its rules last gave a verdict."""
    value: int | float | None = None
    formerly: tuple[str, ...] = ()
    """Its earlier names."""


@dataclass(frozen=True)
class Approval:
    metric: str
    by: str
    at: Instant
    changes: Edits

    @classmethod
    def of_removal(cls, metric: str, by: str, at: datetime) -> Self:
        return cls(metric, by, at, [{"subject": metric, "aspect": "presence", "old": metric, "new": ""}])

    @property
    def what(self) -> str:
        if any(edit["subject"] == self.metric and edit["aspect"] == "presence" for edit in self.changes):
            return "its removal"
        return f"the change to {listed(edit['subject'] for edit in self.changes) or 'its definition'}"


@dataclass(frozen=True)
class OpenFinding:
    finding: Finding
    opened_at: Instant
    rules: frozenset[RuleKey] = frozenset()
    """The rules that raised it and have not passed since."""
    told: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each listener, the marks of what they know of it."""
    passes: int = 0
    """How many runs in a row have found it gone."""
    marks: frozenset[str] = frozenset()
    """Those that the history has, whether or not anyone listens."""
    metrics: tuple[str, ...] = ()
    """Every metric that it is open for. The finding lists only those of the run that last raised it."""
    distance: float | None = None
    """The finding's, when it was last news."""
    ending: Ending | None = None
    """What will be said when it ends, where it has been accepted or has yet to pass often enough."""

    @property
    def is_accepted(self) -> bool:
        """Accepted periods are real from then on. Of other findings, only the next run can tell."""
        return bool(self.finding.periods and self.ending and self.ending.outcome == Outcome.ACCEPTED)


class Step(StrEnum):
    OPENED = "opened"
    CHANGED = "changed"
    REPEATED = "repeated"
    """Nothing changed, but somebody has yet to hear of it: a new listener, or one whose mute has ended."""
    RESOLVED = "resolved"
    RETIRED = "retired"
    """Its rule was deleted, or its periods are too old to be checked. Nobody is told that it was mended."""

    @property
    def is_end(self) -> bool:
        return self in (Step.RESOLVED, Step.RETIRED)


@dataclass(frozen=True)
class Transition:
    step: Step
    finding: Finding
    metrics: tuple[str, ...] = ()
    """Those in whose history it belongs."""
    listeners: tuple[str, ...] = ()
    """Those who are to hear of it."""


class Mute(NamedTuple):
    until: datetime
    reason: str


def mute_key(finding: str, listener: str = "") -> str:
    """For one owner, in a digest too, or else for everyone."""
    return "\n".join([finding, *listener.splitlines()[:1]])


@dataclass(frozen=True)
class RunState:
    has_runs: bool = False
    latest_run: datetime | None = None
    """The latest clock of a recorded run, among those that were not ahead of the real time."""
    reviews: Mapping[str, Review] = field(default_factory=dict)
    """By metric."""
    definitions: Mapping[str, str] = field(default_factory=dict)
    """By id: the text of those that were approved or passed."""
    baselines: Baselines = field(default_factory=Baselines)
    offers: Mapping[str, Baselines] = field(default_factory=dict)
    """By finding: the baselines that accepting it would set."""
    open_findings: Mapping[str, OpenFinding] = field(default_factory=dict)
    mutes: Mapping[str, Mute] = field(default_factory=dict)
    """By `mute_key`."""
    new_approvals: Sequence[Approval] = ()
    """Those given since it was loaded. Saving adds them to the log."""
    checked: Mapping[str, CheckedMetric] = field(default_factory=dict)
    """Every metric that a run has had, until its removal is approved."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The new name of each metric that was renamed since it was saved. Saving moves its ledger."""

    @cached_property
    def approved(self) -> dict[str, Definitions]:
        return {name: self._parsed[each.approved] for name, each in self.reviews.items() if each.approved}

    @cached_property
    def passed(self) -> dict[str, Definitions]:
        return {name: self._parsed[each.passed] for name, each in self.reviews.items() if each.passed}

    @property
    def awaiting_review(self) -> set[str]:
        return {metric for metric, review in self.reviews.items() if review.reported}

    def review_of(self, metric: str) -> Review:
        return self.reviews.get(metric) or Review()

    def standing_findings(self) -> list[Finding]:
        """The open ones, worst first, without what was approved or accepted since the last run."""
        awaiting, findings = self.awaiting_review, []
        for known in self.open_findings.values():
            finding, metrics = known.finding, known.metrics or known.finding.metrics
            if finding.is_edit:
                metrics = tuple(name for name in metrics if name in awaiting or name not in self.reviews)
            is_approved = (finding.is_edit and not metrics) or (
                finding.kind == Kind.CONTRACT_CHANGE and finding.subject not in self.checked
            )
            if not (is_approved or known.is_accepted):
                findings.append(replace(finding, metrics=metrics))
        return sorted(findings, key=lambda finding: finding.order)

    def approving(self, metrics: Sequence[str], by: str, at: datetime) -> Self:
        """Approves what was last reported, not what is on disk: nobody has seen a later edit."""
        waiting = {metric: self.reviews[metric] for metric in metrics if self.review_of(metric).reported}
        approved = {m: replace(r, approved=r.reported, reported=None, changes=()) for m, r in waiting.items()}
        given = (Approval(metric, by, at, review.changes) for metric, review in waiting.items())
        return replace(
            self, reviews={**self.reviews, **approved}, new_approvals=[*self.new_approvals, *given]
        )

    def approving_removal(self, metrics: Collection[str], by: str, at: datetime) -> Self:
        """A metric that comes back under such a name starts anew."""
        return replace(
            self,
            reviews={name: each for name, each in self.reviews.items() if name not in metrics},
            checked={name: each for name, each in self.checked.items() if name not in metrics},
            baselines=self.baselines.renaming(dict.fromkeys(metrics)),
            new_approvals=[*self.new_approvals, *(Approval.of_removal(name, by, at) for name in metrics)],
        )

    def learning(self, baselines: Baselines, offers: Mapping[str, Baselines] | None = None) -> Self:
        """An earlier offer ends where its baseline is set, or offered, anew."""
        renewed = baselines.updated(*(offers or {}).values())
        left = {id: rest for id, offer in self.offers.items() if (rest := offer.without(renewed))}
        return replace(self, baselines=self.baselines.updated(baselines), offers={**left, **(offers or {})})

    @cached_property
    def _parsed(self) -> dict[str, Definitions]:
        return {id: Definitions.from_text(text) for id, text in self.definitions.items()}
