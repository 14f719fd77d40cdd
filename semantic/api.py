"""The Python API. Each command calls the method of the same name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from os import PathLike, fspath
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

from semantic.arguments import (
    Moment,
    Names,
    QueryOptions,
    as_tuple,
    build_query,
    clock,
    deadline,
    length,
    parse_kinds,
    split,
)
from semantic.project.layout import LoadOptions
from semantic.project.loader import find_root, load_manifest
from semantic_metrics.spec.query import Query

if TYPE_CHECKING:
    import networkx

    from semantic.commands.history import History
    from semantic.commands.impact import Impact
    from semantic.commands.ingestion.screen import Screen, Screening
    from semantic.commands.init.propose import Proposal
    from semantic.commands.lineage import LineageResult
    from semantic.commands.pii.scan import Unclassified
    from semantic.commands.pii.views import SafeViews
    from semantic.commands.query import MetricSummary, QueryResult
    from semantic.commands.replay import Replay
    from semantic.commands.validate import Validation
    from semantic.commands.why import Explanation
    from semantic.engine.evaluate import Plan
    from semantic.project.manifest import Manifest
    from semantic.results.report import Notification, Report
    from semantic_contracts.findings import Finding
    from semantic_contracts.model.state import Approval


class Project:
    """A folder of models, metrics and contracts. Methods import what they use, to start quickly."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._screens: dict[str, Screen] = {}

    @classmethod
    def load(
        cls,
        path: str | PathLike[str] = ".",
        *,
        virtual: bool = False,
        target: str | None = None,
        profiles_dir: str | PathLike[str] | None = None,
        compile: bool = False,
        threads: int | None = None,
    ) -> Project:
        """Read the project at or above `path`. Raises InvalidError with every mistake in it."""
        profiles = None if profiles_dir is None else Path(profiles_dir)
        options = LoadOptions(
            virtual=virtual, target=target, profiles_dir=profiles, compile=compile, threads=threads
        )
        return cls(load_manifest(find_root(Path(path)), options))

    @property
    def root(self) -> Path:
        return self._manifest.root

    def init(self, select: Names = (), *, now: Moment | None = None) -> Proposal:
        """Write contracts that pass today, from the warehouse's data and dbt's tests. Overwrites nothing."""
        from semantic.commands.init.propose import init

        return init(self._manifest, as_tuple(select), clock(now, self._manifest.zone))

    def validate(self) -> Validation:
        from semantic.commands.validate import validate

        return validate(self._manifest)

    def check(
        self,
        select: Names = (),
        *,
        kinds: Names = (),
        now: Moment | None = None,
        notify: bool = True,
        require_baseline: bool = False,
        schema_only: bool = False,
        full_scan: bool = False,
        stand_ins: Mapping[str, str] | None = None,
        progress: Callable[[int, int, str], None] | None = None,
    ) -> Report:
        """Evaluate the contracts, record the run and tell the owners. A breach is reported, not raised.

        With `stand_ins`, other tables or files take the place of these, and nothing is recorded or sent.
        """
        from semantic.commands.check import CheckOptions, check
        from semantic.engine.selection import Selection

        options = CheckOptions(
            selection=Selection(as_tuple(select), parse_kinds(kinds), schema_only),
            now=self._set_time(now),
            overrides=stand_ins or {},
            notify=notify,
            require_baseline=require_baseline,
            full_scan=full_scan,
            progress=progress,
        )
        return check(self._manifest, options)

    def explain(
        self,
        select: Names = (),
        *,
        kinds: Names = (),
        now: Moment | None = None,
        schema_only: bool = False,
        full_scan: bool = False,
        stand_ins: Mapping[str, str] | None = None,
    ) -> Plan:
        """The SQL that `check` would send, before any query for a breach's examples and causes."""
        from semantic.commands.check import CheckOptions, explain
        from semantic.engine.selection import Selection

        selection = Selection(as_tuple(select), parse_kinds(kinds), schema_only)
        options = CheckOptions(
            selection=selection, now=self._set_time(now), overrides=stand_ins or {}, full_scan=full_scan
        )
        return explain(self._manifest, options)

    def run(
        self,
        command: Sequence[str],
        select: Names = (),
        *,
        now: Moment | None = None,
        fail_on: str = "fail",
        notify: bool = True,
        require_baseline: bool = False,
        output: IO[str] | None = None,
    ) -> Report:
        """Check the sources, run the command unless they fail, then check the metrics."""
        from semantic.commands.check import CheckOptions
        from semantic.commands.run import run
        from semantic.engine.selection import Selection

        selection, moment = Selection(as_tuple(select)), self._set_time(now)
        options = CheckOptions(
            selection=selection, now=moment, notify=notify, require_baseline=require_baseline
        )
        return run(self._manifest, command, options, fail_on, output)

    def promote(
        self,
        table: str,
        source: str,
        *,
        now: Moment | None = None,
        fail_on: str = "fail",
        notify: bool = True,
    ) -> Report:
        """Replace a table's rows with those of another table or a file, if nothing fails with them."""
        from semantic.commands.ingestion.promote import promote

        return promote(self._manifest, table, source, self._set_time(now), fail_on, notify=notify)

    def screen(
        self,
        dataset: str,
        records: Iterable[Any],
        notify: bool = True,
        *,
        now: Moment | None = None,
        _is_text: bool = False,
    ) -> Screening:
        """Divide mappings, or an Arrow table's rows, into those that keep the contract and the rest."""
        from semantic.commands.ingestion.screen import Screen

        if dataset not in self._screens:
            self._screens[dataset] = Screen(self._manifest, dataset)
        moment = clock(now, self._manifest.zone)
        return self._screens[dataset](records, moment, notify=notify, is_text=_is_text)

    def query(self, metrics: Names = (), **options: Unpack[QueryOptions]) -> QueryResult:
        """Compute metrics, in MetricFlow's vocabulary."""
        from semantic.commands.query import run_query

        return run_query(self._manifest, self._query(metrics, options))

    def query_sql(self, metrics: Names = (), **options: Unpack[QueryOptions]) -> str:
        """The SQL that `query` would run."""
        from semantic.commands.query import query_sql

        return query_sql(self._manifest, self._query(metrics, options))

    def list_metrics(self) -> list[MetricSummary]:
        from semantic.commands.query import list_metrics

        return list_metrics(self._manifest)

    def list_dimensions(self, metrics: Names = ()) -> dict[str, str]:
        """What all of these metrics can be grouped by, each with its type. With none, what any can."""
        from semantic.commands.query import list_dimensions

        return list_dimensions(self._manifest, split(metrics))

    def lineage(self, node: str | None = None) -> LineageResult:
        """What a metric, a model or a column depends on. With no node, what each of them does."""
        from semantic.commands.lineage import trace_lineage

        return trace_lineage(self._manifest, node)

    def lineage_graph(self) -> networkx.DiGraph[str]:
        """Every column, table and metric, with edges that lead from the sources to the metrics."""
        from semantic.commands.lineage import lineage_graph

        return lineage_graph(self._manifest)

    def impact(self, subject: str) -> Impact:
        """What depends on a column or a table."""
        from semantic.commands.impact import find_impact

        return find_impact(self._manifest, subject)

    def diff(
        self,
        against: str | PathLike[str],
        select: Names = (),
        *,
        values: bool = False,
        registry: str | None = None,
        now: Moment | None = None,
    ) -> Report:
        """Compare the definitions with those of a git ref, a project's folder or dbt's artifacts."""
        from semantic.commands.diff import diff

        moment = clock(now, self._manifest.zone)
        return diff(
            self._manifest,
            fspath(against),
            select=as_tuple(select),
            values=values,
            now=moment,
            registry=registry,
        )

    def publish(
        self,
        datasets: Names = (),
        *,
        registry: str | None = None,
        notify: bool = True,
        now: Moment | None = None,
    ) -> Report:
        """Record the versions of dataset contracts and tell their consumers, if all pass the gate."""
        from semantic.commands.datasets.publish import publish

        moment = clock(now, self._manifest.zone)
        return publish(self._manifest, as_tuple(datasets), registry=registry, notify=notify, now=moment)

    def export_contract(self, dataset: str, *, to: str) -> tuple[str, list[str]]:
        """The document, and what its format cannot hold."""
        from semantic.commands.datasets.export_contract import export_contract

        return export_contract(self._manifest, dataset, to)

    def approve(
        self, select: Names, *, by: str, lock: bool = False, removed: bool = False, _seen: str | None = None
    ) -> list[Approval]:
        """Approve the lineage changes last reported or, with `lock`, the files as they are."""
        from semantic.commands.review import approve

        return approve(self._manifest, as_tuple(select), by, lock=lock, removed=removed, seen=_seen)

    def accept(self, finding: str, *, by: str, reason: str) -> Finding:
        """Take what a finding reports as real: its periods, a restatement or drifted values."""
        from semantic.commands.review import accept

        return accept(self._manifest, [finding], by, reason)[0]

    def accept_incident(self, finding: str, *, by: str, reason: str) -> list[Finding]:
        """Accept a finding together with the others of its incident."""
        from semantic.commands.review import accept, acceptable_with

        return accept(self._manifest, acceptable_with(self._manifest, finding), by, reason)

    def status(
        self, select: Names = (), *, max_age: timedelta | str | None = None, now: Moment | None = None
    ) -> Report | None:
        """The last run's report, if there was a run. With `select` or `max_age`, how those metrics stand."""
        from semantic.commands.status import last_run, standing

        if not as_tuple(select) and max_age is None:
            return last_run(self._manifest)
        age = None if max_age is None else length(max_age)
        return standing(self._manifest, as_tuple(select), age, clock(now, self._manifest.zone))

    def why(self, metric: str, *, period: date | str | None = None, now: Moment | None = None) -> Explanation:
        """A metric's value on a day or in a month, against the expected one, and what moved it."""
        from semantic.commands.why import why

        return why(self._manifest, metric, period, clock(now, self._manifest.zone))

    def replay(
        self,
        select: Names = (),
        *,
        days: int = 60,
        now: Moment | None = None,
        progress: Callable[[int, int, str], None] | None = None,
    ) -> Replay:
        """What each of the last days' runs would have said. Nothing is recorded or sent."""
        from semantic.commands.replay import replay

        return replay(self._manifest, as_tuple(select), days, clock(now, self._manifest.zone), progress)

    def history(self, select: Names = (), *, runs: int = 100) -> History:
        """The latest runs, and each metric's values, findings and approvals in them."""
        from semantic.commands.history import history

        return history(self._manifest, as_tuple(select), runs)

    def report(
        self, output: str | PathLike[str] | None = None, *, owner: str | None = None, runs: int = 100
    ) -> Path:
        """Write the HTML report, and return where it is."""
        from semantic.commands.report.dashboard import read_dashboard, write_report
        from semantic.render.html.page import whole_report

        owners = () if owner is None else (self._manifest.owner_named(owner),)
        text = whole_report(read_dashboard(self._manifest, owners, runs))
        return write_report(self._manifest, None if output is None else Path(output), text)

    def notify(
        self, *, retry: bool = False, test: str | None = None, now: Moment | None = None
    ) -> list[Notification]:
        """Deliver what is waiting and, with `retry`, what was refused. `test` only tries one owner."""
        from semantic.commands.notify import notify, try_channels

        if test is not None:
            return try_channels(self._manifest, test)
        return notify(self._manifest, clock(now, self._manifest.zone), retry=retry)

    def subscribe(
        self, owner: str, select: Names = (), *, kinds: Names = (), digest: str | None = None
    ) -> bool:
        """Add a subscription to semantic.yml, for the next load. False if it is there already."""
        from semantic.commands.subscribe import subscribe

        return subscribe(self._manifest, owner, as_tuple(select), sorted(parse_kinds(kinds)), digest)

    def mute(
        self, finding: str, *, until: Moment, reason: str = "", by: str = "", owner: str = ""
    ) -> Finding:
        """Send nothing about an open finding, to anyone or to `owner`, until a time or for `3 days`."""
        from semantic.commands.review import mute

        manifest = self._manifest
        owner = owner and manifest.owner_named(owner)
        return mute(manifest, finding, deadline(until, manifest.zone), reason, by, owner)

    def pii_scan(self) -> list[Unclassified]:
        """The columns that have no class of personal data, each with a suggestion."""
        from semantic.commands.pii.scan import scan

        return scan(self._manifest)

    def pii_classify(self, column: str, pii_class: str) -> list[str]:
        """Set a column's class, for the next load. Returns the files that changed."""
        from semantic.commands.pii.classify import classify

        return classify(self._manifest, column, pii_class)

    def pii_views(self, *, apply: bool = False) -> SafeViews:
        """The quarantine views. With `apply` they are created in the warehouse."""
        from semantic.commands.pii.views import safe_views

        return safe_views(self._manifest, apply=apply)

    def _set_time(self, now: Moment | None) -> datetime | None:
        """None leaves a run on the real clock, which moves on while a pipeline's command runs."""
        return None if now is None else clock(now, self._manifest.zone)

    def _query(self, metrics: Names, options: QueryOptions) -> Query:
        return build_query(metrics, options, self._manifest.layer, self._manifest.zone)
