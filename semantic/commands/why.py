"""Why a metric was what it was on a day or in a month."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any

from semantic.engine.session import Session
from semantic.engine.views import view_of
from semantic.project.manifest import Manifest
from semantic.results.report import document
from semantic.state.store import open_store
from semantic_contracts.causes.inputs import moved_inputs, value_and_expected
from semantic_contracts.causes.ranking import Search
from semantic_contracts.causes.segments import find_segments
from semantic_contracts.findings import Evidence, Symptom
from semantic_contracts.json_codec import to_json
from semantic_contracts.measure.aggregates import MetricValues, finite
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.ledger import Revision
from semantic_contracts.rules.base import Move
from semantic_contracts.time.periods import Period
from semantic_contracts.watch.watch import watches
from semantic_contracts.wording import change_phrase
from semantic_lineage.core.errors import invalid, unknown
from semantic_lineage.core.names import did_you_mean, find_name
from semantic_metrics.spec.grains import Grain, coarsest

_MOST_SEGMENTS = 3
_MOST_REVISIONS = 5
_GUIDING_DAYS = 28


@dataclass(frozen=True)
class Explanation:
    metric: str
    period: str
    when: str
    """The period in words."""
    value: float | None
    expected: float | None
    evidence: Sequence[Evidence]

    def to_json(self) -> dict[str, Any]:
        return document(**{key: value for key, value in to_json(self).items() if key != "when"})


def why(manifest: Manifest, typed: str, period: date | str | None, now: datetime) -> Explanation:
    if not (metric := find_name(typed, manifest.contracts)):
        raise unknown("metric", typed, did_you_mean(typed, manifest.contracts))
    with open_store(manifest) as store:
        state, revisions = store.load(), store.ledger.revisions(metric)
        days = store.ledger.days(metric)
    with Session(manifest) as session:
        context = session.context(view_of(manifest, now))
        context = replace(
            context,
            selected=(metric,),
            approved=state.approved,
            passed=state.passed,
            baselines=state.baselines,
        )
        context.require_computable(metric)
        asked = _period(context, metric, period)
        # What is open says nothing of a period before it began.
        every = (known.finding for known in state.open_findings.values())
        findings = [each for each in every if (each.since or "") <= asked.next.iso]
        versions = days.get(asked.iso, ()) if asked.grain == Grain.DAY else ()
        is_broken = any(metric in each.metrics and each.subject != metric for each in findings)
        recorded = _before_a_rewrite(asked.start.date(), days) if versions[1:] and is_broken else None
        explain = partial(_explained, Search(context, watches(context), findings), metric, asked, recorded)
        [found] = session.planner(context.view).settle([explain])
    return replace(found, evidence=[*found.evidence, *_revised(metric, asked, revisions, versions)])


def _before_a_rewrite(day: date, days: Mapping[str, Sequence[tuple[str, Any]]]) -> float | None:
    """A revised day's earlier value, if most days before it changed with it and so are no guide."""
    *_, (_, was), (when, _) = days[day.isoformat()]
    earlier = (days.get(str(day - timedelta(days=back + 1)), ()) for back in range(_GUIDING_DAYS))
    changed = sum(versions[-1][0] == when for versions in earlier if versions[1:])
    return finite(was) if changed > _GUIDING_DAYS / 2 else None


def _period(context: Context, metric: str, written: date | str | None) -> Period:
    finest, text = coarsest(Grain(context.layer.time_grain(metric)), Grain.DAY), str(written).strip()
    if written is None:
        return context.last_period(finest)
    is_month = bool(re.fullmatch(r"\d{4}-\d\d", text))
    try:
        day = date.fromisoformat(f"{text}-01" if is_month else text)
    except ValueError:
        raise invalid(
            f"`{text}` is no day or month", hint="write it like `2026-03-31` or `2026-03`"
        ) from None
    grain = coarsest(finest, Grain.MONTH) if is_month else finest
    period = Period.holding(datetime.combine(day, time(12), context.zone), grain, context.zone)
    if period > context.last_period(grain):
        raise invalid(f"the {grain} `{text}` has not ended, so it cannot be compared with earlier ones")
    return period


def _explained(
    search: Search, metric: str, period: Period, recorded: float | None, results: Results
) -> Explanation:
    context = search.context
    value, expected = value_and_expected(MetricValues(metric, context.layer, period.alone), results)
    expected = expected if recorded is None else recorded
    suspects = search.ranked(metric, Move(period.alone, value, expected), results)
    segments = [
        each.evidence for each in find_segments(context, metric, period.alone, results)[:_MOST_SEGMENTS]
    ]
    # A count of rows says less than the segment that those rows are in.
    evidence = [each.evidence for each in suspects if each.symptom != Symptom.VOLUME]
    evidence += [*moved_inputs(context, metric, period.alone, results), *segments]
    evidence += [each.evidence for each in suspects if each.symptom == Symptom.VOLUME]
    return Explanation(metric, period.iso, period.phrase, value, expected, evidence)


def _revised(
    metric: str, period: Period, revisions: Sequence[Revision], versions: Sequence[tuple[str, Any]]
) -> Iterator[Evidence]:
    if period.grain == Grain.DAY:
        if versions[1:]:
            (_, was), (last, now) = versions[0], versions[-1]
            text = f"the recorded value went {change_phrase(was, now)}, last on {last}"
            yield Evidence(metric, Symptom.OTHER, text)
        revisions = [each for each in revisions if versions[1:] and str(each.at.date()) > versions[0][0]]
    for each in [each for each in revisions if each.month == period.start.date().replace(day=1)][
        -_MOST_REVISIONS:
    ]:
        symptom = Symptom.SQL_CHANGE if each.is_edit else Symptom.OTHER
        yield Evidence(metric, symptom, f"on {each.at:%Y-%m-%d}, {each.phrase}")
