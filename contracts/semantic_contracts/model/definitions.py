"""Everything that decides the metrics' numbers, apart from the rows.

An approved state is a copy of these inputs, not a fingerprint. Both sides of a comparison are then
compiled and traced by the same code, so upgrading this product or sqlglot flags nothing.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.model.build_inputs import BuildInputs
from semantic_contracts.model.texts import without_values
from semantic_lineage.analysis.equivalents import to_one_form
from semantic_lineage.core.errors import EvaluationError, InvalidError
from semantic_lineage.core.models import Model, Models, Synonyms
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage
from semantic_lineage.trace.origins import origins
from semantic_lineage.trace.trace import Trace
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.query import Query

Schemas = Mapping[str, Mapping[str, str]]

_SHORTEST_SECRET = 5


def tables_under(layer: SemanticLayer, models: Models) -> list[str]:
    """Every model and source that some metric could read, parents first."""
    roots = {semantic_model.model_name for semantic_model in layer.semantic_models.values()}
    return models.upstream(sorted(roots | {spine.model for spine in layer.time_spines}))


class Definitions:
    def __init__(
        self,
        models: Models,
        layer: SemanticLayer,
        schemas: Schemas,
        inputs: BuildInputs,
        earlier: Collection[Schemas] = (),
    ) -> None:
        self.models = models
        self.layer = layer
        self.schemas = schemas
        self.inputs = inputs
        self._earlier = earlier
        """The sources as they used to be, which tells whose a missing name was."""
        self._traces: dict[tuple[str, tuple[str, ...]], Trace] = {}
        self._queries: dict[tuple[str, tuple[str, ...]], exp.Query] = {}

    @cached_property
    def lineage(self) -> Lineage:
        formerly = {
            ColumnName(table, column.lower())
            for each in self._earlier
            for table in each
            for column in each[table]
        }
        return Lineage(self.models, self.schemas, formerly)

    def with_models(self, models: Models) -> "Definitions":
        other = Definitions(models, self.layer, self.schemas, self.inputs, self._earlier)
        other._queries = self._queries
        return other

    @cached_property
    def in_one_form(self) -> "Definitions":
        """Without the differences that a linter makes, and the schema in which a function is built."""

        def rewrite(tree: exp.Query) -> None:
            to_one_form(tree)
            for call in list(tree.find_all(exp.Anonymous)) if self.inputs.functions else ():
                if isinstance(call.parent, exp.Dot) and call.name.lower() in self.inputs.functions:
                    call.parent.replace(exp.Anonymous(this=call.name, expressions=call.expressions))

        return self.with_models(
            Models(self.models.values(), self.models.dialect, self.models.synonyms, rewrite)
        )

    @cached_property
    def secrets(self) -> dict[str, str]:
        """What models read from the environment. A short value, or a table's name, is found everywhere."""
        tables = " ".join(self.schemas)
        return {
            name: value
            for name, value in self.inputs.environment.items()
            if len(value) >= _SHORTEST_SECRET and value.lower() not in tables
        }

    def without_secrets(self, text: str) -> str:
        return without_values(text, self.secrets)

    def trace(self, metric: str, group_by: tuple[str, ...] = ()) -> Trace:
        """The lineage of a metric's query by `metric_time` and `group_by`."""
        if (metric, group_by) not in self._traces:
            self._traces[metric, group_by] = self.lineage.trace(metric, self._query(metric, group_by))
        return self._traces[metric, group_by]

    def models_read_by(self, metric: str, group_by: tuple[str, ...] = ()) -> set[str]:
        """The models that the metric's own query names, not those above them."""
        return {name for _, name in self.models.tables_in(self._query(metric, group_by))}

    def increments_under(self, metric: str, group_by: tuple[str, ...]) -> dict[str, str]:
        on_path = sorted(self.inputs.increments.keys() & self.trace(metric, group_by).models)
        return {model: self.inputs.increments[model] for model in on_path}

    def is_same_for(self, metric: str, group_by: tuple[str, ...], other: "Definitions") -> bool:
        """Whether its query and all above it are the same text in both, which spares tracing `other`."""
        above = self.models.upstream(self.models_read_by(metric, group_by))
        try:
            return (
                self.models.dialect == other.models.dialect
                and (self.models.synonyms, self.inputs.functions)
                == (other.models.synonyms, other.inputs.functions)
                and all(self._makings(name) == other._makings(name) for name in above)
                and (self._query(metric, group_by) == other._query(metric, group_by))
            )
        except EvaluationError:
            return False

    def _makings(self, table: str) -> object:
        own = self.models[table] if table in self.models else list(self.schemas.get(table, {}).items())
        return own, self.inputs.of_table(table)

    def origins_of_groups(self, metric: str, group_by: tuple[str, ...]) -> frozenset[ColumnName]:
        """The columns whose values end up in the labels of a metric's groups."""
        query = compile_query(self.layer, Query((metric,), (*group_by, "metric_time")))
        labels = self.lineage.trace(metric, query.tree).root.parents()[: len(group_by)]
        return frozenset[ColumnName]().union(*map(origins, labels))

    def _query(self, metric: str, group_by: tuple[str, ...]) -> exp.Query:
        if (metric, group_by) not in self._queries:
            try:
                compiled = compile_query(self.layer, Query((metric,), ("metric_time", *group_by)))
            except InvalidError as error:
                raise EvaluationError(error.problems[0].message) from error
            self._queries[metric, group_by] = compiled.tree
        return self._queries[metric, group_by]

    @cached_property
    def layer_json(self) -> dict[str, Any]:
        return self.layer.to_json()

    @cached_property
    def text(self) -> str:
        tables = sorted(tables_under(self.layer, self.models))
        models = [self.models[name] for name in tables if name in self.models]
        return json.dumps(
            {
                "dialect": self.models.dialect,
                "models": [[model.name, model.sql, model.file, model.inputs] for model in models],
                "synonyms": asdict(self.models.synonyms),
                **self.inputs.to_json(tables),
                "layer": self.layer_json,
                "schemas": {name: dict(self.schemas[name]) for name in tables if name in self.schemas},
            }
        )

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def with_aliases(self, new_names: Mapping[str, str]) -> Self:
        """With a copy of each of these metrics under its new name. Others may still name the old one."""
        data = json.loads(self.text)
        metrics = {each["name"]: each for each in data["layer"]["metrics"]}
        metrics |= {new: metrics[old] | {"name": new} for old, new in new_names.items() if old in metrics}
        data["layer"]["metrics"] = list(metrics.values())
        return self.from_text(json.dumps(data))

    @classmethod
    def from_text(cls, text: str) -> Self:
        data = json.loads(text)
        models = (Model(name, sql, file, tuple(inputs)) for name, sql, file, inputs in data["models"])
        parsed = Models(models, data["dialect"], Synonyms(**data.get("synonyms", {})))
        stored = cls(
            parsed, SemanticLayer.from_json(data["layer"]), data["schemas"], BuildInputs.from_json(data)
        )
        stored.text = text  # So that its id stays the stored one, however a later release would write it.
        return stored
