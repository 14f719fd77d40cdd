"""Turns what the rules need into as few queries as it can, and runs them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

from sqlglot import exp

from semantic_contracts.measure.packing import packed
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
ScanOf = Callable[["Measurement[Any]"], Hashable]
"""The table that a measurement mainly reads, for an engine that bills a statement once for each table."""


@dataclass(frozen=True)
class Measurement(ABC, Generic[Result]):
    """Something that a rule needs from the warehouse. Equal measurements are taken once."""

    name: str
    """The table or metric that it reads."""
    view: DataView | None = field(default=None, kw_only=True)
    """By default the run's own."""

    @property
    def relation(self) -> str:
        """The table or model that its query starts from."""
        return self.name

    @property
    def shared_by(self) -> Hashable:
        """Measurements of one class and view that agree on this are one batch, which is one query."""
        return self

    @property
    def series(self) -> Hashable:
        """Of those that agree on this, one that `holds` another answers for it. None for no such kin."""
        return None

    def holds(self, other: Self) -> bool:
        raise NotImplementedError

    def part_of(self, wider: Result) -> Result:
        raise NotImplementedError

    @classmethod
    @abstractmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query: ...

    @classmethod
    @abstractmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[Result]:
        """The result of each measurement in the batch, in order."""


Batch = list[Measurement[Any]]


class Statement(NamedTuple):
    """One query, for one batch or for several."""

    batches: list[Batch]

    @property
    def first(self) -> Measurement[Any]:
        return self.batches[0][0]

    def query(self) -> tuple[exp.Query, Callable[[Rows], list[Rows]]]:
        """With what gives each batch its own rows."""
        queries = [batch[0].query(batch) for batch in self.batches]
        return packed(queries) if queries[1:] else (queries[0], lambda rows: [rows])


def held_by_wider(needs: Sequence[Measurement[Any]]) -> dict[Measurement[Any], Measurement[Any]]:
    """Those that need no query of their own, each with one that does."""
    widest: dict[Hashable, Batch] = defaultdict(list)
    for need in needs:
        if (series := need.series) and not any(each.holds(need) for each in widest[series]):
            widest[series] = [need, *(each for each in widest[series] if not need.holds(each))]
    holders = {
        need: next(each for each in widest[need.series] if each.holds(need)) for need in needs if need.series
    }
    return {need: holder for need, holder in holders.items() if holder != need}


def statements(needs: Iterable[Measurement[Any]], scan_of: ScanOf | None = None) -> list[Statement]:
    every = list(dict.fromkeys(needs))
    narrower, batches = held_by_wider(every), defaultdict[Hashable, Batch](list)
    for need in (need for need in every if need not in narrower):
        batches[type(need), need.view, need.shared_by].append(need)
    by_scan = defaultdict[Hashable, list[Batch]](list)
    for key, batch in batches.items():
        by_scan[(batch[0].view, scan_of(batch[0])) if scan_of else key].append(batch)
    return list(map(Statement, by_scan.values()))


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
    def __init__(self, execute: Execute, each: Each = map, scan_of: ScanOf | None = None) -> None:
        self._execute, self._each, self.scan_of = execute, each, scan_of
        self._taken: MutableMapping[Measurement[Any], Any] = {}

    def measure(self, needs: Iterable[Measurement[Any]], progress: Progress | None = None) -> Results:
        """These results, with all earlier ones."""
        lacking = [need for need in dict.fromkeys(needs) if need not in self._taken]
        planned = statements(lacking, self.scan_of)
        sizes = [sum(map(len, each.batches)) for each in planned]
        done, taken = 0, iter(self._each(self._take, planned))
        for statement, size in zip(planned, sizes, strict=True):
            if progress:
                progress(done, sum(sizes), statement.first.name)
            next(taken)
            done += size
        # An old row that breaks the wider query must not silence a rule on recent ones.
        unanswered = []
        for need, wider in held_by_wider(lacking).items():
            if isinstance(self._taken[wider], SemanticError):
                unanswered.append(need)
            else:
                self._taken[need] = need.part_of(self._taken[wider])
        return self.measure(unanswered) if unanswered else Results(self._taken)

    def result(self, need: Measurement[Result]) -> Result:
        return self.measure([need])[need]

    def settle(
        self,
        judges: Sequence[Callable[[Results], Result]],
        also: Sequence[Measurement[Any]] = (),
        progress: Progress | None = None,
    ) -> list[Result]:
        """Each judge's answer. What they need further is measured together, a round at a time."""
        answers: dict[int, Result] = {}
        results, needs = Results(self._taken), list(also)
        while len(answers) < len(judges) or needs:
            for place in [place for place in range(len(judges)) if place not in answers]:
                try:
                    answers[place] = judges[place](results)
                except FurtherNeeds as further:
                    needs += further.needs
            results, needs = self.measure(needs, progress), []
        return [answers[place] for place in range(len(judges))]

    def _take(self, statement: Statement) -> None:
        batches = statement.batches
        try:
            query, apart = statement.query()
            for batch, rows in zip(batches, apart(self._execute(query, statement.first.view)), strict=True):
                self._taken.update(zip(batch, batch[0].read(batch, rows), strict=True))
        except SemanticError as error:
            LOGGER.debug("a query on %s failed: %s", statement.first.name, safe_message(error))
            needs = [need for batch in batches for need in batch]
            if len(needs) == 1 or isinstance(error, LimitError):
                self._taken.update(dict.fromkeys(needs, error))
                return
            # One bad rule must not silence those that shared its query.
            if batches[1:]:
                halves = batches[: len(batches) // 2], batches[len(batches) // 2 :]
            else:
                halves = [needs[: len(needs) // 2]], [needs[len(needs) // 2 :]]
            for half in halves:
                self._take(Statement(half))
