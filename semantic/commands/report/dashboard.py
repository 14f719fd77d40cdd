"""How the project, or one owner's part of it, stands now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from semantic.commands.history import Event, History, read_history, table_of
from semantic.commands.report.graph import lineage_cards
from semantic.commands.report.trends import Trend, by_check, by_period
from semantic.engine.session import Session, known_schemas, metric_graph
from semantic.engine.views import view_of
from semantic.io.files import own_folder, write_whole
from semantic.project.manifest import Manifest
from semantic.results.report import findings_by_metric
from semantic.state.store import open_store
from semantic_contracts.findings import Finding, Kind, Status, Subject
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.state import RunState
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import EvaluationError, invalid
from semantic_lineage.core.names import ColumnName, did_you_mean, find_name


class Health(StrEnum):
    """Worst first."""

    BROKEN = "broken"
    UNCHECKED = "unchecked"
    STALE = "stale"
    REVIEW = "review"
    WARNING = "warning"
    HEALTHY = "healthy"

    @classmethod
    def of(cls, findings: Sequence[Finding], *, was_checked: bool = True) -> list[Health]:
        levels = {Status.FAIL: cls.BROKEN, Status.ERROR: cls.UNCHECKED}
        kinds = {Kind.FRESHNESS: cls.STALE, Kind.LINEAGE_CHANGE: cls.REVIEW}
        found = {levels.get(each.level) or kinds.get(each.kind, cls.WARNING) for each in findings}
        found |= {kinds[each.kind] for each in findings if each.kind in kinds and each.level == Status.FAIL}
        found -= {cls.WARNING} if len(found) > 1 else set()
        return [each for each in cls if each in found] or [cls.HEALTHY if was_checked else cls.UNCHECKED]


@dataclass(frozen=True)
class MetricPanel:
    name: str
    label: str
    description: str
    owners: Sequence[str]
    health: Sequence[Health]
    contract: MetricContract
    findings: Sequence[Finding]
    trends: Sequence[Trend]
    events: Sequence[Event]


@dataclass(frozen=True)
class Dashboard:
    project: str
    owner: str | None
    checked_at: datetime
    metrics: Sequence[MetricPanel]
    """Worst first."""
    datasets: Sequence[tuple[DatasetContract, Health]]
    findings: Sequence[Finding]
    opened_at: Mapping[str, datetime]
    history: History
    coverage: Sequence[Coverage]
    unclassified: Mapping[str, Sequence[str]]
    graph: Mapping[str, Any]
    warehouse_problem: str

    @property
    def counts(self) -> Counter[Health]:
        """A metric that is both broken and stale counts as each."""
        of_metrics = (health for metric in self.metrics for health in metric.health)
        return Counter(of_metrics if self.metrics else (health for _, health in self.datasets))


def build_dashboard(manifest: Manifest, owner: str | None, runs: int) -> Dashboard:
    owner = owner and _known_owner(manifest, owner)
    shown = [name for name in manifest.contracts if not owner or owner in manifest.owners[name]]
    datasets = {table: each for table, each in manifest.datasets.items() if not owner or owner in each.owner}
    with open_store(manifest) as store:
        last = store.last_run()
        if last is None:
            raise invalid("nothing has been checked yet", hint="run `semantic check` first")
        history = read_history(store, manifest, shown, datasets, runs)
        findings, opened_at = _open_findings(store.load(), shown, owner)

    metrics, trends, problem = _from_warehouse(manifest, shown, last.run.at)
    by_metric, panels = findings_by_metric(findings), []
    for name in shown:
        declared, contract, readings = (
            manifest.layer.metrics[name],
            manifest.contracts[name],
            history.readings[name],
        )
        judged = by_check(readings, contract)
        is_of_all_data = any(not each.grain for each in contract.value_range)
        charts = [trends.get(name), judged if is_of_all_data or name not in trends else None]
        panels.append(
            MetricPanel(
                name=name,
                label=declared.label or name,
                description=declared.description or "",
                owners=manifest.owners[name],
                health=Health.of(by_metric[name], was_checked=bool(readings)),
                contract=contract,
                findings=by_metric[name],
                trends=list(filter(None, charts)),
                events=history.events[name],
            )
        )
    panels.sort(key=lambda each: (list(Health).index(each.health[0]), each.label.lower()))

    traces = list(metrics.traces(shown))
    tables = {*(table for trace in traces for table in trace.tables), *datasets}
    tables |= set() if owner else metrics.watched_tables
    return Dashboard(
        project=manifest.scope_name,
        owner=owner,
        checked_at=last.run.at.astimezone(manifest.zone),
        metrics=panels,
        datasets=[(each, _health_of(table, findings, history)) for table, each in sorted(datasets.items())],
        findings=findings,
        opened_at={id: at.astimezone(manifest.zone) for id, at in opened_at.items()},
        history=history,
        coverage=coverage(metrics, shown, [table for table in tables if table not in manifest.models]),
        unclassified=unclassified(metrics, tables),
        graph=lineage_cards(
            traces,
            findings,
            {each.name: each.label for each in panels},
            {each.name: each.health[0] for each in panels},
        ),
        warehouse_problem=problem,
    )


def _known_owner(manifest: Manifest, typed: str) -> str:
    known = {*manifest.settings.owners, *manifest.settings.default_owner}
    known |= {name for names in manifest.owners.values() for name in names}
    known |= {name for dataset in manifest.datasets.values() for name in dataset.owner}
    if owner := find_name(typed, known):
        return owner
    raise invalid(f"there is no owner `{typed}`", hint=did_you_mean(typed, known))


def _open_findings(
    state: RunState, shown: Collection[str], owner: str | None
) -> tuple[list[Finding], dict[str, datetime]]:
    """Not the last run's, which may have checked only a part."""
    awaiting, findings, opened_at = state.awaiting_review, [], {}
    for known in state.open_findings.values():
        finding = known.finding
        affected = tuple(
            name for name in finding.metrics if name in shown and (name in awaiting or not finding.is_edit)
        )
        if affected or (not finding.is_edit and (not owner or owner in finding.owners)):
            findings.append(replace(finding, metrics=affected))
            opened_at[finding.id] = known.opened_at
    return sorted(findings, key=lambda finding: finding.order), opened_at


