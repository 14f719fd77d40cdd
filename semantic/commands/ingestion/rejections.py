"""What was kept out of a table is one finding for as long as it goes on, however many batches there are."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from semantic.engine.commit import send_waiting, unreachable_owners
from semantic.engine.routing import Routing, post
from semantic.project.manifest import Manifest
from semantic.results.report import Notification
from semantic.state.store import open_store
from semantic_contracts.advance import advance
from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import Finding, Kind, RuleKey, Status, Subject, digest, finding_id
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.state import OpenFinding
from semantic_contracts.wording import listed

# A consumer may reject records many times a second, and the state is not written for each.
_RECORDED_EVERY = timedelta(minutes=10)


@dataclass(frozen=True)
class Gate:
    """One way into a table."""

    manifest: Manifest
    table: str
    command: str
    graph: Callable[[], MetricGraph]
    quiet_for: timedelta = timedelta()
    """How long nothing must be rejected before a clean batch shows that the fault is mended."""

    def rejected(self, what: str, reasons: Collection[str], now: datetime) -> list[Notification]:
        """The reasons hold no values. A further one is news."""
        dataset = self.manifest.datasets.get(self.table)
        level = dataset.level(Kind.REJECTION) if dataset else Status.WARN
        if level is None:
            return self.passed(now)
        marks, known = frozenset(map(digest, reasons)), self._known()
        if known and marks <= known.marks and now < _last_rejection(known) + _RECORDED_EVERY:
            return []
        graph = self.graph()
        metrics = tuple(
            name for name in graph.reading(self.table) if graph.contracts[name].level(Kind.REJECTION)
        )
        finding = Finding(
            id=self._id,
            kind=Kind.REJECTION,
            level=level,
            subject=self.table,
            about=Subject(self.table),
            message=f"{self.table} {what}: {listed(reasons, most=3)}",
            metrics=metrics,
            paths=graph.paths(self.table, metrics),
            exposures=graph.exposures.below(self.table, metrics),
            observed={"reasons": list(reasons), "rejected_at": now.isoformat()},
            hint="Ask the table's producer. Its metrics lack what was rejected until that is loaded.",
            substance=marks,
        )
        owners = (*graph.producers_of(self.table), *graph.owners_of(metrics)) or graph.default_owners
        finding = replace(finding, owners=tuple(dict.fromkeys((*owners, *graph.responders_to(finding)))))
        return [*self._record([finding], now), *unreachable_owners([finding], self.manifest)]

    def passed(self, now: datetime) -> list[Notification]:
        known = self._known()
        return self._record([], now) if known and now >= _last_rejection(known) + self.quiet_for else []

    @property
    def _id(self) -> str:
        return finding_id(Kind.REJECTION, self.table, self.command)

    def _known(self) -> OpenFinding | None:
        with open_store(self.manifest) as store:
            return store.open_finding(self._id)

    def _record(self, findings: list[Finding], now: datetime) -> list[Notification]:
        """It is no run, so `status` still shows the last check."""
        key = RuleKey(Kind.REJECTION, self.table, self.command, "")
        outcomes = {key: findings[0].level if findings else Status.PASS}
        with open_store(self.manifest) as store:
            with store.transaction():
                prior = store.load()
                mute = prior.mutes.get(self._id)
                until = mute.until if mute and mute.until > now else None
                findings = [replace(each, muted_until=until) for each in findings]
                evaluation = Evaluation(now, findings, (), outcomes, {self._id: {key}})
                state, transitions = advance(prior, evaluation, Routing.of(self.manifest, store))
                store.save(state)
                post(store, self.manifest, state, transitions, now)
            return send_waiting(store, self.manifest)


def _last_rejection(known: OpenFinding) -> datetime:
    return datetime.fromisoformat(known.finding.observed["rejected_at"])
