"""One POST of JSON, with its failures sorted into those worth retrying and those that are not."""

import json
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from semantic.io.http import read_body, request
from semantic.io.network import NetworkError
from semantic.notify.errors import BusyError, DeliveryError, RefusedError, undelivered
from semantic.project.settings import expand
from semantic_lineage.core.logs import passed_over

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
    headers = {"Content-Type": "application/json", **(headers or {})}
    try:
        with request(url, content, headers, deadline) as reply:
            if reply.is_success:
                return
            reason = f"it answered HTTP {reply.status_code}"
            with passed_over(NetworkError):
                if known_errors:
                    word = read_body(reply, 100, deadline).decode(errors="replace").strip()
                    reason += f" ({word})" if word in known_errors else ""
    except NetworkError as error:
        raise undelivered(error) from None
    if reply.status_code >= 500 or reply.status_code in _WORTH_RETRYING:
        raise BusyError(reason, _pause_seconds(reply.headers.get("Retry-After", "").strip()))
    raise RefusedError(reason) if reply.status_code >= 400 else DeliveryError(reason)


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
