"""Turns what the rules need into as few queries as it can, and runs them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar, cast

from sqlglot import exp

from semantic_contracts.model.redaction import safe_message
from semantic_lineage.core.errors import EvaluationError, LimitError, SemanticError

Result = TypeVar("Result")
Rows = list[tuple[Any, ...]]
Execute = Callable[[exp.Query], Rows]
Progress = Callable[[int, int, str], None]
"""Told how many measurements are done, how many there are, and what is measured next."""
Each = Callable[[Callable[[Any], None], Sequence[Any]], Iterable[None]]
"""Like `map`. The application's may work on several items while they wait for the warehouse."""


class _NotRunError(Exception):
    pass


class Measurement(ABC, Generic[Result]):
    """Something that a rule needs from the warehouse. Equal measurements are taken once."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The table or metric that it reads."""

    @property
    def shared_by(self) -> Hashable:
        """Measurements of one class that agree on this can be taken in one query."""
        return self

    @classmethod
    @abstractmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[Result]:
        """The result of each measurement in the batch, in order."""

    @classmethod
    def queries(cls, batch: Sequence[Self]) -> list[exp.Query]:
        """What `take` would send. A measurement that sends more than one query lists them itself."""
        asked = []

        def note(query: exp.Query) -> Rows:
            asked.append(query)
            raise _NotRunError

        with suppress(_NotRunError, SemanticError):
            cls.take(batch, note)
        return asked


def in_batches(needs: Iterable[Measurement[Any]]) -> list[list[Measurement[Any]]]:
    batches: dict[Hashable, list[Measurement[Any]]] = defaultdict(list)
    for need in dict.fromkeys(needs):
        batches[type(need), need.shared_by].append(need)
    return list(batches.values())


class Measured:
    """Results by measurement. Asking for one that could not be taken raises the reason."""

    def __init__(self, execute: Execute, each: Each = map) -> None:
        self._execute, self._each = execute, each
        self._results: dict[Measurement[Any], Any] = {}

    def __getitem__(self, measurement: Measurement[Result]) -> Result:
        if measurement not in self._results:
            self.take([measurement])
        result = self._results[measurement]
        if isinstance(result, SemanticError):
            raise EvaluationError(safe_message(result))
        return cast(Result, result)

    def take(self, needs: Iterable[Measurement[Any]], progress: Progress | None = None) -> None:
        batches = in_batches(need for need in needs if need not in self._results)
        done, total, taken = 0, sum(map(len, batches)), iter(self._each(self._take_batch, batches))
        for batch in batches:
            if progress:
                progress(done, total, batch[0].label)
            next(taken)
            done += len(batch)

    def _take_batch(self, batch: list[Measurement[Any]]) -> None:
        try:
            self._results.update(zip(batch, batch[0].take(batch, self._execute), strict=True))
        except SemanticError as error:
            if len(batch) == 1 or isinstance(error, LimitError):
                self._results.update(dict.fromkeys(batch, error))
                return
            # One bad rule must not silence those that shared its query.
            middle = len(batch) // 2
            self._take_batch(batch[:middle])
            self._take_batch(batch[middle:])
