"""Runs queries over models and sources in the warehouse."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from semantic.project.binding import bind
from semantic.project.contents import Contents
from semantic.warehouse.base import Warehouse
from semantic_contracts.catalog import AbsentError
from semantic_contracts.planner import Rows
from semantic_lineage.lineage import Lineage
from semantic_lineage.problems import EvaluationError


@dataclass(frozen=True)
class Executor:
    contents: Contents
    warehouse: Warehouse
    lineage: Callable[[], Lineage]
    """Called only after a failure, since a healthy query needs no lineage."""

    def bound(self, query: exp.Query) -> exp.Query:
        return bind(query, self.contents, self.warehouse, self.contents.executable)

    def __call__(self, query: exp.Query) -> Rows:
        bound = self.bound(query)
        try:
            return self.warehouse.run(bound)
        except EvaluationError:
            # A column that was dropped or retyped must not break the queries that do not read it.
            lineage = self.lineage()
            trace = lineage.trace("query", query)

            def model_tree(model: str) -> exp.Query:
                is_masked = model in self.contents.exact_sql
                return self.contents.executable(model) if is_masked else lineage.pruned(model, trace)

            pruned = bind(query, self.contents, self.warehouse, model_tree)
            if pruned == bound:
                raise
            if trace.missing:
                raise AbsentError(min(trace.missing)) from None
            return self.warehouse.run(pruned)
