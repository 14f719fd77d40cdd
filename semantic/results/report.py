"""The result of a check."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

from semantic_contracts.findings import Check, Finding, Kind, Status, worst

if TYPE_CHECKING:
    from semantic_contracts.evaluate import Evaluation

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Run:
    id: str
    at: datetime
    baseline: bool
    """Whether an earlier run exists."""
    queries: int


@dataclass(frozen=True)
class MetricResult:
    status: Status
    value: float | None
    """The value that a contract judged."""
    stale: bool
    needs_review: bool
    owners: tuple[str, ...]


@dataclass(frozen=True)
class ComparedMetric(MetricResult):
    """With its value over all data under the base's SQL and under ours."""

    before: float | None
    after: float | None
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
    metrics: Mapping[str, MetricResult]
    findings: Sequence[Finding]
    checks: Sequence[Check]
    notifications: Sequence[Notification] = ()
    errors: Sequence[str] = ()
    """What went wrong with the run itself, such as state that could not be written."""
    contacts: Mapping[str, str] = field(default_factory=dict)
    """How to reach the owners that are dbt groups."""
    outcome: Mapping[str, Any] = field(default_factory=dict)
    """Of `run`: its last `stage` and the `command_status`. Of `promote`: `promoted`, and how many `rows`."""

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
        return {
            "schema_version": SCHEMA_VERSION,
            "status": self.status.value,
            "run": asdict(self.run) | {"at": self.run.at.isoformat()},
            "metrics": {
                name: vars(result) | {"owners": list(result.owners)} for name, result in self.metrics.items()
            },
            "findings": [finding.to_json() for finding in self.findings],
            "checks": [check.to_json() for check in self.checks],
            "notifications": [asdict(notification) for notification in self.notifications],
            "errors": list(self.errors),
            "contacts": dict(self.contacts),
            **self.outcome,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            Run(**data["run"] | {"at": datetime.fromisoformat(data["run"]["at"])}),
            {
                name: MetricResult(
                    **result | {"status": Status(result["status"]), "owners": tuple(result["owners"])}
                )
                for name, result in data["metrics"].items()
            },
            [Finding.from_json(finding) for finding in data["findings"]],
            [Check.from_json(check) for check in data["checks"]],
            [Notification(**notification) for notification in data["notifications"]],
            data["errors"],
            data["contacts"],
            {key: data[key] for key in ("stage", "command_status") if key in data},
        )


def findings_by_metric(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    by_metric = defaultdict(list)
    for finding in findings:
        for metric in finding.metrics:
            by_metric[metric].append(finding)
    return by_metric


def metric_results(
    selected: Iterable[str], evaluation: "Evaluation", owners: Mapping[str, tuple[str, ...]]
) -> dict[str, MetricResult]:
    affected = findings_by_metric(evaluation.findings)
    return {
        name: _metric_result(affected[name], evaluation.values.get(name), owners[name]) for name in selected
    }


def _metric_result(findings: Sequence[Finding], value: float | None, owners: tuple[str, ...]) -> MetricResult:
    breached = {finding.kind for finding in findings if finding.level != Status.ERROR}
    status = worst(finding.level for finding in findings)
    return MetricResult(status, value, Kind.FRESHNESS in breached, Kind.LINEAGE_CHANGE in breached, owners)
