"""Connections to a server: a bounded number, opened on demand, and opened again when one drops."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from datetime import timedelta
from functools import partial
from threading import Lock, Semaphore
from typing import Any, Generic, TypeVar

from semantic.io.network import in_background
from semantic.warehouse.base import Rows
from semantic_lineage.core.errors import DataError, EvaluationError, LimitError

TAG = "metric-contracts"
_ERROR_CODE = re.compile(r"(?:\d+ \(\w+\): (?:[0-9a-f-]{36}: )?|\[[A-Z_.]+\] |[A-Z][a-z]+ Error: )+")
_VALUE = re.compile(r"""(?<![A-Za-z])'|["`(\[{=]|(?<=:) |(?<!\S)\S*@|(?<![\w.])[-+]?\d""")
_ENDING = re.compile(
    r" (?:is not recognized|is out of range"
    r"|to (?:type )?(?i:u?int\w*|bigint|double|float\d*|numeric|decimal|bool\w*|date\w*|timestamp))\.?$"
)
_CANCEL_SECONDS = 5
_LEAST_LOGIN_SECONDS = 30
"""dbt alone takes some seconds to start."""
_SILENT = "the warehouse stopped answering for longer than `query_timeout`, so no further query was sent"
_WAITS_BEFORE_RECONNECTING = (0.2, 2.0)


class DroppedError(EvaluationError):
    """The server could not be reached, or went away."""


def timed_out() -> LimitError:
    return LimitError("the query was stopped at its time limit; `query_timeout` in semantic.yml sets it")


def about_a_value(message: str) -> DataError:
    """An engine puts a value in quotes or brackets, or after a colon. Its words before that are its own."""
    opening = _ERROR_CODE.match(message)
    start = opening.end() if opening else 0
    value = _VALUE.search(message, start)
    if value is None:
        return DataError(message, message)
    ending = _ENDING.search(message, value.start())
    return DataError(
        message,
        f"{message[: value.start()].rstrip()} (a value that is withheld){ending[0] if ending else ''}",
    )


def raised_by_a_function(message: str) -> DataError:
    """Users' own words may hold a value anywhere."""
    return DataError(message, "a function raised an error, whose text is withheld")


class Connection(ABC):
    """One connection, for one query at a time. It turns its driver's errors into `EvaluationError`."""

    bytes_read: int | None = None
    """By its last query, where the engine tells."""

    @abstractmethod
    def rows(self, sql: str) -> Rows: ...

    @abstractmethod
    def columns(self, sql: str) -> dict[str, str]:
        """Those that a SELECT would give, with their types."""

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running query on the server. It is called from another thread."""

    @abstractmethod
    def close(self) -> None: ...


AnyConnection = TypeVar("AnyConnection", bound=Connection)
Result = TypeVar("Result")


class ConnectionPool(Generic[AnyConnection]):
    def __init__(self, open: Callable[[], AnyConnection], most: int, timeout: timedelta) -> None:
        self._open, self._timeout = open, timeout
        self._places = Semaphore(most)
        self._lock = Lock()
        self._idle: list[AnyConnection] = []
        self._busy: set[AnyConnection] = set()
        self._ended = ""
        """Why no further query is sent."""
        self._closed: Future[None] = Future()

    def use(self, ask: Callable[[AnyConnection], Result]) -> Result:
        """`ask` must be safe to repeat."""
        for pause in _WAITS_BEFORE_RECONNECTING:
            # Not logged: until `Server.ask` has seen them, a driver's words may hold a secret.
            with suppress(DroppedError):
                return self.once(ask)
            time.sleep(0 if self._ended else pause)
        try:
            return self.once(ask)
        except DroppedError as error:
            # Else each remaining check would wait for the same refusal.
            self._ended = self._ended or str(error)
            raise

    def once(self, ask: Callable[[AnyConnection], Result]) -> Result:
        with self._places:
            connection = self._take()
            answer = in_background(lambda: ask(connection))
            try:
                is_late = not self._waited_for(answer, self._timeout.total_seconds())
            except BaseException:
                self._abandon(connection, answer)
                raise
            if is_late:  # Whatever it then gives: a cancelled query may give some of its rows.
                if not self._abandon(connection, answer) and not self._ended:
                    self._ended = _SILENT
                raise timed_out()
            error = answer.exception()
            is_sound = error is None or (
                isinstance(error, EvaluationError) and not isinstance(error, DroppedError)
            )
            self._give_back(connection, is_sound)
            return answer.result()

    def _waited_for(self, answer: Future[Any], seconds: float) -> bool:
        wait([answer, self._closed], seconds, FIRST_COMPLETED)
        return answer.done()

    def _abandon(self, connection: AnyConnection, answer: Future[Any]) -> bool:
        """Whether the server was still there to end the query."""
        with self._lock:
            self._busy.discard(connection)
        cancelled = in_background(lambda: _cancel(connection))
        is_over = not wait([answer, cancelled], _CANCEL_SECONDS).not_done
        answer.add_done_callback(lambda _: connection.close())
        return is_over

    def close(self) -> None:
        with self._lock:
            self._ended = "the run was stopped"
            busy, idle, self._idle = list(self._busy), self._idle, []
        endings = [in_background(partial(_cancel, each)) for each in busy]
        wait([*endings, *(in_background(each.close) for each in idle)], _CANCEL_SECONDS)
        if not self._closed.done():
            self._closed.set_result(None)

    def _take(self) -> AnyConnection:
        with self._lock:
            connection = self._idle.pop() if self._idle else None
        if connection is None and not self._ended:
            opening = in_background(self._open)
            if self._waited_for(opening, max(self._timeout.total_seconds(), _LEAST_LOGIN_SECONDS)):
                connection = opening.result()
            else:
                opening.add_done_callback(lambda late: late.exception() or late.result().close())
                self._ended = self._ended or _SILENT
        with self._lock:
            if connection and not self._ended:
                self._busy.add(connection)
                return connection
        if connection:
            connection.close()
        raise EvaluationError(self._ended)

    def _give_back(self, connection: AnyConnection, is_sound: bool) -> None:
        with self._lock:
            self._busy.discard(connection)
            if is_sound and not self._ended:
                self._idle.append(connection)
                return
        connection.close()


def _cancel(connection: Connection) -> None:
    with suppress(EvaluationError):
        connection.cancel()