def _from_warehouse(
    manifest: Manifest, shown: Sequence[str], now: datetime
) -> tuple[MetricGraph, dict[str, Trend], str]:
    """Without it, the report is still made from the recorded runs."""
    try:
        with Session(manifest) as session:
            context = session.context(view_of(manifest, now))
            return context.metrics, by_period(context, shown, session.planner(context.view)), ""
    except EvaluationError as error:
        return metric_graph(manifest, known_schemas(manifest, {})), {}, str(error)


def _health_of(table: str, findings: Sequence[Finding], history: History) -> Health:
    own = [each for each in findings if each.subject == str(Subject()) or table_of(each.subject, [table])]
    return Health.of(own, was_checked=bool(history.readings[table]))[0]


class Coverage(NamedTuple):
    title: str
    total: int
    lacking: list[str]

    @property
    def covered(self) -> int:
        return self.total - len(self.lacking)


def coverage(metrics: MetricGraph, shown: Collection[str], tables: Collection[str]) -> list[Coverage]:
    def share(title: str, names: Collection[str], is_covered: Callable[[str], object]) -> Coverage:
        return Coverage(title, len(names), sorted(name for name in names if not is_covered(name)))

    shares = [
        share("Metrics with an owner", shown, metrics.owners.get),
        share("Metrics whose value is judged", shown, lambda name: metrics.contracts[name].value_rules),
        share(
            "Metrics with a freshness limit", shown, lambda name: metrics.contracts[name].freshness_sla_hours
        ),
        share("Source tables with a producer's contract", tables, metrics.datasets.get),
    ]
    return [each for each in shares if each.total]


def unclassified(metrics: MetricGraph, tables: Collection[str]) -> dict[str, list[str]]:
    """By table, the columns that have no class of personal data."""
    found = {
        table: [
            name
            for name in metrics.definitions.schemas.get(table, ())
            if not metrics.classes.of(ColumnName(table, name))
        ]
        for table in sorted(tables)
    }
    return {table: columns for table, columns in found.items() if columns}


def write_report(manifest: Manifest, path: Path | None, text: str) -> Path:
    try:
        path = path or own_folder(manifest.root) / "report.html"
        write_whole(path, text)
    except OSError as error:
        raise EvaluationError(f"the report cannot be written to {error.filename}: {error.strerror}") from None
    return path
