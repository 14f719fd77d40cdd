"""Plan, measure, judge: from a context to findings."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from semantic_contracts.findings import Check, Detail, Finding, Kind, Status, digest, worst
from semantic_contracts.measure.planner import Each, Execute, Measured, Measurement, Progress, in_batches
from semantic_contracts.measure.profiles import Profile, plan_profiles
from semantic_contracts.model.catalog import AbsentError
from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.rules.base import Rule, RuleKey, Verdict
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import EvaluationError

_MOST_NAMED = 4
_NO_CONTRACT = MetricContract()
_WAREHOUSE = RuleKey(Kind.SCHEMA.value, "warehouse", "", "")


@dataclass(frozen=True)
class Evaluation:
    findings: Sequence[Finding]
    checks: Sequence[Check]
    outcomes: Mapping[RuleKey, Status]
    raised_by: Mapping[str, set[RuleKey]]
    """The rules behind each finding, by its id."""
    values: Mapping[str, float | None] = field(default_factory=dict)
    normals: Mapping[str, Any] = field(default_factory=dict)
    profiles: Mapping[str, Any] = field(default_factory=dict)
    """Normals too: of the tables under which no metric is broken."""
    acceptable: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By finding: the normals that accepting it would set."""


def plan_rules(context: Context, classes: Sequence[type[Rule]], kinds: Collection[Kind] = ()) -> list[Rule]:
    planned = (rule for each in classes for rule in each.plan(context))
    return [rule for rule in planned if not kinds or rule.own_kind in kinds]


def planned_queries(rules: Sequence[Rule]) -> list[tuple[str, exp.Query]]:
    """What a check sends first, each after what it reads. A breach leads to more, for examples and causes."""
    batches = in_batches(_needs(rules, _profiles(rules)))
    return [(batch[0].label, query) for batch in batches for query in batch[0].queries(batch)]


def evaluate(
    rules: Sequence[Rule],
    execute: Execute,
    progress: Progress | None = None,
    *,
    explain: bool = False,
    each: Each = map,
) -> Evaluation:
    """With `explain` it also profiles the sources, and looks for the causes of broken metrics."""
    measured = Measured(execute, each)
    profiles = _profiles(rules) if explain else {}
    measured.take(_needs(rules, profiles), progress)
    verdicts = _with_drift_joined([(rule, _judge(rule, measured)) for rule in rules])

    alike: dict[str, list[Finding]] = defaultdict(list)
    raised_by: dict[str, set[RuleKey]] = defaultdict(set)
    for rule, verdict in verdicts:
        for finding in verdict.findings:
            alike[finding.id].append(finding)
            raised_by[finding.id].add(rule.key)
    merged = {id: _merge(same, rules[0].context.metrics) for id, same in alike.items()}

    moves = {verdict.findings[0].id: verdict.move for _, verdict in verdicts if verdict.move and explain}
    if moves:
        from semantic_contracts.causes.ranking import Investigation

        investigation = Investigation(rules[0].context, profiles, measured, list(merged.values()))
        merged |= {id: investigation.explained(merged[id], move) for id, move in moves.items()}
    broken = {merged[id].subject for id in moves}
    healthy = (p for p in profiles.values() if broken.isdisjoint(p.context.metrics.reading(p.table)))

    checks = [_check(rule, verdict, merged) for rule, verdict in verdicts]
    worst_last = sorted(zip(rules, checks, strict=True), key=lambda pair: -pair[1].status.rank)
    # A breached value matters more than a kept one, and the first rule more than later ones.
    valued = sorted((pair for pair in verdicts if pair[1].values), key=lambda pair: not pair[1].findings)
    return Evaluation(
        findings=sorted(merged.values(), key=lambda finding: finding.order),
        checks=list(dict.fromkeys(checks)),
        outcomes={_WAREHOUSE: Status.PASS} | {rule.key: check.status for rule, check in worst_last},
        raised_by=raised_by,
        values={rule.metric: verdict.values[0] for rule, verdict in reversed(valued)},
        normals={name: normal for _, verdict in verdicts for name, normal in verdict.normals.items()},
        profiles={profile.key: profile.taken(measured) for profile in healthy},
        acceptable={
            verdict.findings[0].id: verdict.acceptable for _, verdict in verdicts if verdict.acceptable
        },
    )


def unreachable(reason: str, metrics: MetricGraph, selected: tuple[str, ...]) -> Evaluation:
    """A warehouse that cannot be opened is one fact, not an error for each rule."""
    finding = Finding(
        id=digest(*_WAREHOUSE),
        kind=Kind.SCHEMA,
        level=Status.ERROR,
        subject=_WAREHOUSE.subject,
        message=f"nothing could be checked: {reason}",
        metrics=selected,
        owners=metrics.owners_of(selected) or metrics.default_owners,
    )
    check = Check(finding.kind, finding.subject, finding.level, finding.message)
    return Evaluation([finding], [check], {_WAREHOUSE: Status.ERROR}, {finding.id: {_WAREHOUSE}})


