"""Lineage as OpenLineage run events: one for each model and metric, with the column-lineage facet."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from semantic.commands.lineage import LineageResult
from semantic.project.manifest import Manifest
from semantic.warehouse.dataset_names import dataset_name
from semantic_lineage.core.names import ColumnName
from semantic_lineage.resolve.nodes import DIRECT_KINDS, Edge, EdgeKind, Node, boundary_inputs

PRODUCER = "urn:metric-contracts"
_EVENT_SCHEMA = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"
Json = dict[str, Any]


def lineage_events(result: LineageResult, namespace: str, now: datetime) -> Iterator[Json]:
    lineage, models = result.lineage, result.lineage.models
    on_paths = {model for trace in result.metrics.values() for model in trace.models}
    for model in models.upstream(sorted({column.table for column in result.columns} | on_paths)):
        if model in models:
            relation = lineage.relation(model)
            fields = {name.shown: boundary_inputs(node) for name, node in relation.fields}
            yield _event(model, models.inputs(model), fields, boundary_inputs(relation.rows), namespace, now)
    for name, trace in result.metrics.items():
        edges = boundary_inputs(trace.root)
        inputs = sorted({node.place.table for node, _ in edges if node.place})
        value = [
            Edge(node, EdgeKind.AGGREGATION if kind in DIRECT_KINDS else kind)
            for node, kind in _value_inputs(trace.root)
        ]
        rows = [edge for edge in edges if edge.kind not in DIRECT_KINDS]
        yield _event(f"metric.{name}", inputs, {name: value}, rows, namespace, now)


def with_warehouse_names(part: Any, manifest: Manifest) -> Any:
    """An event, with each table named as its warehouse has it. A job or a metric keeps our namespace."""
    if isinstance(part, list):
        return [with_warehouse_names(each, manifest) for each in part]
    if not isinstance(part, dict):
        return part
    renamed = {
        key: value if key == "job" else with_warehouse_names(value, manifest) for key, value in part.items()
    }
    is_table = isinstance(part.get("namespace"), str) and part["name"] in manifest.table_names
    if is_table and (dataset := dataset_name(manifest.tables.relation(part["name"]), manifest.connection)):
        renamed["namespace"], renamed["name"] = dataset
    return renamed


def event(job: str, namespace: str, now: datetime, inputs: list[Json], outputs: list[Json]) -> Json:
    return {
        "eventType": "COMPLETE",
        "eventTime": now.isoformat(),
        "producer": PRODUCER,
        "schemaURL": _EVENT_SCHEMA,
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": namespace, "name": job},
        "inputs": inputs,
        "outputs": outputs,
    }


def facet(name: str, version: str, **content: Any) -> Json:
    schema = f"https://openlineage.io/spec/facets/{version}/{name}.json#/$defs/{name}"
    return {"_producer": PRODUCER, "_schemaURL": schema, **content}


def _value_inputs(root: Node) -> list[Edge]:
    """A metric's query selects its groups, then the metric. Its last input is its rows."""
    return boundary_inputs(Node(inputs=[root.inputs[-2]]))


def _event(
    name: str,
    inputs: Iterable[str],
    fields: Mapping[str, list[Edge]],
    rows: list[Edge],
    namespace: str,
    now: datetime,
) -> Json:
    column_lineage = facet(
        "ColumnLineageDatasetFacet",
        "1-2-0",
        fields={field: {"inputFields": _input_fields(edges, namespace)} for field, edges in fields.items()},
        dataset=_input_fields(rows, namespace),
    )
    output = {"namespace": namespace, "name": name, "facets": {"columnLineage": column_lineage}}
    return event(
        name, namespace, now, [{"namespace": namespace, "name": table} for table in inputs], [output]
    )


def _input_fields(edges: Iterable[Edge], namespace: str) -> list[Json]:
    kinds: dict[ColumnName, set[EdgeKind]] = {}
    for node, kind in edges:
        if node.column:
            kinds.setdefault(node.column, set()).add(EdgeKind.FILTER if kind is EdgeKind.ROWS else kind)
    return [
        {
            "namespace": namespace,
            "name": column.table,
            "field": column.column,
            "transformations": [
                {"type": "DIRECT" if kind in DIRECT_KINDS else "INDIRECT", "subtype": kind.upper()}
                for kind in sorted(kinds[column])
            ],
        }
        for column in sorted(kinds)
    ]
