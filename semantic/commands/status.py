"""Where things stand, from the state alone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from semantic.engine.commit import summaries
from semantic.engine.selection import metrics_matching, select_broken, select_metrics, selector_words
from semantic.engine.session import best_known_graph
from semantic.project.manifest import Manifest
from semantic.results.report import MetricResult, Report, findings_by_metric
from semantic.state.store import open_store
from semantic_contracts.findings import Status, worst
from semantic_contracts.model.state import CheckedMetric
from semantic_contracts.wording import instant, span


def last_run(manifest: Manifest) -> Report | None:
    """The last report, with the messages that are undelivered and the reviews that are outstanding now."""
    with open_store(manifest) as store:
        report = store.last_run()
        if report is None:
            return None
        awaiting = store.load().awaiting_review
        metrics = {
            name: replace(result, needs_review=name in awaiting) for name, result in report.metrics.items()
        }
        return replace(report, metrics=metrics, notifications=summaries(store.outbox.undelivered()))


def standing(
    manifest: Manifest, select: Sequence[str], max_age: timedelta | None, now: datetime
) -> Report | None:
    """All that is open for these metrics, whichever run raised it. Its errors say which are unchecked."""
    selected = _selected(manifest, select)
    with open_store(manifest) as store:
        report, state = store.last_run(), store.load()
    if report is None:
        return None
    findings = [
        replace(known.finding, metrics=known.metrics or known.finding.metrics)
        for known in state.open_findings.values()
        if not (known.is_accepted or set(selected).isdisjoint(known.metrics or known.finding.metrics))
    ]
    findings.sort(key=lambda finding: finding.order)
    affected, metrics, errors = findings_by_metric(findings), {}, []
    for name in selected:
        checked = state.checked.get(name) or CheckedMetric()
        result = MetricResult.of(affected[name], checked.value, manifest.owners[name], checked.at)
        doubt = _doubt(checked.at and checked.at.astimezone(manifest.zone), max_age, now)
        errors += [f"{name} {doubt}"] if doubt else []
        status = worst([result.status, Status.ERROR]) if doubt else result.status
        metrics[name] = replace(result, status=status, needs_review=name in state.awaiting_review)
    for name, broken in select_broken(select, manifest).items():
        errors.append(f"{name} cannot be checked: {broken.problem}")
        metrics[name] = MetricResult(Status.ERROR, None, False, False, broken.owners)
    return Report(report.run, metrics, findings, (), errors=errors, contacts=manifest.contacts)


def _doubt(checked_at: datetime | None, max_age: timedelta | None, now: datetime) -> str:
    if checked_at is None:
        return "has never been checked in full"
    if max_age is not None and now - checked_at > max_age:
        return f"was last checked {span(now - checked_at)} ago, at {instant(checked_at)}"
    return ""


def _selected(manifest: Manifest, select: Sequence[str]) -> Sequence[str]:
    """A metric that is named needs no warehouse, which only a table's lineage does."""
    named = [metrics_matching(word, manifest, None) for word in selector_words(select)]
    if named and all(named):
        return [metric for metric in manifest.contracts if any(metric in each for each in named)]
    return select_metrics(select, manifest, best_known_graph(manifest))
