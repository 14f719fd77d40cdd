"""The semantic layer and the exposures, with their `ref()`s resolved to the project's tables."""

from semantic.formats.dbt_properties import called_name
from semantic.project.layout import Layout
from semantic.project.tables import Tables
from semantic_contracts.model.graph import Exposure
from semantic_lineage.core.errors import Problem
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.layer import SemanticLayer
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
        (_on_latest_version(model, tables) for model in documents.semantic_models),
        documents.metrics,
        dialect=layout.models.dialect,
        time_spines=spines,
        saved_queries=documents.saved_queries,
    )


def _on_latest_version(model: SemanticModel, tables: Tables) -> SemanticModel:
    latest = tables.latest_versions.get(model.model_name)
    return model.model_copy(update={"model": f"ref('{latest}')"}) if latest else model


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
        exposures.append(Exposure(spec.name, frozenset(metrics), frozenset(tables)))
    return exposures
