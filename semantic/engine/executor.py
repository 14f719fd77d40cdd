"""Runs queries over models and sources in the warehouse."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock, get_ident
from typing import Any

from sqlglot import exp

from semantic.engine.binder import Binder
from semantic.warehouse.base import Warehouse
from semantic_contracts.measure.planner import Rows
from semantic_contracts.model.catalog import AbsentError
from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import EvaluationError, LimitError
from semantic_lineage.core.logs import LOGGER, safe_message
from semantic_lineage.trace.lineage import Lineage


@dataclass(frozen=True)
class Executor:
    binder: Callable[[DataView | None], Binder]
    """For a view, by default the run's own."""
    lineage: Callable[[], Lineage]
    """Called only after a failure, since a healthy query needs no lineage."""
    _turn: Lock = field(default_factory=Lock)
    _workers: set[int] = field(default_factory=set)

    def run(self, query: exp.Query, view: DataView | None = None) -> Rows:
        binder = self.binder(view)
        manifest, bound = binder.manifest, binder.bind(query)
        try:
            return self._run(binder.warehouse, bound)
        except LimitError:
            raise
        except EvaluationError as error:
            # A column that was dropped or retyped must not break the queries that do not read it.
            lineage = self.lineage()
            trace = lineage.trace("query", query)

            def model_tree(model: str) -> exp.Query:
                is_masked = model in manifest.exact_sql
                return manifest.executable(model) if is_masked else lineage.pruned(model, trace)

            pruned = binder.bind(query, model_tree)
            if pruned == bound:
                raise
            if trace.missing:
                raise AbsentError(min(trace.missing)) from None
            LOGGER.debug("trying again with only the columns that are read: %s", safe_message(error))
            return self._run(binder.warehouse, pruned)

    def each(self, work: Callable[[Any], None], items: Sequence[Any]) -> Iterator[None]:
        """Workers overlap only while they wait for the warehouse, so no cache needs a lock."""
        threads = self.binder(None).warehouse.threads
        if min(threads, len(items)) < 2:
            yield from map(work, items)
            return

        def in_turn(item: Any) -> None:
            with self._turn:
                self._workers.add(get_ident())
                work(item)

        pool = ThreadPoolExecutor(threads)
        try:
            yield from pool.map(in_turn, items)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Closing the warehouse cancels those that began.

    def _run(self, warehouse: Warehouse, query: exp.Query) -> Rows:
        if get_ident() not in self._workers:
            return warehouse.run(query)
        self._turn.release()
        try:
            return warehouse.run(query)
        finally:
            self._turn.acquire()
