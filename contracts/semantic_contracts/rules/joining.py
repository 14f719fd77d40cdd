"""One fact is one finding: what the watch or the ledger shows joins a rule that reports the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from semantic_contracts.findings import Detail, Finding, Kind, Status, Symptom, is_within
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.ledger import MetricRecord
from semantic_contracts.rules.base import Verdict
from semantic_contracts.wording import change_phrase, listed

_MOST_METRICS_TOLD = 3
_UNASKED = (Kind.DATA_FAULT, Kind.RESTATEMENT)
# For what a rule on a table reports: the symptoms that are the same fact.
_SAME_FAULT = {
    Symptom.VALUE_CHANGE: (Symptom.VALUE_CHANGE, Symptom.REMAPPED, Symptom.LOST_MATCHES, Symptom.PLACEHOLDER),
    Symptom.NULLS: (Symptom.NULLS,),
    Symptom.DUPLICATES: (Symptom.DUPLICATES, Symptom.FAN_OUT, Symptom.VOLUME, Symptom.REMAPPED),
    Symptom.FAN_OUT: (Symptom.FAN_OUT, Symptom.VOLUME, Symptom.REMAPPED),
    Symptom.LOST_MATCHES: (Symptom.LOST_MATCHES, Symptom.PLACEHOLDER, Symptom.OTHER, Symptom.REMAPPED),
    Symptom.VOLUME: (Symptom.VOLUME, Symptom.MISSING_ROWS, Symptom.DUPLICATES),
    Symptom.STALE_SOURCE: (Symptom.MISSING_ROWS, Symptom.STALE_BUILD),
    Symptom.OTHER: (Symptom.OTHER, Symptom.VALUE_CHANGE, Symptom.UNIT, Symptom.SIGN, Symptom.PLACEHOLDER),
}


def joined_with_value_sets(verdicts: list[Verdict]) -> list[Verdict]:
    """A column that breaks its value set and drifts is one fact, so the drift joins the set's finding."""
    every = (finding for verdict in verdicts for finding in verdict.findings)
    strays = {
        each.subject: each for each in every if each.kind == Kind.VALUE_SET and each.level != Status.ERROR
    }

    def joined(finding: Finding) -> Finding:
        host = strays.get(finding.subject) if finding.kind == Kind.SEMANTIC_DRIFT else None
        if host is None:
            return finding
        is_rename = finding.shows(Symptom.VALUE_CHANGE)
        hint = "If it is here to stay, make that SQL match it too and add it to the set."
        return replace(
            host,
            observed={**host.observed, **finding.observed},
            evidence=finding.evidence,
            details=(
                *host.details,
                *(() if is_rename else [Detail("drift", finding.seen)]),
                *finding.details,
            ),
            hint=hint if is_rename else host.hint,
        )

    return [replace(verdict, findings=tuple(map(joined, verdict.findings))) for verdict in verdicts]


def one_finding_for_each_fact(verdicts: Sequence[Verdict]) -> list[Verdict]:
    joined = list(verdicts)
    every = [(place, finding) for place, verdict in enumerate(verdicts) for finding in verdict.findings]
    others = [(place, finding) for place, finding in every if finding.kind not in _UNASKED]
    # A day's repeated keys are also repeats in the whole table, whose rule comes after the table's own.
    others += [(place, each) for place, each in every if _is_fault(each, Symptom.DUPLICATES)]
    faults = [finding for _, finding in every if finding.kind == Kind.DATA_FAULT and finding.evidence]
    for place, own in ((place, finding) for place, finding in every if finding.kind in _UNASKED):
        verdict, own = verdicts[place], _put_down_to(own, faults)
        joined[place] = replace(verdict, findings=(own,))
        if taker := next((finding for _, finding in others if _is_same_fact(finding, own)), None):
            for other, finding in others if own.level != Status.ERROR else ():
                if finding.id == taker.id:
                    joined[other] = _taking(joined[other], taker.id, own, verdict)
            # It is skipped, and has not passed, so that an open finding of its own is not called resolved.
            note = f"{own.message}; see the {taker.kind} finding on {taker.subject}"
            joined[place] = replace(verdict, findings=(), offer=Baselines(), note=note, skipped=True)
    return joined


def with_effects(findings: Mapping[str, Finding], records: Mapping[str, MetricRecord]) -> dict[str, Finding]:
    """The edits among them, each with what it does to its metrics' past."""
    return {id: _with_effect(finding, records) for id, finding in findings.items() if finding.is_edit}


