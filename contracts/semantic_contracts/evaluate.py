"""Plan, measure, judge: from a context to findings. It writes nothing, and queries only through a planner."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from semantic_contracts.findings import (
    Check,
    Ending,
    Finding,
    JudgedValue,
    Kind,
    RuleKey,
    Status,
    Subject,
    digest,
    worst,
)
from semantic_contracts.measure.planner import Measurement, Planner, Progress, Results
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.catalog import AbsentError
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.graph import BrokenMetric, MetricGraph
from semantic_contracts.model.ledger import Entry
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.scans import Scans
from semantic_contracts.rules.base import LineageOutcome, Rule, Verdict
from semantic_contracts.rules.joining import joined_with_value_sets, one_finding_for_each_fact, with_effects
from semantic_contracts.rules.windows import catching_up, judge_window
from semantic_contracts.spec.metric import MetricContract
from semantic_contracts.wording import instant
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

if TYPE_CHECKING:
    from semantic_contracts.watch.watch import Watch

_NO_CONTRACT = MetricContract()
_WAREHOUSE = RuleKey(Kind.SCHEMA, str(Subject()), "", "")


@dataclass(frozen=True)
class Evaluation:
    at: datetime
    findings: Sequence[Finding] = ()
    checks: Sequence[Check] = ()
    outcomes: Mapping[RuleKey, Status] = field(default_factory=dict)
    raised_by: Mapping[str, set[RuleKey]] = field(default_factory=dict)
    """The rules behind each finding, by its id."""
    selected: tuple[str, ...] = ()
    is_whole: bool = False
    """It had every rule of the project, so one that it lacks was deleted."""
    values: Mapping[str, float | None] = field(default_factory=dict)
    judged_values: Mapping[str, tuple[JudgedValue, ...]] = field(default_factory=dict)
    """Of each metric, one for each grain. `values` has the first."""
    baselines: Baselines = field(default_factory=Baselines)
    offers: Mapping[str, Baselines] = field(default_factory=dict)
    definitions: Definitions | None = None
    lineage: Mapping[str, LineageOutcome] = field(default_factory=dict)
    """For each metric whose lineage could be compared."""
    traced: Collection[str] = ()
    """The selected metrics whose whole path is known."""
    endings: Mapping[str, Ending] = field(default_factory=dict)
    """By the id of a finding that ends, wholly or for some periods, without having been mended."""
    entries: Mapping[str, Entry] = field(default_factory=dict)
    """For each metric's ledger."""
    is_ahead: bool = False
    owners: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each metric."""
    virtual: Set[str] = frozenset()
    """The metrics that were computed from SQL in place of a built model."""
    has_every_kind: bool = False
    """It had all the rules of the selected metrics."""
    approved: Sequence[Finding] = ()
    """The changes that semantic.lock approves."""
    removals: Mapping[str, LockEntry] = field(default_factory=dict)
    """The deleted metrics whose removal semantic.lock approves."""
    broken: Mapping[str, BrokenMetric] = field(default_factory=dict)
    unknown_tables: Set[str] = frozenset()
    """Those that had records rejected, and that the project no longer has."""
    scans: Scans | None = None
    """What it leaves for the runs until the next full scan."""
    next_full_scan: datetime | None = None
    """Set where it took figures from earlier runs."""


def plan_rules(context: Context, classes: Sequence[type[Rule]], kinds: Collection[Kind] = ()) -> list[Rule]:
    planned = (rule for each in classes for rule in each.plan(context))
    return [catching_up(rule) for rule in planned if not kinds or rule.own_kind in kinds]


def first_needs(
    context: Context, rules: Sequence[Rule], waiting: Container[Rule] = ()
) -> Iterator[Measurement[Any]]:
    """All that a healthy run measures. A breach, or the suspicion of one, leads to more."""
    return _needs([rule for rule in rules if rule not in waiting], _watched(context, rules))


def evaluate_rules(
    context: Context,
    rules: Sequence[Rule],
    planner: Planner | None = None,
    progress: Progress | None = None,
    *,
    with_causes: bool = False,
    waiting: Mapping[Rule, datetime] = {},
) -> Evaluation:
    """Rules on definitions need no planner. `with_causes` totals the sources, and explains each move."""
    planner = planner or Planner(_no_rows)
    watched = _watched(context, rules) if with_causes else {}
    results = planner.measure(_needs([rule for rule in rules if rule not in waiting], watched), progress)
    judged = joined_with_value_sets(
        planner.settle([partial(_judge, rule, waiting.get(rule)) for rule in rules])
    )
    judged = one_finding_for_each_fact(judged)
    baselines = Baselines().updated(*(verdict.baselines for verdict in judged))
    entries = {rule.metric: each.entry for rule, each in zip(rules, judged, strict=True) if each.entry}
    verdicts = [(rule, verdict) for rule, verdict in zip(rules, judged, strict=True) if rule.is_listed]

    raised: dict[str, list[tuple[Rule, Finding]]] = defaultdict(list)
    for rule, verdict in verdicts:
        for finding in verdict.findings:
            raised[finding.id].append((rule, finding))
    merged = {id: _merge(same, context.metrics) for id, same in raised.items()}
    merged |= with_effects(merged, baselines.metrics)

    moved = {verdict.findings[0].id: verdict for verdict in judged if verdict.move and with_causes}
    if moved:
        from semantic_contracts.causes.ranking import explain_moves

        merged |= explain_moves(context, planner, watched, merged, moved)
    broken = {merged[id].subject for id in moved if not merged[id].is_past}
    loads = {}
    for table in (table for table in watched if broken.isdisjoint(context.metrics.reading(table))):
        with passed_over(EvaluationError):
            loads[table] = watched[table].whole.loads(results)
    faulty = [verdict.if_faulty for id, verdict in moved.items() if _has_fault(merged[id])]

    merged = {id: context.redactor.without_environment(finding) for id, finding in merged.items()}
    checks = [context.redactor.without_environment(_check(*pair, merged)) for pair in verdicts]
    worst_last = sorted(
        zip((rule for rule, _ in verdicts), checks, strict=True), key=lambda pair: -pair[1].status.rank
    )
    values = _judged_values(verdicts)
    traces = list(context.metrics.traces(context.selected))
    return Evaluation(
        at=context.now,
        findings=sorted(merged.values(), key=lambda finding: finding.order),
        checks=list(dict.fromkeys(checks)),
        outcomes={_WAREHOUSE: Status.PASS} | {rule.key: check.status for rule, check in worst_last},
        raised_by={id: {rule.key for rule, _ in same} for id, same in raised.items()},
        selected=context.selected,
        values={metric: each[0].value for metric, each in values.items()},
        judged_values=values,
        baselines=Baselines(loads=loads).updated(baselines, *faulty),
        offers={verdict.findings[0].id: verdict.offer for verdict in judged if verdict.offer},
        definitions=context.metrics.definitions,
        lineage={rule.metric: verdict.lineage for rule, verdict in verdicts if verdict.lineage},
        traced={trace.name for trace in traces if not trace.unresolved},
        endings={rule.id: verdict.ending for rule, verdict in verdicts if verdict.ending},
        entries={} if context.is_ahead else entries,
        is_ahead=context.is_ahead,
        owners=context.metrics.owners,
        virtual={each.name for each in traces if not context.catalog.recomputed.isdisjoint(each.models)},
        approved=_approved(verdicts, context.metrics),
        broken=context.broken,
    )


def unreachable(reason: str, metrics: MetricGraph, selected: tuple[str, ...], at: datetime) -> Evaluation:
    """A warehouse that cannot be opened is one fact, not an error for each rule."""
    finding = Finding(
        id=digest(*_WAREHOUSE),
        kind=Kind.SCHEMA,
        level=Status.ERROR,
        subject=_WAREHOUSE.subject,
        about=Subject(),
        message=f"nothing could be checked: {reason}",
        metrics=selected,
        owners=metrics.owners_of(selected) or metrics.default_owners,
    )
    outcomes, raised_by = {_WAREHOUSE: Status.ERROR}, {finding.id: {_WAREHOUSE}}
    return Evaluation(at, [finding], [Check.of(finding)], outcomes, raised_by, selected)


def _judged_values(verdicts: Sequence[tuple[Rule, Verdict]]) -> dict[str, tuple[JudgedValue, ...]]:
    """A breached value matters more than a kept one, and the first rule more than later ones."""
    by_grain: dict[str, dict[str | None, JudgedValue]] = defaultdict(dict)
    for rule, verdict in sorted(verdicts, key=lambda pair: not pair[1].findings):
        for each in verdict.values:
            by_grain[rule.metric].setdefault(each.grain, each)
    return {metric: tuple(each.values()) for metric, each in by_grain.items()}


def _approved(verdicts: Sequence[tuple[Rule, Verdict]], metrics: MetricGraph) -> list[Finding]:
    """One for each change and approver."""
    alike: dict[object, list[tuple[Rule, Finding]]] = defaultdict(list)
    for rule, verdict in verdicts:
        for finding in verdict.approved:
            alike[finding.id, finding.observed["approved_by"]].append((rule, finding))
    return [replace(_merge(same, metrics), hint="") for same in alike.values()]


def _has_fault(finding: Finding) -> bool:
    """A period with no value lacks its rows, whether or not it can be told why."""
    return finding.observed.get("value", 0) is None or any(each.is_fault for each in finding.evidence)


def _no_rows(*_: object) -> Any:
    raise EvaluationError("a comparison of definitions reads no rows")


def _watched(context: Context, rules: Sequence[Rule]) -> dict[str, "Watch"]:
    """The sources whose totals are taken, so that a later fault or breach has a past to be compared with."""
    judged = context.metrics.traces({rule.metric for rule in rules if rule.kind.traits.judges_value})
    tables = {table for trace in judged for table in trace.tables}
    tables |= {rule.table for rule in rules if rule.kind == Kind.DATA_FAULT}
    if not tables:
        return {}
    from semantic_contracts.watch.watch import watches

    return {name: watch for name, watch in watches(context).items() if name in tables}


def _needs(rules: Sequence[Rule], watched: Mapping[str, "Watch"]) -> Iterator[Measurement[Any]]:
    for rule in rules:
        with passed_over(EvaluationError):  # The rule raises it again when it is judged.
            yield from rule.needs()
    for watch in watched.values():
        with passed_over(EvaluationError):
            yield from watch.whole.needs.values()


def _judge(rule: Rule, waits_until: datetime | None, results: Results) -> Verdict:
    if waits_until:
        due = instant(waits_until.astimezone(rule.context.zone))
        note = f"it needs the whole table, so it waits for the full scan that is due at {due}"
        return Verdict(note=note, skipped=True, notice="waits_for_full_scan")
    try:
        return judge_window(rule, results) if rule.window else rule.judge(results)
    except EvaluationError as error:
        causes = (error.subject,) if isinstance(error, AbsentError) else ()
        return rule.breach(f"{rule.subject} could not be checked: {error}", level=Status.ERROR, causes=causes)


def _check(rule: Rule, verdict: Verdict, merged: Mapping[str, Finding]) -> Check:
    name, found = str(rule.subject), verdict.findings
    if not found:
        status = Status.SKIPPED if verdict.skipped else Status.PASS
        return Check(rule.own_kind, name, status, verdict.note, verdict.notice, rule.subject)
    # Another metric's `severity` may have raised the level of a finding that they share.
    level = worst(own.level if own.level == Status.ERROR else merged[own.id].level for own in found)
    return Check(
        rule.kind, name, level, found[0].message, None, rule.subject, tuple(each.id for each in found)
    )


def _merge(raised: list[tuple[Rule, Finding]], metrics: MetricGraph) -> Finding:
    """One fact is one finding, however many metrics share it."""
    rule, first = min(raised, key=lambda pair: (pair[1].level.rank, -len(pair[1].details)))
    same = [finding for _, finding in raised]
    levels = {
        metric: metrics.contracts.get(metric, _NO_CONTRACT).level(first.kind, first.level)
        if first.kind.traits.can_be_turned_off
        else first.level
        for metric in dict.fromkeys(metric for finding in same for metric in finding.metrics)
    }
    affected = tuple(metric for metric, level in levels.items() if level)
    in_table = first.subject if first.about and first.about.table else ""
    owners = [owner for finding in same for owner in finding.owners]
    owners += [*metrics.producers_of(in_table), *metrics.owners_of(affected)]
    level = worst((first.level, *filter(None, levels.values())))
    merged = replace(
        first,
        level=level if first.level == Status.WARN and not first.is_past else first.level,
        metrics=affected,
        exposures=metrics.exposures.below(in_table, affected),
        owners=tuple(dict.fromkeys((*(owners or metrics.default_owners), *metrics.responders_to(first)))),
        paths={metric: path for finding in same for metric, path in finding.paths.items()},
        alert=any(finding.alert for finding in same),
        substance=frozenset().union(*(finding.substance for finding in same)),
    )
    return rule.merged(merged)
