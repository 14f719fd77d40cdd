"""Whom a change to a dataset concerns, and what they may be shown of it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.spec.fields import PiiClass
from semantic_contracts.versions.changes import SchemaChange
from semantic_contracts.versions.pairing import Pair
from semantic_contracts.versions.revision import Revision
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName


@dataclass(frozen=True, eq=False)
class RevisionContext(Context):
    revisions: Sequence[Revision] = ()
    registry_answers: Mapping[str, Sequence[str] | EvaluationError] = field(default_factory=dict)
    """By dataset: a schema registry's objections, or why it could not be asked."""


@dataclass(frozen=True)
class Audience:
    context: Context
    revision: Revision

    def subject(self, path: str) -> ColumnName | str:
        if not path:
            return self.revision.dataset
        case = self.context.models.case
        is_stored = path in self.context.catalog.schemas.get(self.revision.dataset, ())
        return ColumnName(self.revision.dataset, case.stored(path).shown if is_stored else path.lower())

    def readers(self, pair: Pair | None) -> tuple[str, ...]:
        """The metrics that read a field, or else the table, before the change or after it."""
        names = [self._column(pair.path), self._column(pair.new_path)] if pair else [self.revision.dataset]
        sides = self.context.metrics, self.context.base
        return _distinct(metric for side in sides for name in names for metric in side.reading(name))

    def still_reading(self, path: str) -> tuple[str, ...]:
        metrics = self.context.metrics
        readers = metrics.reading(self._column(path))
        if self._column(path).column == path:
            return readers
        return tuple(metric for metric in readers if _names_member(metrics, metric, path.rpartition(".")[2]))

    def consumers(self, metrics: Sequence[str]) -> tuple[str, ...]:
        sides = self.context.metrics, self.context.base
        return _distinct(
            [*self.revision.teams, *(owner for side in sides for owner in side.owners_of(metrics))]
        )

    def producers(self, pair: Pair | None) -> tuple[str, ...]:
        fields = filter(None, (pair.old, pair.new)) if pair else ()
        owners = [*(each.owner for each in self.revision.contracts), *(each.owner for each in fields)]
        return _distinct(owner for names in owners for owner in names)

    def may_see_values(self, change: SchemaChange) -> bool:
        if not change.field:
            return False
        classes = {each.pii_classification for each in (change.field.old, change.field.new) if each}
        column = self._column(change.field.new_path)
        return classes <= {None, PiiClass.NONE} and self.context.redactor.allows(
            [column._replace(column=column.column.lower())], change.gained + change.lost
        )

    def phrase(self, change: SchemaChange) -> str:
        has_values = change.gained or change.lost
        return change.with_values() if has_values and self.may_see_values(change) else change.text

    def sentence(self, change: SchemaChange) -> str:
        return f"{change.path or 'the table'} {self.phrase(change)}"

    def _column(self, path: str) -> ColumnName:
        """Lineage knows columns, not their members."""
        is_column = any(each.name == path for contract in self.revision.contracts for each in contract.fields)
        return ColumnName(self.revision.dataset, path if is_column else path.partition(".")[0])


def _names_member(metrics: MetricGraph, metric: str, member: str) -> bool:
    definitions = metrics.definitions
    models = {*metrics.trace(metric).models} & {*definitions.models}
    texts = [
        *(definitions.models[model].sql for model in models),
        *(repr(each) for each in definitions.layer.semantic_models.values() if each.model_name in models),
    ]
    access = re.compile(rf"[.:'\"]{re.escape(member)}\b", re.IGNORECASE)
    return any(access.search(text or "") for text in texts)


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
