"""An approval that travels with a pull request."""

import json
from datetime import date

from semantic_contracts.findings import digest
from semantic_contracts.model.definitions import Definitions
from semantic_metrics.spec.base import Spec


class LockEntry(Spec):
    by: str
    on: date
    logic: str
    """The metric's fingerprint, which outlasts reformatting and others' edits beside its path."""
    text: str
    """A hash of the text behind it, which outlasts an upgrade of this product or sqlglot."""

    @classmethod
    def of(
        cls, definitions: Definitions, metric: str, group_by: tuple[str, ...], by: str, on: date
    ) -> "LockEntry":
        logic = _logic(definitions, metric, group_by)
        return cls(by=by, on=on, logic=logic, text=_text_hash(definitions, metric, group_by))

    @property
    def id(self) -> str:
        return digest(self.by, str(self.on), self.logic, self.text)

    def covers(self, definitions: Definitions, metric: str, group_by: tuple[str, ...]) -> bool:
        is_same_logic = _logic(definitions, metric, group_by) == self.logic
        return is_same_logic or _text_hash(definitions, metric, group_by) == self.text


def _logic(definitions: Definitions, metric: str, group_by: tuple[str, ...]) -> str:
    fingerprint = definitions.trace(metric, group_by).fingerprint
    increments = definitions.increments_under(metric, group_by).values()
    return (digest(fingerprint, *increments) if increments else fingerprint)[:12]


def _text_hash(definitions: Definitions, metric: str, group_by: tuple[str, ...]) -> str:
    models = definitions.models
    above = sorted(models.upstream(definitions.models_read_by(metric, group_by)))
    texts = (definitions.recipes.get(name) or models[name].sql or "" for name in above if name in models)
    return digest(
        json.dumps(definitions.layer_json), *texts, *definitions.increments_under(metric, group_by).values()
    )
