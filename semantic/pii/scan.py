"""The columns that have no class, each with a suggestion. Sampled values never leave this module."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from semantic.jobs.executor import Executor
from semantic.jobs.record import recall
from semantic.jobs.survey import describe_tables, project_metrics
from semantic.project.contents import Contents
from semantic.warehouse.connect import connect
from semantic_contracts.context import Context
from semantic_contracts.field_rules import PiiClass
from semantic_contracts.personal_data.suggestions import suggest_class
from semantic_contracts.planner import Measured
from semantic_contracts.rules.pii import sample
from semantic_lineage.problems import EvaluationError


@dataclass(frozen=True)
class Unclassified:
    column: str
    type: str
    is_new: bool
    suggestion: PiiClass | None
    reason: str


def scan(contents: Contents) -> list[Unclassified]:
    """New columns first, then those that look personal."""
    normals, found = recall(contents).normals, []
    with connect(contents.connection) as warehouse:
        catalog = describe_tables(contents, warehouse)
        metrics = project_metrics(contents, catalog.schemas)
        context = Context(metrics, (), catalog, datetime.now(UTC), contents.zone)
        measured = Measured(Executor(contents, warehouse, lambda: metrics.definitions.lineage))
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
