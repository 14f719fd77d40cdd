"""Everything that decides the metrics' numbers, apart from the rows.

An approved state is a copy of these inputs, not a fingerprint. Both sides of a comparison are then
compiled and traced by the same code, so upgrading this product or sqlglot flags nothing.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Self

from sqlglot import exp

from semantic_lineage.core.errors import EvaluationError, InvalidError
from semantic_lineage.core.models import Model, Models
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage
from semantic_lineage.trace.origins import origins
from semantic_lineage.trace.trace import Trace
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.query import Query

Schemas = Mapping[str, Mapping[str, str]]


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
        recipes: Mapping[str, str],
        increments: Mapping[str, str],
        earlier: Collection[Schemas] = (),
    ) -> None:
        self.models = models
        self.layer = layer
        self.schemas = schemas
        self.recipes = recipes
        """For models whose SQL dbt varies from build to build: a hash of all that it is made of."""
        self.increments = increments
        """For incremental models: how later builds choose and merge rows, which their SQL here leaves out."""
        self._aligned: dict[str, Definitions] = {}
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

    def aligned_with(self, later: "Definitions") -> "Definitions":
        """These definitions, with the later SQL for each model that has the same recipe in both."""
        if later.id not in self._aligned:
            same = {
                name: later.models[name]
                for name, recipe in self.recipes.items()
                if later.recipes.get(name) == recipe
            }
            models = Models({**self.models, **same}.values(), self.models.dialect)
            self._aligned[later.id] = (
                Definitions(models, self.layer, self.schemas, {}, self.increments) if same else self
            )
        return self._aligned[later.id]

    def trace(self, metric: str, group_by: tuple[str, ...] = ()) -> Trace:
        """The lineage of a metric's query by `metric_time` and `group_by`."""
        if (metric, group_by) not in self._traces:
            self._traces[metric, group_by] = self.lineage.trace(metric, self._query(metric, group_by))
        return self._traces[metric, group_by]

    def models_read_by(self, metric: str, group_by: tuple[str, ...] = ()) -> set[str]:
        """The models that the metric's own query names, not those above them."""
        return {name for _, name in self.models.tables_in(self._query(metric, group_by))}

    def increments_under(self, metric: str, group_by: tuple[str, ...]) -> dict[str, str]:
        on_path = sorted(self.increments.keys() & self.trace(metric, group_by).models)
        return {model: self.increments[model] for model in on_path}

    def is_same_for(self, metric: str, group_by: tuple[str, ...], other: "Definitions") -> bool:
        """Whether its query and all above it are the same text in both, which spares tracing `other`."""
        above = self.models.upstream(self.models_read_by(metric, group_by))
        try:
            return (
                self.models.dialect == other.models.dialect
                and all(self._makings(name) == other._makings(name) for name in above)
                and (self._query(metric, group_by) == other._query(metric, group_by))
            )
        except EvaluationError:
            return False

    def _makings(self, table: str) -> object:
        if table in self.models:
            return self.models[table], self.increments.get(table)
        return list(self.schemas.get(table, {}).items())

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
                "recipes": {
                    model.name: self.recipes[model.name] for model in models if model.name in self.recipes
                },
                "increments": {name: self.increments[name] for name in tables if name in self.increments},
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
        layer, increments = SemanticLayer.from_json(data["layer"]), data.get("increments", {})
        stored = cls(Models(models, data["dialect"]), layer, data["schemas"], data["recipes"], increments)
        stored.text = text  # So that its id stays the stored one, however a later release would write it.
        return stored
