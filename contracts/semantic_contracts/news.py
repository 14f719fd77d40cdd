"""What a run has to tell each owner: what opened, what changed in substance, and what was resolved."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from semantic_contracts.evaluation import Evaluation
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.rule import RuleKey


@dataclass(frozen=True)
class OpenFinding:
    finding: Finding
    opened_at: datetime
    rules: frozenset[RuleKey] = frozenset()
    """The rules that raised it and have not passed since."""
    told: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each owner, the marks of what they know of it."""

    def to_json(self) -> dict[str, Any]:
        return {
            "finding": self.finding.to_json(),
            "opened_at": self.opened_at.isoformat(),
            "rules": sorted(self.rules),
            "told": {owner: sorted(marks) for owner, marks in self.told.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            Finding.from_json(data["finding"]),
            datetime.fromisoformat(data["opened_at"]),
            frozenset(RuleKey(*key) for key in data["rules"]),
            {owner: frozenset(marks) for owner, marks in data["told"].items()},
        )


@dataclass
class News:
    opened: list[Finding] = field(default_factory=list)
    resolved: list[Finding] = field(default_factory=list)


def reconcile(
    before: Mapping[str, OpenFinding],
    evaluation: Evaluation,
    *,
    now: datetime,
    is_deleted: Callable[[RuleKey], bool],
    audience: Callable[[Finding], Iterable[str]],
) -> tuple[dict[str, OpenFinding], dict[str, News]]:
    """The findings that are open after a run, and the news for each owner."""
    after: dict[str, OpenFinding] = {}
    news: dict[str, News] = defaultdict(News)

    def still_unproven(key: RuleKey) -> bool:
        if key in evaluation.outcomes:
            return evaluation.outcomes[key] in (Status.ERROR, Status.SKIPPED)
        return not is_deleted(key)

    for finding in evaluation.findings:
        known = before.get(finding.id) or OpenFinding(finding, now)
        told, marks = dict(known.told), _marks(finding)
        for owner in audience(finding) if finding.alert else ():
            knows = told.get(owner, frozenset())
            if not marks <= knows:
                news[owner].opened.append(finding)
                # Going back to an earlier unapproved edit is a further edit, so those are not remembered.
                forgets = finding.kind == Kind.LINEAGE_CHANGE and finding.level != Status.ERROR
                told[owner] = marks if forgets else marks | knows
        raised_by = evaluation.raised_by[finding.id]
        rules = frozenset(filter(still_unproven, known.rules)) | raised_by
        if rules == raised_by and any(key in evaluation.outcomes for key in known.rules - rules):
            # It is over for the owners whose metrics recovered, though it stays open for others.
            for owner in told.keys() - set(finding.owners):
                news[owner].resolved.append(known.finding)
                del told[owner]
        after[finding.id] = OpenFinding(finding, known.opened_at, rules, told)

    for known in before.values():
        if known.finding.id in after:
            continue
        if waiting := frozenset(filter(still_unproven, known.rules)):
            after[known.finding.id] = replace(known, rules=waiting)
        elif any(key in evaluation.outcomes for key in known.rules):
            for owner in known.told:
                news[owner].resolved.append(known.finding)
        # Otherwise its rules were deleted. It is retired, and nobody is told that it was mended.
    return after, dict(news)


def _marks(finding: Finding) -> frozenset[str]:
    """Falling from `fail` to a lower level is no news; any other change of level is."""
    levels = (Status.FAIL, Status.ERROR, Status.WARN) if finding.level == Status.FAIL else (finding.level,)
    return finding.substance | {level.value for level in levels}
