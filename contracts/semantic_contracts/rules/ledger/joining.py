"""One fact is one finding: what the ledger shows joins a finding that reports the same."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from semantic_contracts.findings import Detail, Finding, Kind, Status, Symptom, is_within
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.ledger import MetricRecord
from semantic_contracts.rules.base import Verdict

_MOST_METRICS_TOLD = 3
# For what a rule on a table reports: the reasons for a restatement that are the same fact.
_SAME_FAULT = {
    Symptom.VALUE_CHANGE: (Symptom.VALUE_CHANGE, Symptom.REMAPPED, Symptom.NULLS),
    Symptom.NULLS: (Symptom.NULLS,),
    Symptom.DUPLICATES: (Symptom.VOLUME, Symptom.REMAPPED),
    Symptom.FAN_OUT: (Symptom.VOLUME, Symptom.REMAPPED),
    Symptom.LOST_MATCHES: (Symptom.OTHER, Symptom.REMAPPED),
    Symptom.VOLUME: (Symptom.VOLUME, Symptom.MISSING_ROWS),
    Symptom.STALE_SOURCE: (Symptom.MISSING_ROWS,),
    Symptom.OTHER: (Symptom.OTHER, Symptom.VALUE_CHANGE),
}


def joined_with_the_ledger(verdicts: Sequence[Verdict]) -> list[Verdict]:
    joined = list(verdicts)
    others = [
        (place, finding)
        for place, verdict in enumerate(verdicts)
        for finding in verdict.findings
        if finding.kind != Kind.RESTATEMENT
    ]
    for place, verdict in enumerate(verdicts):
        for own in (finding for finding in verdict.findings if finding.kind == Kind.RESTATEMENT):
            if taker := next((finding for _, finding in others if _is_same_fact(finding, own)), None):
                for other, finding in others if own.level != Status.ERROR else ():
                    if finding.id == taker.id:
                        joined[other] = _taking(joined[other], taker.id, own, verdict)
                # It is skipped, and has not passed, so that an open restatement is not called resolved.
                note = f"{own.message}; see the {taker.kind} finding on {taker.subject}"
                joined[place] = replace(verdict, findings=(), offer=Baselines(), note=note, skipped=True)
    return joined


def with_effects(findings: Mapping[str, Finding], records: Mapping[str, MetricRecord]) -> dict[str, Finding]:
    """The edits among them, each with what it does to its metrics' past."""
    return {
        id: replace(finding, details=(*finding.details, *_effects(finding.metrics, records)))
        for id, finding in findings.items()
        if finding.is_edit
    }


def _effects(metrics: Iterable[str], records: Mapping[str, MetricRecord]) -> list[Detail]:
    moved = [metric for metric in metrics if metric in records and records[metric].effect]
    return [Detail("effect", f"{name}: {records[name].effect}") for name in moved[:_MOST_METRICS_TOLD]]


def _is_same_fact(finding: Finding, own: Finding) -> bool:
    if own.subject not in finding.metrics:
        return False
    is_unchecked = finding.level == Status.ERROR or finding.kind == Kind.SCHEMA
    if own.level == Status.ERROR or is_unchecked:
        return own.level == Status.ERROR and is_unchecked
    if finding.kind == Kind.ANOMALY:
        return "restated_by" in finding.observed
    if not own.evidence:  # The totals of a personal column do not show which values it holds.
        return finding.kind == Kind.SEMANTIC_DRIFT
    traits, reason = finding.kind.traits, own.evidence[0]
    is_alike = bool(traits.weight) and reason.symptom in _SAME_FAULT.get(traits.symptom, ())
    return is_alike and is_within(finding.subject, reason.subject)


def _taking(verdict: Verdict, id: str, restated: Finding, own: Verdict) -> Verdict:
    def taken(finding: Finding) -> Finding:
        is_told = sum(detail.label == "restated" for detail in finding.details) < _MOST_METRICS_TOLD
        detail = Detail("restated", restated.message.replace(" was restated:", ":", 1))
        months = {**finding.observed.get("restated", {}), restated.subject: restated.observed["months"]}
        return replace(
            finding,
            details=(*finding.details, *[detail] * is_told),
            observed={**finding.observed, "restated": months},
            substance=finding.substance | {f"restated {restated.subject}"},
        )

    findings = tuple(taken(each) if each.id == id else each for each in verdict.findings)
    return replace(verdict, findings=findings, offer=verdict.offer and verdict.offer.updated(own.offer))
