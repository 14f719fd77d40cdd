"""Gathering every mistake before giving up."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from semantic_lineage.core.errors import InvalidError, Location, Problem

T = TypeVar("T")


@contextmanager
def concerning(subject: str, location: Location | None) -> Iterator[None]:
    """Say whose problems these are, unless they are already known to be about another definition."""
    try:
        yield
    except InvalidError as error:
        raise InvalidError(
            problem
            if isinstance(problem, Attributed)
            else Attributed(
                f"{subject}: {problem.message}",
                problem.location or location,
                problem.hint,
                problem.unknown_name,
            )
            for problem in error.problems
        ) from None


class Attributed(Problem):
    """A problem that names its definition, and so reads the same from everything that depends on it."""


def gather(steps: Iterable[Callable[[], T]]) -> list[T]:
    """The results of independent steps. If some fail the rest still run, so that no mistake hides another."""
    results: list[T] = []
    problems: list[Problem] = []
    for step in steps:
        try:
            results.append(step())
        except InvalidError as error:
            problems += error.problems
    if problems:
        raise InvalidError(problems)
    return results
