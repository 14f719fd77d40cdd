"""One POST of JSON, with its failures sorted into those worth retrying and those that are not."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from semantic.io.network import Connect, connection_failure, connections_until
from semantic.notify.errors import BusyError, DeliveryError, RefusedError
from semantic.project.settings import expand

_WORTH_RETRYING = (408, 425, 429)
_LONGEST_PAUSE_SECONDS = 24 * 3600


def encoded(body: Mapping[str, Any]) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def post(
    address: str,
    content: bytes,
    deadline: float,
    headers: Mapping[str, str] | None = None,
    known_errors: tuple[str, ...] = (),
) -> None:
    """Of an error's body only one of `known_errors` is passed on, since a server may echo the secret URL."""
    url = expand(address).strip()
    if not url.startswith(("http://", "https://")):
        raise DeliveryError("its address is not an http(s) URL")
    sent_headers = {"Content-Type": "application/json", "User-Agent": "metric-contracts", **(headers or {})}
    with connections_until(deadline) as connect:
        # It has no redirect handler: a redirected POST arrives as a GET, and would be taken for delivered.
        opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler(), _Handler(connect), urllib.request.UnknownHandler()):
            opener.add_handler(handler)
        try:
            with opener.open(urllib.request.Request(url, content, sent_headers)) as reply:
                if not 200 <= reply.status < 300:
                    raise _failure(reply, known_errors)
        except (ValueError, http.client.InvalidURL):
            raise DeliveryError("its address is not a valid URL") from None
        except (OSError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise connection_failure(cause, deadline) from None


class _Handler(urllib.request.AbstractHTTPHandler):
    def __init__(self, connect: Connect) -> None:
        super().__init__()
        self._connect = connect

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(http.client.HTTPConnection, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(http.client.HTTPSConnection, request)

    def _open(self, kind: Callable[..., Any], request: urllib.request.Request) -> http.client.HTTPResponse:
        def connection(*arguments: Any, **options: Any) -> Any:
            made = kind(*arguments, **options)
            made._create_connection = self._connect
            return made

        return self.do_open(connection, self.do_request_(request))


def _failure(reply: http.client.HTTPResponse, known_errors: tuple[str, ...]) -> DeliveryError:
    reason = f"it answered HTTP {reply.status}"
    with suppress(OSError, http.client.HTTPException):
        if known_errors and (word := reply.read(100).decode(errors="replace").strip()) in known_errors:
            reason += f" ({word})"
    if reply.status >= 500 or reply.status in _WORTH_RETRYING:
        return BusyError(reason, _pause_seconds(reply.headers.get("Retry-After", "").strip()))
    return RefusedError(reason) if reply.status >= 400 else DeliveryError(reason)


def _pause_seconds(retry_after: str) -> float:
    """The header holds seconds or a date. One wild value must not silence a channel for good."""
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            seconds = float(retry_after)
        else:
            moment = parsedate_to_datetime(retry_after)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _LONGEST_PAUSE_SECONDS)
