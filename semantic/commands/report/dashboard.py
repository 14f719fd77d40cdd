"""How the project, or an owner's part of it, stood after the last run. It is read from the state alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from semantic.commands.history import History, read_history, table_of
from semantic.commands.report.coverage import Coverage, coverage, unclassified
from semantic.commands.report.graph import lineage_data
from semantic.commands.report.health import Health
from semantic.commands.report.panels import MetricPanel
from semantic.commands.review import changes_version
from semantic.engine.owner_view import OwnerView, Summariser
from semantic.engine.routing import Routing
from semantic.engine.session import known_schemas, metric_graph
from semantic.io.files import own_folder, write_whole
from semantic.project.manifest import Manifest
from semantic.results.incidents import Incident, incidents
from semantic.results.labels import Labels
from semantic.results.report import findings_by_metric
from semantic.results.summaries import Summary
from semantic.state.actions import Action
from semantic.state.ledger import Versions
from semantic.state.store import open_store
from semantic_contracts.findings import Finding, Kind, Subject
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.state import CheckedMetric, Edits, RunState
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError, invalid

_OVERDUE_AFTER = timedelta(hours=26)
# A forecast takes some milliseconds, so a large file draws them only for its worst metrics.
_MOST_METRICS_FORECAST, _DAYS_FORECAST = 30, 21


class Story(NamedTuple):
    """An incident, as this reader sees it."""

    incident: Incident
    summary: Summary
    health: Health


class PendingReview(NamedTuple):
    """All that approving these metrics would approve."""

    metrics: Sequence[str]
    edits: Edits
    version: str


@dataclass(frozen=True)
class Dashboard:
    manifest: Manifest
    view: OwnerView
    state: RunState
    labels: Labels
    last_run: datetime
    stories: Sequence[Story]
    history: History
    actions: Sequence[Action]
    subscribed: Sequence[Action]
    days: Mapping[str, Mapping[str, Versions]]
    """The ledger of each metric that gets a page."""

    @cached_property
    def findings(self) -> list[Finding]:
        return [
            each for story in self.stories for each in (*story.incident.findings, *story.incident.blocked)
        ]

    @cached_property
    def metrics(self) -> dict[str, MetricPanel]:
        """Worst first."""
        by_metric, panels = findings_by_metric(self.findings), []
        forecast = sorted(self.days, key=lambda name: not by_metric[name])[:_MOST_METRICS_FORECAST]
        for name in self.history.events:
            checked = (self.state.checked.get(name) or CheckedMetric()).at
            health = Health.of(by_metric[name])
            if health == Health.HEALTHY and (checked is None or self.last_run - checked > _OVERDUE_AFTER):
                health = Health.OVERDUE if checked else Health.UNCHECKED
            panels.append(
                MetricPanel(
                    name=name,
                    manifest=self.manifest,
                    labels=self.labels,
                    health=health,
                    checked_at=checked and checked.astimezone(self.manifest.zone),
                    findings=by_metric[name],
                    record=self.state.baselines.metrics.get(name),
                    days=self.days.get(name, {}),
                    history=self.history,
                    days_forecast=_DAYS_FORECAST * (name in forecast),
                )
            )
        panels.sort(key=lambda each: (list(Health).index(each.health), each.label.lower()))
        return {each.name: each for each in panels}

    @cached_property
    def datasets(self) -> list[tuple[DatasetContract, Health]]:
        def health(table: str) -> Health:
            own = [f for f in self.findings if f.subject == str(Subject()) or table_of(f.subject, [table])]
            return Health.of(own) if own or self.history.readings[table] else Health.UNCHECKED

        shown = sorted(self.history.readings.keys() & self.manifest.datasets.keys())
        return [(self.manifest.datasets[table], health(table)) for table in shown]

    @cached_property
    def counts(self) -> Counter[Health]:
        return Counter([each.health for each in self.metrics.values()] or [each for _, each in self.datasets])

    @cached_property
    def checked(self) -> tuple[datetime, datetime]:
        """The earliest and the latest time at which what is shown was checked."""
        shown = (each.checked_at for each in self.metrics.values() if each.health != Health.UNCHECKED)
        times = list(filter(None, shown)) or [self.last_run]
        return min(times), max(times)

    def pending_review(self, findings: Sequence[Finding], only: str = "") -> PendingReview | None:
        """Of the reader's own metrics."""
        names = {name for each in findings if each.is_edit for name in each.metrics} & self.view.own_metrics
        metrics = sorted(names & {only} if only else names)
        edits = {str(edit): edit for name in metrics for edit in self.state.review_of(name).changes}
        removals = (each for each in findings if each.kind == Kind.CONTRACT_CHANGE)
        metrics += [each.subject for each in removals if self.view.is_among(each.owners)]
        version = changes_version(self.state, metrics)
        return PendingReview(metrics, list(edits.values()), version) if metrics else None

    def mutes(self, findings: Sequence[Finding]) -> list[str]:
        """Those that concern the reader and had not ended at the last run, in words."""
        ids, logged = {each.id for each in findings}, {(e.subject, e.owner): e.text for e in self.actions}
        return [
            logged.get((id, owner), f"Muted until {mute.until:%Y-%m-%d %H:%M %Z}")
            for key, mute in self.state.mutes.items()
            for id, _, owner in [key.partition("\n")]
            if id in ids and mute.until > self.last_run and (not owner or self.view.is_among([owner]))
        ]

    @cached_property
    def graph(self) -> MetricGraph:
        """With the sources' columns as the runs saw them."""
        earlier = dict.fromkeys((*self.state.approved.values(), *self.state.passed.values()))
        seen = {table: dict.fromkeys(names, "") for table, names in self.state.baselines.columns.items()}
        for schemas in (each.schemas for each in earlier):
            seen |= {table: {**seen.get(table, {}), **columns} for table, columns in schemas.items()}
        return metric_graph(self.manifest, known_schemas(self.manifest, seen))

    @cached_property
    def lineage(self) -> dict[str, Any]:
        states = {name: panel.health for name, panel in self.metrics.items()}
        problems = {
            finding.subject.lower(): (story.health, story.incident.id, story.summary.headline)
            for story in reversed(self.stories)
            for finding in story.incident.findings
        }
        return lineage_data(list(self.graph.traces(self.metrics)), self.labels, states, problems)

    @cached_property
    def coverage(self) -> list[Coverage]:
        sources = [table for table in self._tables if table not in self.manifest.models]
        return coverage(self.graph, self.metrics, sources)

    @cached_property
    def unclassified(self) -> dict[str, list[str]]:
        return unclassified(self.graph, self._tables)

    @cached_property
    def _tables(self) -> set[str]:
        tables = {table for trace in self.graph.traces(self.metrics) for table in trace.tables}
        return tables.union(
            (each.dataset for each, _ in self.datasets),
            () if self.view.owners else self.manifest.watched_tables,
        )


