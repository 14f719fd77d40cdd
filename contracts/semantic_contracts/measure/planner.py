"""Turns what the rules need into as few queries as it can, and runs them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar, cast

from sqlglot import exp

from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import EvaluationError, LimitError, SemanticError
from semantic_lineage.core.logs import LOGGER, safe_message

Result = TypeVar("Result")
Rows = list[tuple[Any, ...]]
Execute = Callable[[exp.Query, DataView | None], Rows]
Progress = Callable[[int, int, str], None]
"""Told how many measurements are done, how many there are, and what is measured next."""
Each = Callable[[Callable[[Any], None], Sequence[Any]], Iterable[None]]
"""Like `map`. The application's may work on several items while they wait for the warehouse."""


@dataclass(frozen=True)
class Measurement(ABC, Generic[Result]):
    """Something that a rule needs from the warehouse. Equal measurements are taken once."""

    name: str
    """The table or metric that it reads."""
    view: DataView | None = field(default=None, kw_only=True)
    """By default the run's own."""

    @property
    def shared_by(self) -> Hashable:
        """Measurements of one class and view that agree on this are one batch, which is one query."""
        return self

    @classmethod
    @abstractmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query: ...

    @classmethod
    @abstractmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[Result]:
        """The result of each measurement in the batch, in order."""


def in_batches(needs: Iterable[Measurement[Any]]) -> list[list[Measurement[Any]]]:
    batches: dict[Hashable, list[Measurement[Any]]] = defaultdict(list)
    for need in dict.fromkeys(needs):
        batches[type(need), need.view, need.shared_by].append(need)
    return list(batches.values())


class FurtherNeeds(Exception):
    """A judge's answer while it lacks these results. It is asked again once they are there."""

    def __init__(self, needs: Sequence[Measurement[Any]]) -> None:
        self.needs = needs


@dataclass(frozen=True)
class Results:
    """What has been measured so far. It holds no way to the warehouse, so a judge cannot query."""

    _taken: Mapping[Measurement[Any], Any]

    def __getitem__(self, need: Measurement[Result]) -> Result:
        """Raises the reason for one that could not be taken."""
        self.require([need])
        if isinstance(result := self._taken[need], SemanticError):
            raise EvaluationError(safe_message(result))
        return cast(Result, result)

    def require(self, needs: Iterable[Measurement[Any]]) -> None:
        """Ask for several at once, so that they can share a query."""
        if lacking := [need for need in needs if need not in self._taken]:
            raise FurtherNeeds(lacking)

    def all(self, needs: Sequence[Measurement[Result]]) -> list[Result]:
        self.require(needs)
        return [self[need] for need in needs]


class Planner:
    def __init__(self, execute: Execute, each: Each = map) -> None:
        self._execute, self._each = execute, each
        self._taken: dict[Measurement[Any], Any] = {}

    def measure(self, needs: Iterable[Measurement[Any]], progress: Progress | None = None) -> Results:
        """These results, with all earlier ones."""
        batches = in_batches(need for need in needs if need not in self._taken)
        done, total, taken = 0, sum(map(len, batches)), iter(self._each(self._take, batches))
        for batch in batches:
            if progress:
                progress(done, total, batch[0].name)
            next(taken)
            done += len(batch)
        return Results(self._taken)

    def result(self, need: Measurement[Result]) -> Result:
        return self.measure([need])[need]

    def settle(self, judges: Sequence[Callable[[Results], Result]]) -> list[Result]:
        """Each judge's answer. What they need further is measured together, a round at a time."""
        answers: dict[int, Result] = {}
        needs: list[Measurement[Any]] = []
        while len(answers) < len(judges):
            results, needs = self.measure(needs), []
            for place in [place for place in range(len(judges)) if place not in answers]:
                try:
                    answers[place] = judges[place](results)
                except FurtherNeeds as further:
                    needs += further.needs
        return [answers[place] for place in range(len(judges))]

    def _take(self, batch: list[Measurement[Any]]) -> None:
        first = batch[0]
        try:
            rows = self._execute(first.query(batch), first.view)
            self._taken.update(zip(batch, first.read(batch, rows), strict=True))
        except SemanticError as error:
            LOGGER.debug("a query on %s failed: %s", first.name, safe_message(error))
            if len(batch) == 1 or isinstance(error, LimitError):
                self._taken.update(dict.fromkeys(batch, error))
                return
            # One bad rule must not silence those that shared its query.
            middle = len(batch) // 2
            self._take(batch[:middle])
            self._take(batch[middle:])
