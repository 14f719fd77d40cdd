"""Computes metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlglot import exp

from semantic.engine.binder import Binder
from semantic.engine.session import Session, known_schemas, metric_graph
from semantic.engine.views import view_of
from semantic.project.manifest import Manifest
from semantic.warehouse.adapters.server import Unconnected
from semantic_contracts.wording import json_value, listed
from semantic_lineage.core.errors import EvaluationError, LimitError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.compiler import compile_query
from semantic_metrics.spec.query import Query

_WHOLE_DAYS = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class QueryResult:
    columns: tuple[str, ...]
    """The group-by columns, then the metrics."""
    rows: list[tuple[Any, ...]]

    def to_json(self) -> dict[str, Any]:
        return {"columns": list(self.columns), "rows": [list(map(json_value, row)) for row in self.rows]}


def run_query(manifest: Manifest, query: Query) -> QueryResult:
    compiled = compile_query(manifest.layer, query)
    with Session(manifest) as session:
        view = view_of(manifest)
        binder = session.binder(view)
        try:
            rows = session.executor(view).run(compiled.tree)
        except LimitError:
            raise
        except EvaluationError as error:
            if unbuilt := _unbuilt_models(binder, compiled.tree):
                raise EvaluationError(
                    f"{listed(unbuilt)} is not built; build it, or pass --virtual"
                ) from error
            raise
    is_date = [compiled.grains.get(column) in _WHOLE_DAYS for column in compiled.columns]
    return QueryResult(
        compiled.columns,
        [
            tuple(
                cell.date() if dated and isinstance(cell, datetime) else cell
                for cell, dated in zip(row, is_date, strict=True)
            )
            for row in rows
        ],
    )


def _unbuilt_models(binder: Binder, query: exp.Query) -> list[str]:
    manifest, warehouse = binder.manifest, binder.warehouse
    read = {name for _, name in manifest.models.tables_in(query) if name in manifest.models}
    stored = {name: binder.relation(name) for name in sorted(read) if not binder.is_computed(name)}
    present = {*warehouse.describe(stored.values()), *warehouse.unreadable}
    return [name for name, relation in stored.items() if relation not in present]


def query_sql(manifest: Manifest, query: Query) -> str:
    compiled = compile_query(manifest.layer, query)

    def written(session: Session) -> str:
        return session.warehouse.sql(session.binder(view_of(manifest)).bind(compiled.tree))

    sql = ""
    if not manifest.connection.dbt_target:  # A cloud's login may open a browser, and wake a warehouse.
        with passed_over(EvaluationError), Session(manifest) as session:
            sql = written(session)
    if not sql:
        with Session(manifest) as session:
            session.warehouse = Unconnected(replace(manifest.connection, files={}))
            sql = written(session)
    return metric_graph(manifest, known_schemas(manifest, {})).definitions.without_secrets(sql)


@dataclass(frozen=True)
class MetricSummary:
    name: str
    type: str
    label: str | None
    description: str | None
    owners: tuple[str, ...]
    tags: tuple[str, ...]


def list_metrics(manifest: Manifest) -> list[MetricSummary]:
    return [
        MetricSummary(name, spec.type.value, spec.label, spec.description, manifest.owners[name], spec.tags)
        for name, spec in sorted(manifest.layer.metrics.items())
        if not spec.hidden
    ]


def list_dimensions(manifest: Manifest, metrics: Sequence[str]) -> dict[str, str]:
    groups = [metrics] if metrics else [[metric] for metric in manifest.layer.metrics]
    return dict(sorted(named for group in groups for named in manifest.layer.group_by_names(group)))
