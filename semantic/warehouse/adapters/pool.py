"""Connections to a server: a bounded number, opened on demand, and opened again when one drops."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Lock, Semaphore, Timer
from typing import Generic, TypeVar

from semantic.warehouse.base import Rows
from semantic_lineage.core.errors import DataError, EvaluationError, LimitError

TAG = "metric-contracts"
_WAITS_BEFORE_RECONNECTING = (0.2, 2.0)


class DroppedError(EvaluationError):
    """The server could not be reached, or went away."""


def timed_out() -> LimitError:
    return LimitError("the query was stopped at its time limit; `query_timeout` in semantic.yml sets it")


def about_a_value(message: str, kind: str) -> DataError:
    return DataError(message, f"{kind} on a value that is withheld, as it may be personal")


class Connection(ABC):
    """One connection, for one query at a time. It turns its driver's errors into `EvaluationError`."""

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

    def use(self, ask: Callable[[AnyConnection], Result]) -> Result:
        """`ask` must be safe to repeat."""
        for wait in _WAITS_BEFORE_RECONNECTING:
            # Not logged: until `Server.ask` has seen them, a driver's words may hold a secret.
            with suppress(DroppedError), self.one() as connection:
                return ask(connection)
            time.sleep(0 if self._ended else wait)
        try:
            with self.one() as connection:
                return ask(connection)
        except DroppedError as error:
            self._ended = str(error)  # Else each remaining check would wait for the same refusal.
            raise

    @contextmanager
    def one(self) -> Iterator[AnyConnection]:
        with self._places:
            connection, is_late, is_sound = self._take(), Event(), False

            def stop() -> None:
                is_late.set()
                _cancel(connection)

            watchdog = Timer(self._timeout.total_seconds(), stop)
            watchdog.daemon = True
            watchdog.start()
            try:
                yield connection
                is_sound = True
            except EvaluationError as error:
                is_sound = not isinstance(error, DroppedError)
                if not is_late.is_set():
                    raise
            except BaseException:
                _cancel(connection)
                raise
            finally:
                watchdog.cancel()
                self._give_back(connection, is_sound and not is_late.is_set())
            if is_late.is_set():  # Even without an error: a cancelled query may give some of its rows.
                raise timed_out()

    def close(self) -> None:
        with self._lock:
            self._ended = "the run was stopped"
            busy, idle, self._idle = list(self._busy), self._idle, []
        for connection in busy:
            _cancel(connection)
        for connection in idle:
            connection.close()

    def _take(self) -> AnyConnection:
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        connection = idle or (None if self._ended else self._open())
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
