"""The result of a check."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from semantic.results.incidents import Incident, incidents
from semantic.warehouse.costs import Cost
from semantic_contracts.findings import Check, Finding, JudgedValue, Kind, Status, worst
from semantic_contracts.json_codec import Instant, from_json, to_json

if TYPE_CHECKING:
    from semantic_contracts.evaluate import Evaluation
    from semantic_contracts.model.state import CheckedMetric

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Run:
    id: str
    at: Instant
    baseline: bool
    """Whether an earlier run exists."""
    queries: int
    recorded: bool = True
    looks_back: bool = False
    """Its clock was set before that of the latest recorded run."""
    full_scan: bool = True
    """It read whole tables."""
    next_full_scan: Instant | None = None
    """Where it did not."""
    costs: Sequence[Cost] = ()
    has_every_kind: bool = True
    """It had all the rules of the metrics that it selected."""

    @classmethod
    def at_time(cls, at: datetime, baseline: bool, queries: int = 0, *, looks_back: bool = False) -> Self:
        return cls(uuid.uuid4().hex[:12], at, baseline, queries, False, looks_back)


@dataclass(frozen=True)
class MetricResult:
    status: Status
    value: int | float | None
    """The value that a contract judged."""
    stale: bool
    needs_review: bool
    owners: tuple[str, ...]
    checked_at: Instant | None = field(default=None, kw_only=True)
    """When all its rules last gave a verdict."""
    values: tuple[JudgedValue, ...] = field(default=(), kw_only=True)
    """All that its contracts judged, one for each grain."""

    @classmethod
    def of(
        cls, findings: Sequence[Finding], value: float | None, owners: tuple[str, ...], at: datetime | None
    ) -> "MetricResult":
        breached = {finding.kind for finding in findings if finding.level != Status.ERROR}
        is_stale, is_edited = Kind.FRESHNESS in breached, Kind.LINEAGE_CHANGE in breached
        return cls(worst(each.level for each in findings), value, is_stale, is_edited, owners, checked_at=at)


@dataclass(frozen=True)
class MovedMonth:
    month: date
    before: int | float | None
    after: int | float | None


@dataclass(frozen=True)
class ComparedMetric(MetricResult):
    """With its value over all data under the base's SQL and under ours."""

    before: int | float | None
    after: int | float | None
    note: str
    months: Sequence[MovedMonth] = ()


@dataclass(frozen=True)
class Notification:
    owner: str
    channel: str
    status: Literal["waiting", "sent", "refused", "unreachable"]
    error: str = ""


@dataclass(frozen=True)
class Report:
    run: Run
    metrics: Mapping[str, ComparedMetric | MetricResult]
    findings: Sequence[Finding]
    checks: Sequence[Check]
    notifications: Sequence[Notification] = field(default_factory=list)
    errors: Sequence[str] = field(default_factory=list)
    """What went wrong with the run itself, such as state that could not be written."""
    contacts: Mapping[str, str] = field(default_factory=dict)
    """How to reach the owners that are dbt groups."""
    outcome: Mapping[str, Any] = field(default_factory=dict)
    """Of `run`: its last `stage` and the `command_status`. Of `promote`: `promoted`, and how many `rows`."""
    approved: Sequence[Finding] = field(default_factory=list)
    """The changes that semantic.lock approves. They are shown, and count for nothing."""
    notes: Sequence[str] = field(default_factory=list)
    """What was not read or not compared."""

    @classmethod
    def of(
        cls,
        run: Run,
        evaluation: "Evaluation",
        owners: Mapping[str, tuple[str, ...]],
        contacts: Mapping[str, str],
        checked: Mapping[str, "CheckedMetric"] | None = None,
    ) -> Self:
        affected, values = findings_by_metric(evaluation.findings), evaluation.values
        times = {name: each.at for name, each in (checked or {}).items()}
        metrics = {
            name: replace(
                MetricResult.of(affected[name], values.get(name), owners[name], times.get(name)),
                values=evaluation.judged_values.get(name, ()),
            )
            for name in evaluation.selected
        }
        for name, broken in evaluation.broken.items():
            metrics[name] = MetricResult(
                Status.ERROR, None, False, False, broken.owners, checked_at=times.get(name)
            )
        findings, checks = evaluation.findings, evaluation.checks
        return cls(run, metrics, findings, checks, contacts=contacts, approved=evaluation.approved)

    @property
    def status(self) -> Status:
        if self.outcome.get("command_status"):
            return Status.FAIL
        return worst([*(finding.level for finding in self.findings), *(Status.ERROR for _ in self.errors)])

    @cached_property
    def incidents(self) -> list[Incident]:
        return incidents(self.findings)

    def exit_code(self, fail_on: str = "fail") -> int:
        levels = {finding.level for finding in self.findings}
        if self.status == Status.FAIL or Status(fail_on) in levels:
            return 1
        return 3 if self.status == Status.ERROR else 0

    def to_json(self) -> dict[str, Any]:
        fields = to_json(self)
        outcome = fields.pop("outcome")
        told = [incident.to_json() for incident in self.incidents]
        return document(status=self.status, **fields, incidents=told, **outcome)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        outcome = {key: data[key] for key in ("stage", "command_status") if key in data}
        return from_json(cls, {**data, "outcome": outcome})


def document(**fields: object) -> dict[str, Any]:
    """What `--format json` prints."""
    return {"schema_version": SCHEMA_VERSION, **fields}


def findings_by_metric(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    by_metric = defaultdict(list)
    for finding in findings:
        for metric in finding.metrics:
            by_metric[metric].append(finding)
    return by_metric
