"""The result of a check."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

from semantic_contracts.findings import Check, Finding, Kind, Status, worst
from semantic_contracts.json_codec import Instant, from_json, to_json

if TYPE_CHECKING:
    from semantic_contracts.evaluate import Evaluation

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


@dataclass(frozen=True)
class ComparedMetric(MetricResult):
    """With its value over all data under the base's SQL and under ours."""

    before: int | float | None
    after: int | float | None
    note: str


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

    @classmethod
    def of(
        cls,
        run: Run,
        evaluation: "Evaluation",
        owners: Mapping[str, tuple[str, ...]],
        contacts: Mapping[str, str],
    ) -> Self:
        affected, values = findings_by_metric(evaluation.findings), evaluation.values
        metrics = {
            name: _metric_result(affected[name], values.get(name), owners[name])
            for name in evaluation.selected
        }
        return cls(run, metrics, evaluation.findings, evaluation.checks, contacts=contacts)

    @property
    def status(self) -> Status:
        if self.outcome.get("command_status"):
            return Status.FAIL
        return worst([*(finding.level for finding in self.findings), *(Status.ERROR for _ in self.errors)])

    def exit_code(self, fail_on: str = "fail") -> int:
        levels = {finding.level for finding in self.findings}
        if self.status == Status.FAIL or Status(fail_on) in levels:
            return 1
        return 3 if self.status == Status.ERROR else 0

    def to_json(self) -> dict[str, Any]:
        fields = to_json(self)
        outcome = fields.pop("outcome")
        return document(status=self.status, **fields, **outcome)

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


def _metric_result(findings: Sequence[Finding], value: float | None, owners: tuple[str, ...]) -> MetricResult:
    breached = {finding.kind for finding in findings if finding.level != Status.ERROR}
    status = worst(finding.level for finding in findings)
    return MetricResult(status, value, Kind.FRESHNESS in breached, Kind.LINEAGE_CHANGE in breached, owners)
