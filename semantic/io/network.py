"""Connections that end at a deadline, which is on the monotonic clock.

A socket's timeout limits each read, so it never stops a server that trickles bytes.
"""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from semantic_lineage.core.errors import SemanticError

Result = TypeVar("Result")
TOO_SLOW = "it did not answer in time"


class NetworkError(SemanticError):
    """Its reason never repeats an address or a secret."""

    def __init__(self, reason: str, *, is_unreached: bool = False) -> None:
        super().__init__(reason)
        self.is_unreached = is_unreached
        """Whether no server took the connection. After any other failure the request may have arrived."""


@contextmanager
def cut_at(deadline: float, connection: socket.socket) -> Iterator[None]:
    def cut() -> None:
        with suppress(OSError):
            duplicate.shutdown(socket.SHUT_RDWR)

    # TLS takes the socket object over, so only a duplicate can still cut the line.
    with connection.dup() as duplicate:
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """For a call that may never return. Unlike an executor's, this thread lets the process end."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def connection_failure(error: BaseException, deadline: float) -> NetworkError:
    if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
        return NetworkError(TOO_SLOW)
    if isinstance(error, ssl.SSLCertVerificationError):
        # OpenSSL goes on to name the host, which may be part of a secret.
        return NetworkError(f"its certificate is not trusted: {error.verify_message.partition(',')[0]}")
    reason = error.reason if isinstance(error, ssl.SSLError) else getattr(error, "strerror", None)
    return NetworkError(
        f"it could not be reached: {reason or type(error).__name__}",
        is_unreached=isinstance(error, ConnectionRefusedError | socket.gaierror),
    )
