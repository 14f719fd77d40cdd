"""The columns that have no class, each with a suggestion. Sampled values never leave this module."""

from dataclasses import dataclass

from semantic.engine.session import Session
from semantic.engine.views import view_of
from semantic.project.manifest import Manifest
from semantic.state.store import load_state
from semantic_contracts.pii.suggestions import suggest_class
from semantic_contracts.rules.columns.pii import sample
from semantic_contracts.spec.fields import PiiClass
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over


@dataclass(frozen=True)
class Unclassified:
    column: str
    type: str
    is_new: bool
    suggestion: PiiClass | None
    reason: str


def scan(manifest: Manifest) -> list[Unclassified]:
    """New columns first, then those that look personal."""
    baselines, found = load_state(manifest).baselines, []
    with Session(manifest) as session:
        context = session.context(view_of(manifest))
        catalog, metrics, planner = context.catalog, context.metrics, session.planner(context.view)
        for table in sorted(metrics.watched_tables & catalog.schemas.keys()):
            for name, kind in catalog.schemas[table].items():
                column = context.column_name(table, name)
                if metrics.classes.of(column):
                    continue
                values, remark = [], "it could not be sampled"
                with passed_over(EvaluationError):
                    values, remark = planner.result(sample(context, column)), ""
                pii_class, reason = suggest_class(table, name, values) or (None, remark)
                is_new = metrics.classes.is_new(column, baselines)
                found.append(Unclassified(str(column), kind, is_new, pii_class, reason))
    return sorted(found, key=lambda entry: (not entry.is_new, entry.suggestion is None))
