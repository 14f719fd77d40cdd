"""Connections that end at a deadline.

A socket's timeout limits each read, so it never stops a server that trickles bytes.
"""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from semantic.notify.errors import BusyError, DeliveryError

Connect = Callable[..., socket.socket]
TOO_SLOW = "it did not answer in time"


@contextmanager
def connections_until(deadline: float) -> Iterator[Connect]:
    """A stand-in for `socket.create_connection`. The deadline is on the monotonic clock."""
    with ExitStack() as cleanup:

        def connect(address: tuple[str, int], *_: object) -> socket.socket:
            connection = cleanup.enter_context(socket.create_connection(address, _seconds_until(deadline)))
            # TLS takes the socket object over, so only a duplicate can still cut the line.
            duplicate = cleanup.enter_context(connection.dup())
            timer = threading.Timer(_seconds_until(deadline), _cut, [duplicate])
            timer.daemon = True
            timer.start()
            cleanup.callback(timer.cancel)
            return connection

        yield connect


def connection_failure(error: object, deadline: float) -> DeliveryError:
    if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
        return DeliveryError(TOO_SLOW)
    if isinstance(error, ssl.SSLCertVerificationError):
        # OpenSSL goes on to name the host, which may be part of a secret.
        return DeliveryError(f"its certificate is not trusted: {error.verify_message.partition(',')[0]}")
    reason = error.reason if isinstance(error, ssl.SSLError) else getattr(error, "strerror", None)
    # After any other failure the message may have arrived, so it is not repeated at once.
    kind = BusyError if isinstance(error, ConnectionRefusedError | socket.gaierror) else DeliveryError
    return kind(f"it could not be reached: {reason or type(error).__name__}")


def _seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
