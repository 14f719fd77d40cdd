"""The edits on a metric's path, each undone by computing the metric with the SQL from before it."""

from collections.abc import Iterator
from dataclasses import replace

from semantic_contracts.causes.suspect import Suspect, share_of
from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.differences import changes_to
from semantic_contracts.rules.base import Move
from semantic_contracts.rules.lineage.change import headline
from semantic_contracts.watch.effects import Effect, timeless, value_in
from semantic_lineage.analysis.changes import Change
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_RETYPED = 0.5


def edits(context: Context, metric: str, move: Move, results: Results) -> Iterator[Suspect]:
    """An approval says that an edit was meant. Only a passing run says that it did no harm."""
    metrics, traits = context.metrics, Kind.LINEAGE_CHANGE.traits
    before, changes = context.passed.get(metric) or context.approved.get(metric), list[Change]()
    with passed_over(EvaluationError):
        if before:
            changes = changes_to(metric, metrics.contracts[metric].group_by, before, metrics.definitions)
    for change in changes:
        assert before
        explains = share_of(move, _undone(context, metric, change, before, move, results))
        weight = _RETYPED if change.aspect == "type" else traits.weight
        yield Suspect(str(change.subject), traits.symptom, headline(change), explains, weight)


def _undone(
    context: Context, metric: str, change: Change, before: Definitions, move: Move, results: Results
) -> Effect | None:
    model, view = change.table or "", timeless(context)
    with passed_over(EvaluationError):
        if change.aspect == "definition":
            now = MetricValues(metric, context.layer, move.period, view=view)
            then = replace(now, layer=before.layer, version=before.id)
        elif change.aspect in ("expression", "rows") and model in before.models and model in context.models:
            now = MetricValues(
                metric, context.layer, move.period, view=view.overriding(model, context.models.tree(model))
            )
            then = replace(now, view=view.overriding(model, before.models.tree(model)))
        elif change.aspect == "seed" and (seed := before.inputs.seeds.get(model)) and seed.rows:
            now = MetricValues(metric, context.layer, move.period, view=view)
            rows = seed.query(context.catalog.schemas.get(model, {}), context.catalog.dialect)
            then = replace(now, view=view.overriding(model, rows))
        else:
            return None
        results.require([now, then])
        return Effect(value_in(now, results), value_in(then, results))
    return None
