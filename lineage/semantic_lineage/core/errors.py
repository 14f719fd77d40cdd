"""Mistakes in a project or a call, as data, and the exceptions that carry them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Location(NamedTuple):
    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Problem:
    message: str
    location: Location | None = None
    hint: str | None = None
    unknown_name: str | None = field(default=None, repr=False, compare=False)
    """The name that was not found, if another entry of the project could have declared it."""

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return place + self.message + (f" ({self.hint})" if self.hint else "")


class SemanticError(Exception):
    """The base of every expected failure. Any other exception is a bug, and keeps its traceback."""


class InvalidError(SemanticError):
    """The project or the call is invalid. `problems` holds every mistake that was found."""

    def __init__(self, problems: Problem | Iterable[Problem]) -> None:
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def invalid(message: str, location: Location | None = None, hint: str | None = None) -> InvalidError:
    return InvalidError(Problem(message, location, hint))


def unknown(noun: str, name: str, hint: str | None) -> InvalidError:
    return InvalidError(Problem(f"unknown {noun} `{name}`", hint=hint, unknown_name=name))


class EvaluationError(SemanticError):
    """Something could not be evaluated: the warehouse refused a query, or could not be reached."""


class LimitError(EvaluationError):
    """A query ran too long or would cost too much. Asking again in parts would defeat the limit."""


class DataError(EvaluationError):
    """An engine could not process some value. Its own words may quote that value."""

    def __init__(self, message: str, without_values: str) -> None:
        super().__init__(message)
        self.without_values = without_values
