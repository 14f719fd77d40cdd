"""What a rename costs each metric, and the lines of SQL that would mend it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlglot import exp

from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import clip, json_value, number
from semantic_lineage.analysis.comparisons import Comparison
from semantic_lineage.core.errors import EvaluationError, Location
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.semantic_models import Dimension, Measure

_MOST_ESTIMATES = 20


class Estimate(NamedTuple):
    metric: str
    period: Periods | None
    value: Any
    without_rename: Any

    def __str__(self) -> str:
        when = f" {self.period.phrase()}" if self.period else ""
        now, otherwise = (
            "empty" if value is None else number(value) for value in (self.value, self.without_rename)
        )
        return f"{self.metric} would be {otherwise}{when}, not {now}"


def estimates(
    context: Context,
    results: Results,
    column: ColumnName,
    renamed: Mapping[str, str],
    metrics: Iterable[str],
) -> Iterator[Estimate]:
    """Each metric that the rename moved: as it is, and with the new values read as the old."""
    layer = context.layer
    undone = context.view.overriding(column.table, undoing(context, column, renamed))
    actual = [
        MetricValues(name, layer, _judged_period(context, name)) for name in list(metrics)[:_MOST_ESTIMATES]
    ]
    pairs = [(need, replace(need, view=undone)) for need in actual]
    results.require(need for pair in pairs for need in pair)
    for pair in pairs:
        with passed_over(EvaluationError):
            value, otherwise = (
                next((json_value(point.value) for point in results[need]), None) for need in pair
            )
            if not isinstance(value, str) and str(value)[:10] != str(otherwise)[:10]:
                yield Estimate(pair[0].name, pair[0].periods, value, otherwise)


def _judged_period(context: Context, metric: str) -> Periods | None:
    contract, layer = context.metrics.contracts[metric], context.layer
    for rule in contract.value_rules:
        return context.periods(rule.grain, settle=rule.settle) if rule.grain else None
    return context.periods(Grain(layer.time_grain(metric))) if layer.needs_time(metric) else None


def undoing(context: Context, column: ColumnName, renamed: Mapping[str, str]) -> exp.Select:
    stored, columns = context.catalog.column(column), context.catalog.columns(column.table)
    restored = exp.case()
    for old, new in renamed.items():
        as_before: exp.Expr = exp.Literal.string(old)
        if context.catalog.family(column) in ("integer", "boolean"):
            as_before = exp.cast(as_before, columns[stored.name], dialect=context.catalog.dialect)
        restored = restored.when(exp.cast(stored, "text").eq(exp.Literal.string(new)), as_before)
    selected = (
        restored.else_(stored) if name == stored.name else exp.column(name, quoted=True) for name in columns
    )
    return read(column.table).select(
        *(each.as_(name, quoted=True) for each, name in zip(selected, columns, strict=True))
    )


def lines_to_edit(metrics: MetricGraph, makers: Sequence[tuple[str, Comparison]]) -> dict[Location, str]:
    """Where each comparison is written, with that line's SQL."""
    lines = {}
    for metric, comparison in makers:
        sql = comparison.written.sql(metrics.definitions.models.dialect, comments=False)
        if comparison.model:
            place = metrics.line_in(comparison.model, sql)
            written = metrics.model_texts.get(comparison.model, "").split("\n")[place.line - 1]
            lines[place] = clip(written.strip(" \t,") or sql)
        elif found := _in_definition(metrics, metric, comparison):
            lines[found[0]] = clip(" ".join(found[1].split()))
    return dict(sorted(lines.items()))


def _in_definition(metrics: MetricGraph, metric: str, comparison: Comparison) -> tuple[Location, str] | None:
    """The filter or expression, of this metric or of one of its inputs, that holds the same literals."""
    layer = metrics.definitions.layer
    literals, whole = (
        [literal.name for literal in comparison.written.find_all(exp.Literal)],
        layer.describe(metric),
    )
    specs = [layer.metrics[metric], *(spec for name, spec in layer.metrics.items() if name in whole)]
    texts = [(spec.location("filter"), text) for spec in specs for text in spec.filter]
    for model in layer.semantic_models.values():
        parts: list[Measure | Dimension] = [*model.measures, *model.dimensions]
        texts += [(part.location("expr"), part.expr) for part in parts if part.expr and part.name in whole]
    fallback = (layer.metrics[metric].location(), comparison.written.sql(layer.dialect))
    place, text = next(
        (entry for entry in texts if all(literal in entry[1] for literal in literals)), fallback
    )
    return (place, text) if place else None