def _profiles(rules: Sequence[Rule]) -> dict[str, Profile]:
    judged = [rule.metric for rule in rules if rule.kind in Kind.of_values()]
    return plan_profiles(rules[0].context, judged) if judged else {}


def _needs(rules: Sequence[Rule], profiles: Mapping[str, Profile]) -> Iterator[Measurement[Any]]:
    for rule in rules:
        with suppress(EvaluationError):  # The rule raises it again when it is judged.
            yield from rule.needs()
    for profile in profiles.values():
        for needs in profile.needs.values():
            yield from needs.values()


def _judge(rule: Rule, measured: Measured) -> Verdict:
    try:
        return rule.judge(measured)
    except EvaluationError as error:
        causes = (error.subject,) if isinstance(error, AbsentError) else ()
        return rule.breach(f"{rule.subject} could not be checked: {error}", level=Status.ERROR, causes=causes)


def _with_drift_joined(verdicts: list[tuple[Rule, Verdict]]) -> list[tuple[Rule, Verdict]]:
    """A column that breaks its value set and drifts is one fact, so the drift joins the set's finding."""
    strays = {
        finding.subject: finding
        for _, verdict in verdicts
        for finding in verdict.findings
        if finding.kind == Kind.VALUE_SET and finding.level != Status.ERROR
    }

    def joined(finding: Finding) -> Finding:
        host = strays.get(finding.subject) if finding.kind == Kind.SEMANTIC_DRIFT else None
        if host is None:
            return finding
        hint = "If it is here to stay, make that SQL match it too and add it to the set."
        return replace(
            host,
            observed={**host.observed, **finding.observed},
            details=(
                *host.details,
                *(() if finding.observed.get("renamed") else [Detail("drift", finding.seen)]),
                *finding.details,
            ),
            hint=hint if finding.observed.get("renamed") else host.hint,
        )

    return [
        (rule, replace(verdict, findings=tuple(map(joined, verdict.findings)))) for rule, verdict in verdicts
    ]


def _check(rule: Rule, verdict: Verdict, merged: Mapping[str, Finding]) -> Check:
    if not verdict.findings:
        return Check(
            rule.own_kind, str(rule.subject), Status.SKIPPED if verdict.skipped else Status.PASS, verdict.note
        )
    # Another metric's `severity` may have raised the level of a finding that they share.
    levels = (own.level if own.level == Status.ERROR else merged[own.id].level for own in verdict.findings)
    return Check(rule.kind, str(rule.subject), worst(levels), verdict.findings[0].message)


def _merge(same: list[Finding], metrics: MetricGraph) -> Finding:
    """One fact is one finding, however many metrics share it."""
    first = min(same, key=lambda finding: (finding.level.rank, -len(finding.details)))
    named = dict.fromkeys(metric for finding in same for metric in finding.metrics)
    # A change that turns a kind off does not get to hide itself that way.
    levels = {
        metric: first.level
        if first.kind == Kind.CONTRACT_CHANGE
        else metrics.contracts.get(metric, _NO_CONTRACT).level(first.kind, first.level)
        for metric in named
    }
    affected = tuple(metric for metric, level in levels.items() if level)
    producers = () if first.subject in named else metrics.producers_of(first.subject)
    owners = (
        *(owner for finding in same for owner in finding.owners),
        *producers,
        *metrics.owners_of(affected),
    )
    return replace(
        first,
        level=worst((first.level, *filter(None, levels.values())))
        if first.level == Status.WARN
        else first.level,
        metrics=affected,
        exposures=metrics.exposures.below("" if first.subject in named else first.subject, affected),
        owners=tuple(dict.fromkeys(owners)) or metrics.default_owners,
        paths={metric: path for finding in same for metric, path in finding.paths.items()},
        hint=first.hint.replace(" METRIC ", f" {_selectors(first.subject, affected, metrics)} "),
        alert=any(finding.alert for finding in same),
        substance=frozenset().union(*(finding.substance for finding in same)),
    )


def _selectors(subject: str, affected: Sequence[str], metrics: MetricGraph) -> str:
    """For a command to copy: the metrics, or the table through which many are affected."""
    if len(affected) <= _MOST_NAMED:
        return " ".join(affected) or "METRIC"
    return subject if subject in metrics.definitions.models else subject.rpartition(".")[0] or "METRIC"
