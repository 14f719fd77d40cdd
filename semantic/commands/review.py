"""What people do with earlier runs: approve the changes that they reported, and accept or mute findings."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches

from semantic.engine.selection import metrics_matching, select_metrics, selector_words
from semantic.engine.session import best_known_graph, metric_graph
from semantic.project.lock_file import add_to_lock
from semantic.project.manifest import Manifest
from semantic.results.incidents import incidents
from semantic.state.actions import Action
from semantic.state.store import Acceptance, open_store
from semantic_contracts.findings import Ending, Finding, Outcome, digest
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.state import Approval, Mute, RunState, mute_key
from semantic_contracts.wording import instant, listed
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem, invalid
from semantic_lineage.core.names import find_name


class OutdatedError(InvalidError):
    """A later run has changed what somebody looked at."""


def changes_version(state: RunState, metrics: Iterable[str]) -> str:
    return digest(*(f"{name} {state.review_of(name).reported}" for name in sorted(metrics)))


def finding_version(finding: Finding) -> str:
    return digest(finding.message, *finding.periods, json.dumps(finding.observed, sort_keys=True))


def _require_version(seen: str | None, version: str) -> None:
    if seen is not None and seen != version:
        raise OutdatedError(Problem("this has changed since you opened it, so nothing was done"))


def approve(
    manifest: Manifest,
    select: Sequence[str],
    by: str,
    *,
    lock: bool,
    removed: bool = False,
    seen: str | None = None,
) -> list[Approval]:
    if not select or not by.strip():
        needed = "the name of who gives it, after --by" if select else "the metrics that it covers"
        raise invalid(f"an approval needs {needed}")
    words, now = selector_words(select), datetime.now(UTC)
    if lock:
        return _lock(manifest, best_known_graph(manifest), words, by, now, removed)
    # Only a table's name needs lineage, and so the warehouse.
    has_tables = any(not metrics_matching(word, manifest, None) for word in words)
    metrics = best_known_graph(manifest) if has_tables else metric_graph(manifest, {})
    with open_store(manifest) as store, store.transaction():
        state = store.load()
        gone = [
            name for name in state.checked if name not in manifest.contracts and name not in manifest.broken
        ]
        # Only by name: a pattern that is meant for an edit must not wave a removal through.
        named = {word: name for word in words if (name := find_name(word, gone))}
        others = [word for word in words if word not in named]
        selected = select_metrics(others, manifest, metrics) if others else ()
        _require_version(seen, changes_version(state, [*selected, *named.values()]))
        state = state.approving(selected, by, now).approving_removal(set(named.values()), by, now)
        store.save(state)
    return list(state.new_approvals)


def _lock(
    manifest: Manifest, metrics: MetricGraph, words: Sequence[str], by: str, now: datetime, removed: bool
) -> list[Approval]:
    """Approves the files as they are. It needs no state, which a pull request's author may not have."""
    if broken := [manifest.broken[word].problem for word in words if word in manifest.broken]:
        raise InvalidError(broken)
    if removed and (kept := [word for word in words if find_name(word, manifest.contracts)]):
        raise invalid(f"{listed(kept)} is still in the project")
    gone = [word for word in words if removed or _names_a_removed_metric(word, manifest)]
    others = [word for word in words if word not in gone]
    selected = select_metrics(others, manifest, metrics) if others else ()
    entries = {name: LockEntry(by=by, on=now.date(), removed=True) for name in gone}
    for metric in selected:
        for model, reason in metrics.trace(metric).unresolved.items():
            has_no_text = model in manifest.models and model not in manifest.inputs.templates
            if model in manifest.inputs.outdated or (has_no_text and manifest.models[model].sql is None):
                raise EvaluationError(f"{metric} cannot be approved: {reason}")
        entries[metric] = LockEntry.of(metrics, metric, by, now.date())
    add_to_lock(manifest.root, entries, [*manifest.contracts, *manifest.broken])
    return [
        Approval.of_removal(name, by, now) if name in gone else Approval(name, by, now, ())
        for name in entries
    ]


def _names_a_removed_metric(word: str, manifest: Manifest) -> bool:
    """Nothing here remembers one, so it is any name that is neither in the project nor nearly so."""
    names = [name.lower() for name in (*manifest.contracts, *manifest.table_names)]
    return word.isidentifier() and not get_close_matches(word.lower(), names, cutoff=0.8)


def accept(
    manifest: Manifest, ids: Sequence[str], by: str, reason: str, seen: Sequence[str] | None = None
) -> list[Finding]:
    """All of them or none. `seen` has the version of each that somebody looked at."""
    if not (by.strip() and reason.strip()):
        raise invalid("an acceptance needs the name of who gives it, and a reason")
    with open_store(manifest) as store, store.transaction():
        before = state = store.load()
        findings = [_find_open(state, id) for id in ids]
        _require_version(None if seen is None else " ".join(seen), " ".join(map(finding_version, findings)))
        for finding in findings:
            if (id := finding.id) not in before.offers:
                problem = f"{id}, a `{finding.kind}` finding, has nothing that is still to be accepted"
                hint = "approve an edit with `semantic approve`; for any other finding, edit its contract"
                raise invalid(problem, hint=hint)
            # The data is taken as the last run reported it, not as it is now.
            ending = Ending(Outcome.ACCEPTED, f"{by} accepted this as real ({reason}): {finding.message}")
            still_open = {**state.open_findings, id: replace(state.open_findings[id], ending=ending)}
            state = replace(state.learning(before.offers[id]), open_findings=still_open)
            store.add_acceptance(Acceptance(id, finding.subject, by, reason, datetime.now(UTC)))
        store.save(state)
    return findings


def acceptable_with(manifest: Manifest, id: str) -> list[str]:
    """The findings of its incident that can be accepted, itself first. With none, itself alone."""
    with open_store(manifest) as store:
        state = store.load()
    _find_open(state, id)
    for incident in incidents([known.finding for known in state.open_findings.values()]):
        if id in (ids := [finding.id for finding in incident.findings]):
            return sorted((each for each in ids if each in state.offers), key=lambda each: each != id) or [id]
    return [id]


def mute(manifest: Manifest, id: str, until: datetime, reason: str, by: str, owner: str = "") -> Finding:
    until = until.astimezone(manifest.zone)
    with open_store(manifest) as store, store.transaction():
        state = store.load()
        finding = _find_open(state, id)
        store.save(replace(state, mutes={**state.mutes, mute_key(id, owner): Mute(until, reason)}))
        text = f"{by or 'Somebody'} muted {finding.subject}{owner and f' for {owner}'} until {instant(until)}"
        text += reason and f": {reason}"
        store.actions.add(Action(datetime.now(UTC), by, "muted", id, owner, text, finding.metrics))
    return replace(finding, muted_until=until)


def _find_open(state: RunState, id: str) -> Finding:
    findings = {id: known.finding for id, known in state.open_findings.items()}
    if id not in findings:
        hint = listed(f"{id} ({found.kind} of {found.subject})" for id, found in findings.items())
        raise invalid(f"no open finding has the id `{id}`", hint=hint and f"these are open: {hint}")
    return findings[id]
