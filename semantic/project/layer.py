"""The semantic layer and the exposures, with their `ref()`s resolved to the project's tables."""

import re
from typing import Any

from semantic.formats.dbt_properties import called_name
from semantic.project.layout import Layout
from semantic.project.tables import Tables
from semantic_contracts.model.graph import Exposure
from semantic_lineage.core.errors import Problem
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.resolve.validation import (
    duplicates,
    metric_problems,
    part_problems,
    saved_query_problems,
    structure_problems,
)
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine

_LEGACY_TIME_SPINE = TimeSpine(model="metricflow_time_spine", standard_granularity_column="date_day")


def build_layer(layout: Layout) -> SemanticLayer:
    documents, tables = layout.documents, layout.tables
    declared = [
        spine.model_copy(update={"model": tables.ref_name(spine.model)}) for spine in documents.time_spines
    ]
    spines = [spine for spine in declared if spine.model in tables.by_name]
    if _LEGACY_TIME_SPINE.model in layout.models and not any(spine.granularity == "day" for spine in spines):
        spines.append(_LEGACY_TIME_SPINE)
    return SemanticLayer(
        (_on_named_table(model, tables) for model in documents.semantic_models),
        documents.metrics,
        dialect=layout.models.dialect,
        time_spines=spines,
        saved_queries=documents.saved_queries,
    )


def _on_named_table(model: SemanticModel, tables: Tables) -> SemanticModel:
    package = re.findall(r"""ref\s*\(\s*['"](\w+)['"]\s*,\s*['"]""", model.model)
    name = tables.ref_name(model.model_name, *package)
    return model if name == model.model_name else model.model_copy(update={"model": f"ref('{name}')"})


def without_mistakes(layer: SemanticLayer, layout: Layout) -> SemanticLayer:
    """What is left once all that a mistake spoils is left out. The documents are told what that was."""
    documents, dialect, spines = layout.documents, layer.dialect, layer.time_spines
    documents.mistakes += [
        each for each in layer.problems() if (each.unknown_name or "").lower() not in documents.spoilt
    ] + unknown_models(layer, layout)
    unknown = {each.unknown_name: each for each in unknown_models(layer, layout)}
    models = []
    for model in layer.semantic_models.values():
        if problem := unknown.get(model.model_name) or next(structure_problems(model), None):
            parts = (*model.entities, *model.dimensions, *model.measures)
            documents.spoilt |= {part.name.lower(): problem for part in parts}
        else:
            models.append(model)
    whole = SemanticLayer(models, layer.metrics.values(), dialect=dialect, time_spines=spines)
    twice = {
        each.location: each for each in duplicates("metric", [m for m in documents.metrics if m.enabled])
    }
    ambiguous = {
        m.name.lower(): twice[m.location("name")] for m in documents.metrics if m.location("name") in twice
    }
    for name, metric in whole.metrics.items():
        if problem := ambiguous.get(name.lower()) or next(
            iter(metric_problems(whole.resolver, metric)), None
        ):
            causes = map(documents.spoilt.get, (problem.unknown_name or "").lower().split("__")[::-1])
            entry = {"name": name, "config": {"meta": metric.all_meta, "group": metric.group}}
            documents.spoil_metric(entry, next(filter(None, causes), problem))

    def sound(model: SemanticModel, key: str) -> tuple[Any, ...]:
        parts = (
            each
            for each in getattr(model, key)
            if not any(part_problems(whole.resolver.namespace, model, each))
        )
        return tuple(
            each.model_copy(update={"create_metric": False}) if key == "measures" else each for each in parts
        )

    keys = ("entities", "dimensions", "measures")
    rest = SemanticLayer(
        (model.model_copy(update={key: sound(model, key) for key in keys}) for model in models),
        (metric for name, metric in whole.metrics.items() if name not in documents.broken),
        dialect=dialect,
        time_spines=spines,
        saved_queries=(
            each for each in layer.saved_queries.values() if not saved_query_problems(whole.resolver, each)
        ),
    )
    rest.resolver.namespace.broken |= {name.lower(): each.problem for name, each in documents.broken.items()}
    return rest


def unknown_models(layer: SemanticLayer, layout: Layout) -> list[Problem]:
    known = layout.tables.by_name
    return [
        Problem(
            f"unknown model `{name}`", spec.location("model"), did_you_mean(name, known), unknown_name=name
        )
        for spec in layer.semantic_models.values()
        if (name := spec.model_name) not in known
    ]


def find_exposures(layout: Layout) -> list[Exposure]:
    exposures = []
    for spec in (spec for spec in layout.documents.exposures if spec.enabled):
        calls = [called_name(call) for call in spec.depends_on]
        metrics = {name for function, name in calls if function == "metric"}
        tables = {layout.tables.name_of(name) for function, name in calls if name and function != "metric"}
        # Any other kind of address could run as a script in the report.
        url = spec.url if spec.url and re.fullmatch(r"https?://\S{1,1000}", spec.url) else ""
        owner = str(spec.owner.get("name") or spec.owner.get("email") or "")
        exposures.append(
            Exposure(spec.name, frozenset(metrics), frozenset(tables), spec.label or spec.name, url, owner)
        )
    return exposures
