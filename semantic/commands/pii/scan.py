"""The columns that have no class, each with a suggestion. Sampled values never leave this module."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from semantic.engine.commit import recall
from semantic.engine.executor import Executor
from semantic.engine.session import describe_tables, metric_graph
from semantic.project.manifest import Manifest
from semantic.warehouse.connect import connect
from semantic_contracts.measure.planner import Measured
from semantic_contracts.model.context import Context
from semantic_contracts.pii.suggestions import suggest_class
from semantic_contracts.rules.columns.pii import sample
from semantic_contracts.spec.fields import PiiClass
from semantic_lineage.core.errors import EvaluationError


@dataclass(frozen=True)
class Unclassified:
    column: str
    type: str
    is_new: bool
    suggestion: PiiClass | None
    reason: str


def scan(manifest: Manifest) -> list[Unclassified]:
    """New columns first, then those that look personal."""
    normals, found = recall(manifest).normals, []
    with connect(manifest.connection) as warehouse:
        catalog = describe_tables(manifest, warehouse)
        metrics = metric_graph(manifest, catalog.schemas)
        context = Context(metrics, (), catalog, datetime.now(UTC), manifest.zone)
        measured = Measured(Executor(manifest, warehouse, lambda: metrics.definitions.lineage))
        for table in sorted(metrics.watched_tables & catalog.schemas.keys()):
            for name, kind in catalog.schemas[table].items():
                column = context.column_name(table, name)
                if metrics.classes.of(column):
                    continue
                values, remark = [], "it could not be sampled"
                with suppress(EvaluationError):
                    values, remark = [value for (value,) in measured[sample(context, column)]], ""
                pii_class, reason = suggest_class(table, name, values) or (None, remark)
                found.append(
                    Unclassified(
                        str(column), kind, metrics.classes.is_new(column, normals), pii_class, reason
                    )
                )
    return sorted(found, key=lambda entry: (not entry.is_new, entry.suggestion is None))
