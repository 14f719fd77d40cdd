"""An approval that travels with a pull request."""

import json
from datetime import date

from pydantic import model_validator

from semantic_contracts.findings import digest
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.differences import functions_called, seeds_read
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.spec.serialize import document_of
from semantic_lineage.analysis.changes import Change
from semantic_lineage.core.models import Models
from semantic_metrics.spec.base import Spec, SpecError


class LockEntry(Spec):
    by: str
    on: date
    logic: str = ""
    """The metric's fingerprint, which outlasts reformatting and others' edits beside its path."""
    text: str = ""
    """A hash of the text behind it, which outlasts an upgrade of this product or sqlglot."""
    inputs: str = ""
    """A hash of the seeds, hooks and functions on its path. Format 1 has none, and approves none."""
    contract: str = ""
    """A hash of its contract and its owners."""
    removed: bool = False

    @model_validator(mode="after")
    def _approves_something(self) -> "LockEntry":
        if not (self.removed or (self.logic and self.text)):
            raise SpecError("an approval needs `logic` and `text`")
        return self

    @classmethod
    def of(cls, metrics: MetricGraph, metric: str, by: str, on: date) -> "LockEntry":
        definitions, group_by = metrics.definitions, metrics.contracts[metric].group_by
        return cls(
            by=by,
            on=on,
            logic=_logic(definitions.in_one_form, metric, group_by),
            text=_text_hash(definitions, metric, group_by, as_written=True),
            inputs=_inputs_hash(definitions, metric, group_by),
            contract=_contract_hash(metrics, metric),
        )

    @property
    def id(self) -> str:
        return digest(
            self.by, str(self.on), self.logic, self.text, *filter(None, (self.inputs, self.contract))
        )

    def covers(self, definitions: Definitions, metric: str, group_by: tuple[str, ...]) -> bool:
        if self.removed or self.inputs not in ("", _inputs_hash(definitions, metric, group_by)):
            return False
        if self.inputs:
            definitions, as_written = definitions.in_one_form, True
        else:  # It is judged as format 1 saw the project.
            as_written, models = False, definitions.models
            if models.synonyms.aliases or models.synonyms.relations:
                definitions = definitions.with_models(Models(models.values(), models.dialect))
        is_same_logic = _logic(definitions, metric, group_by) == self.logic
        return is_same_logic or _text_hash(definitions, metric, group_by, as_written=as_written) == self.text

    def can_approve(self, change: Change) -> bool:
        return bool(self.inputs) or change.aspect not in ("seed", "setting", "function", "text")

    def covers_contract(self, metrics: MetricGraph, metric: str) -> bool:
        return self.contract == _contract_hash(metrics, metric)


def _logic(definitions: Definitions, metric: str, group_by: tuple[str, ...]) -> str:
    trace = definitions.trace(metric, group_by)
    untraced = (name for name in sorted(trace.models) if definitions.models[name].sql is None)
    others = [
        *definitions.increments_under(metric, group_by).values(),
        *(json.dumps(definitions.inputs.templates.get(name), sort_keys=True) for name in untraced),
    ]
    return (digest(trace.fingerprint, *others) if others else trace.fingerprint)[:12]


def _text_hash(definitions: Definitions, metric: str, group_by: tuple[str, ...], *, as_written: bool) -> str:
    """`as_written`, it is the same whether or not dbt has compiled the models."""
    models, inputs = definitions.models, definitions.inputs

    def text(name: str) -> str:
        if as_written and name in inputs.templates:
            return json.dumps(inputs.templates[name], sort_keys=True)
        return inputs.recipes.get(name) or models[name].sql or ""

    above = sorted(models.upstream(definitions.models_read_by(metric, group_by)))
    return digest(
        json.dumps(definitions.layer_json),
        *(text(name) for name in above if name in models),
        *definitions.increments_under(metric, group_by).values(),
    )


def _inputs_hash(definitions: Definitions, metric: str, group_by: tuple[str, ...]) -> str:
    trace, inputs = definitions.trace(metric, group_by), definitions.inputs
    tables = sorted(inputs.settings.keys() & (trace.models | trace.tables))
    functions = sorted({name for _, _, name in functions_called(trace, definitions)})
    return digest(
        *(json.dumps(inputs.settings[table], sort_keys=True) for table in tables),
        *(inputs.functions[name] for name in functions),
        *(inputs.seeds[table].digest_of(read) for table, read in seeds_read(trace, definitions).items()),
    )


def _contract_hash(metrics: MetricGraph, metric: str) -> str:
    rules = {key: value for key, value in document_of(metrics.contracts[metric]).items() if key != "metric"}
    return digest(json.dumps(rules, sort_keys=True), *sorted(metrics.owners[metric]))