def read_dashboard(
    manifest: Manifest, owners: tuple[str, ...], runs: int, pages: Collection[str] | None = None
) -> Dashboard:
    """`pages` are the metrics whose whole ledger is wanted, by default all that are shown."""
    # In one transaction, so that charts and verdicts are of one moment.
    with open_store(manifest) as store, store.transaction():
        if (last := store.last_run()) is None:
            raise invalid("nothing has been checked yet", hint="run `semantic check` first")
        state, view = store.load(), OwnerView(manifest, owners, Routing.of(manifest, store).subscriptions)
        shown = [name for name in manifest.contracts if name in view.metrics]
        tables = [table for table, each in manifest.datasets.items() if view.is_among(each.owner)]
        summariser, stories = Summariser(manifest, state, store.ledger, last.run.at), []
        for whole in incidents(state.standing_findings()):
            if seen := view.of(whole):
                summary = summariser.summary(whole, seen)
                stories.append(Story(seen, summary, Health.of(seen.findings, summary.level)))
        return Dashboard(
            manifest=manifest,
            view=view,
            state=state,
            labels=summariser.labels,
            last_run=last.run.at.astimezone(manifest.zone),
            stories=sorted(stories, key=lambda story: story.summary.level.rank),
            history=read_history(store, manifest, state.checked, shown, tables, runs),
            actions=store.actions.all(),
            subscribed=[each for each in store.actions.subscribed() if view.is_among([each.owner])],
            days={name: store.ledger.days(name) for name in shown if pages is None or name in pages},
        )


def write_report(manifest: Manifest, path: Path | None, text: str) -> Path:
    try:
        path = path or own_folder(manifest.root) / "report.html"
        write_whole(path, text)
    except OSError as error:
        raise EvaluationError(f"the report cannot be written to {error.filename}: {error.strerror}") from None
    return path