def _with_effect(finding: Finding, records: Mapping[str, MetricRecord]) -> Finding:
    moved = {name: records[name].moved for name in finding.metrics if name in records and records[name].moved}
    details = []
    for name, months in list(moved.items())[:_MOST_METRICS_TOLD]:
        phrases = (f"{month} went {change_phrase(*months[month])}" for month in reversed(list(months)))
        details.append(Detail("effect", f"{name}: {listed(phrases, most=2)}"))
    return replace(finding, details=(*finding.details, *details))


def _put_down_to(finding: Finding, faults: Sequence[Finding]) -> Finding:
    """A fault in a table as a whole says better than its totals why the past moved."""
    if finding.kind != Kind.RESTATEMENT:
        return finding
    blamed = next(iter(finding.causes), "")
    for fault in (each for each in faults if finding.subject in each.metrics and each.about):
        assert fault.about
        is_of_all_days = fault.observed.get("period") is None
        if is_of_all_days and (not blamed or is_within(blamed, fault.about.table)):
            evidence = replace(fault.evidence[0], is_finding=True)
            details = (Detail("cause", evidence.text),)
            return replace(finding, causes=(fault.subject,), evidence=(evidence,), details=details)
    return finding


def _is_fault(finding: Finding, symptom: Symptom) -> bool:
    return finding.kind == Kind.DATA_FAULT and finding.shows(symptom)


def _is_same_fact(finding: Finding, own: Finding) -> bool:
    if finding.kind == Kind.DATA_FAULT:
        return _is_fault(own, Symptom.FAN_OUT) and is_within(own.subject, finding.subject)
    is_unchecked = finding.level == Status.ERROR or finding.kind == Kind.SCHEMA
    if own.level == Status.ERROR or is_unchecked:
        return own.level == Status.ERROR and is_unchecked and set(own.metrics) <= set(finding.metrics)
    if own.kind == Kind.RESTATEMENT:
        if own.subject not in finding.metrics or finding.kind == Kind.FRESHNESS:
            return False
        if finding.kind == Kind.ANOMALY:
            return "restated_by" in finding.observed
        if not own.evidence:  # The totals of a personal column do not show which values it holds.
            return finding.kind == Kind.SEMANTIC_DRIFT
    elif own.is_past and finding.kind == Kind.FRESHNESS:
        return False
    traits, reason = finding.kind.traits, own.evidence[0]
    is_alike = bool(traits.weight) and reason.symptom in _SAME_FAULT.get(traits.symptom, ())
    # The rows of a value that has ceased to occur are missing, and its column has drifted.
    is_alike = is_alike or (
        finding.kind == Kind.SEMANTIC_DRIFT and finding.subject == own.observed.get("segment")
    )
    return is_alike and not finding.is_edit and is_within(finding.subject, reason.subject)


def _taking(verdict: Verdict, id: str, own: Finding, own_verdict: Verdict) -> Verdict:
    take = _with_restatement if own.kind == Kind.RESTATEMENT else _with_fault
    findings = tuple(take(each, own) if each.id == id else each for each in verdict.findings)
    return replace(
        verdict, findings=findings, offer=verdict.offer and verdict.offer.updated(own_verdict.offer)
    )


def _with_restatement(finding: Finding, restated: Finding) -> Finding:
    is_told = sum(detail.label == "restated" for detail in finding.details) < _MOST_METRICS_TOLD
    detail = Detail("restated", restated.message.replace(" was restated:", ":", 1))
    months = {**finding.observed.get("restated", {}), restated.subject: restated.observed["months"]}
    return replace(
        finding,
        details=(*finding.details, *[detail] * is_told),
        observed={**finding.observed, "restated": months},
        substance=finding.substance | {f"restated {restated.subject}"},
    )


def _with_fault(finding: Finding, fault: Finding) -> Finding:
    """It gains the metrics that the fault moves, since those without a contract are no sounder."""
    is_said = any(detail.label == "cost" for detail in finding.details)
    return replace(
        finding,
        metrics=tuple(dict.fromkeys((*finding.metrics, *fault.metrics))),
        paths={**fault.paths, **finding.paths},
        evidence=(*finding.evidence, *fault.evidence),
        observed={**finding.observed, "fault": fault.observed},
        details=finding.details
        if is_said
        else (*finding.details, Detail("fault", fault.message), *fault.details),
        since=min(filter(None, (finding.since, fault.since)), default=None),
    )
