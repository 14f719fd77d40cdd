"""Puts a drift into words."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from semantic_contracts.findings import MAX_VALUES, Detail, Evidence, Finding, Symptom, digest
from semantic_contracts.measure.planner import Results
from semantic_contracts.measure.value_counts import NULL, ValueCounts
from semantic_contracts.model.baselines import Label, ValueBaseline
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.rules.base import Rule
from semantic_contracts.rules.drift.remedy import estimates, lines_to_edit
from semantic_contracts.rules.drift.shifts import Shift
from semantic_contracts.watch.marks import percent
from semantic_contracts.wording import counted, listed, quoted
from semantic_lineage.analysis.comparisons import Comparison
from semantic_lineage.core.names import ColumnName, did_you_mean

_VIEWS = {"all": "all rows", "new": "new rows", "latest": "the latest rows"}
_MOST_LINES = 5


@dataclass(frozen=True)
class Drift:
    column: ColumnName
    makers: Mapping[str, list[tuple[str, Comparison]]]
    counts: ValueCounts
    baseline: ValueBaseline | None
    shift: Shift | None
    unmatched: list[str]
    """The marks of comparisons that no row meets."""
    is_personal: bool

    @property
    def renamed(self) -> dict[str, str]:
        pairs = self.shift.renamed.items() if self.shift and not self.is_personal else ()
        return {json.loads(old): json.loads(new) for old, new in pairs}

    @property
    def hurt(self) -> list[tuple[str, Comparison]]:
        """The comparisons that lost their rows. If none did, all of them may be missing a new value."""
        renamed = self.shift.renamed if self.shift else {}
        lost = set(self.shift.collapsed if self.shift else ()) - renamed.keys()
        before, now = self.baseline.matches if self.baseline else self.counts.matches, self.counts.matches

        def is_hurt(mark: str) -> bool:
            """One such as `<> 'cancelled'` treats a new name as it did the old one."""
            met, meets = before.get(mark, set()), now.get(mark, set())
            return bool(lost & met) or any((old in met) != (new in meets) for old, new in renamed.items())

        marks = [mark for mark in self.makers if mark in self.unmatched or is_hurt(mark)]
        return [maker for mark in marks or self.makers for maker in self.makers[mark]]

    def name(self, value: Label) -> str:
        return "a value" if self.is_personal else quoted(json.loads(value))


def drift_finding(rule: Rule, drift: Drift, results: Results) -> Finding:
    context, shift, renamed = rule.context, drift.shift, drift.renamed
    observed: dict[str, Any] = {"renamed": renamed} if renamed else {}
    renames = [f"{quoted(old)} was renamed to {quoted(new)}" for old, new in renamed.items()]
    details, seen = [Detail("likely", text) for text in renames], "; ".join(_seen(drift))
    evidence = [Evidence(str(drift.column), Symptom.VALUE_CHANGE, text) for text in renames]
    if shift and not drift.is_personal:
        observed["collapsed"] = [json.loads(value) for value in shift.collapsed][:MAX_VALUES]
        observed["new"] = [json.loads(value) for value in shift.arrived][:MAX_VALUES]
        evidence += (
            [Evidence(str(drift.column), Symptom.SHARE, seen)] if shift.collapsed or shift.arrived else []
        )

    # Undoing a move into a value that existed before would also undo that value's own rows.
    if renamed and shift and not (drift.baseline and any(map(drift.baseline.knows, shift.renamed.values()))):
        costs = list(
            estimates(
                context, results, drift.column, renamed, dict.fromkeys(metric for metric, _ in drift.hurt)
            )
        )
        observed["estimates"] = {
            cost.metric: {"value": cost.value, "without_rename": cost.without_rename}
            | ({"period": at.iso(at.last), "grain": at.grain.value} if (at := cost.period) else {})
            for cost in costs
        }
        details += [Detail("cost", str(cost)) for cost in costs[:_MOST_LINES]]
    lines = lines_to_edit(context.metrics, drift.hurt)
    details += [
        Detail("edit", str(place) if drift.is_personal else f"{place}  {sql}") for place, sql in lines.items()
    ][:_MOST_LINES]
    if incremental := _incremental_models(context.metrics, drift):
        rebuild = f"{listed(incremental)} with `--full-refresh`, or the rows already built stay as they are"
        details.append(Detail("rebuild", rebuild))

    mend = (
        "Make that SQL match the new value too" if renamed else "Ask the table's producer, or mend that SQL"
    )
    named = [*shift.collapsed, *shift.arrived, *shift.renamed, *shift.renamed.values()] if shift else []
    return rule.finding(
        f"{drift.column} {_headline(drift)}",
        seen=seen,
        evidence=tuple(evidence),
        observed=observed,
        details=tuple(details),
        location=next(iter(lines), None),
        hint=f"{mend}. If this is the new normal, run {rule.accept_command}.",
        substance=frozenset(digest(json.loads(value) or "") for value in named) or frozenset(drift.unmatched),
    )


def _incremental_models(metrics: MetricGraph, drift: Drift) -> list[str]:
    """Those in or below which a comparison is made. One above it keeps the values as they came."""
    hurt = dict.fromkeys(metric for metric, _ in drift.hurt)
    on_paths = {model for trace in metrics.traces(hurt) for model in trace.models}
    making = {comparison.model for _, comparison in drift.hurt}
    models = metrics.definitions.models
    incremental = sorted(on_paths & metrics.definitions.inputs.increments.keys())
    return [model for model in incremental if not making.isdisjoint(models.upstream([model]))]


def _headline(drift: Drift) -> str:
    shift = drift.shift
    if drift.renamed:
        return "now has " + listed(
            f"{quoted(new)} where it had {quoted(old)}" for old, new in drift.renamed.items()
        )
    if shift and (lost := shift.collapsed or list(shift.renamed)):
        fate = "lost most of" if any(shift.view.counts[value] for value in lost) else "lost"
        return f"{fate} {listed(map(drift.name, lost))}, which a metric relies on"
    if shift:
        return (
            f"has a new value, {listed(map(drift.name, shift.arrived))}, beside those that a metric relies on"
        )
    return (
        "has no row that "
        + ("a metric's filter" if drift.is_personal else f"`{_test(drift, drift.unmatched[0])}`")
        + " matches"
    )


def _seen(drift: Drift) -> Iterator[str]:
    if shift := drift.shift:
        view = shift.view
        for value in dict.fromkeys(
            (*shift.renamed, *shift.collapsed, *shift.renamed.values(), *shift.arrived)
        ):
            shares = f"{percent(view.expected_share(value))} to {percent(view.share(value))}"
            yield f"{drift.name(value)} went from {shares} of {_VIEWS[view.name]}"
    elif not drift.is_personal:
        values = [json.loads(value) for value, _ in drift.counts.rows.most_common() if value != NULL]
        wanted = drift.makers[drift.unmatched[0]][0][1].written.find_all(exp.Literal)
        near = next(filter(None, (did_you_mean(literal.name, values) for literal in wanted)), None)
        yield f"it holds {listed(map(quoted, values), most=8) or 'only NULL'}" + (
            f" ({near})" if near else ""
        )
    else:
        yield f"none of its {counted(drift.counts.rows.total(), 'row')} does"


def _test(drift: Drift, mark: str) -> str:
    written = drift.makers[mark][0][1].written.copy()
    for column in written.find_all(exp.Column):
        column.set("table", None)
    return written.sql(comments=False)
