"""Releases a version of a dataset contract: passes the gate, records it, and tells its consumers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from semantic.commands.datasets.revisions import ask_registry
from semantic.engine.commit import send_waiting, summaries, unreachable_owners
from semantic.engine.routing import Routing, post
from semantic.engine.session import described_sources, known_schemas, metric_graph
from semantic.project.manifest import Manifest
from semantic.project.releases import read_releases, release_file, write_release
from semantic.results.report import Report, Run
from semantic.state.store import Store, open_store
from semantic_contracts.evaluate import evaluate_rules, plan_rules
from semantic_contracts.findings import Finding
from semantic_contracts.model.catalog import Catalog
from semantic_contracts.model.state import Step, Transition
from semantic_contracts.model.view import DataView
from semantic_contracts.rules.compatibility import EVOLUTION_RULES
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.versions.announcement import announcement
from semantic_contracts.versions.audience import Audience, RevisionContext
from semantic_contracts.versions.revision import Revision
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem, invalid
from semantic_lineage.core.names import did_you_mean, find_name


def publish(
    manifest: Manifest, datasets: Sequence[str], *, registry: str | None, notify: bool, now: datetime
) -> Report:
    """Nothing is published unless every chosen contract passes."""
    revisions = list(_since_last_release(manifest, datasets))
    schemas = known_schemas(manifest, described_sources(manifest))
    context = RevisionContext(
        metrics=metric_graph(manifest, schemas),
        selected=tuple(manifest.contracts),
        catalog=Catalog(dialect=manifest.models.dialect, schemas=schemas, facts=manifest.tables.facts),
        view=DataView(now),
        zone=manifest.zone,
        revisions=revisions,
        registry_answers=ask_registry(registry, revisions),
    )
    evaluation = evaluate_rules(context, plan_rules(context, EVOLUTION_RULES))
    run = Run.at_time(now, baseline=any(each.old for each in revisions))
    report = Report(run, {}, evaluation.findings, evaluation.checks, outcome={"published": []})
    if report.exit_code():
        return report

    published, told, errors = [], [], []
    with open_store(manifest) as store:
        for revision in revisions:
            contract, news = revision.contracts[-1], announcement(Audience(context, revision))
            try:
                schema_id = _register(registry, contract)
                is_new = revision.versions[1] not in revision.published and _record(
                    store, manifest, contract, news, now
                )
            except EvaluationError as error:
                errors.append(f"{contract.dataset} was not published: {error}")
                continue
            told += [news] if is_new else []
            entry = {"dataset": contract.dataset, "version": contract.version, "file": release_file(contract)}
            published.append({**entry, "new": is_new, "schema_id": schema_id})
        notifications = send_waiting(store, manifest) if notify else summaries(store.outbox.undelivered())
    notifications += unreachable_owners(told, manifest)
    return replace(report, notifications=notifications, errors=errors, outcome={"published": published})


def _since_last_release(manifest: Manifest, datasets: Sequence[str]) -> Iterator[Revision]:
    if not manifest.datasets:
        hint = "write one under contracts/, or run `semantic contract import`"
        raise invalid("the project has no dataset contract to publish", hint=hint)
    names = {typed: find_name(manifest.tables.name_of(typed), manifest.datasets) for typed in datasets}
    if unknown := [typed for typed, name in names.items() if name is None]:
        raise InvalidError(
            Problem(f"`{typed}` has no dataset contract", hint=did_you_mean(typed, manifest.datasets))
            for typed in unknown
        )
    releases = read_releases(manifest.root)
    for name, contract in manifest.datasets.items():
        if not names or name in names.values():
            published = releases.get(name, {})
            yield Revision(name, published[max(published)] if published else None, contract, published)


def _register(url: str | None, contract: DatasetContract) -> int | str | None:
    """It comes first and may be repeated, so that a registry that is down leaves nothing half done."""
    if url is None:
        return None
    from semantic.formats.registry import open_registry

    return open_registry(url).publish(contract)


def _record(
    store: Store, manifest: Manifest, contract: DatasetContract, news: Finding, now: datetime
) -> bool:
    """The record is what says that consumers were told. If it cannot be written, nothing is queued."""
    with store.transaction():
        if (manifest.root / release_file(contract)).exists():  # Another run came first.
            return False
        opened = Transition(Step.OPENED, news, listeners=tuple(Routing.of(manifest, store).listeners(news)))
        # Nothing would ever resolve a pager's incident.
        post(store, manifest, store.load(), [opened], now, pages=False)
        write_release(manifest.root, contract, now)
    return True
