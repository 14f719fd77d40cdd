"""The news as JSON, for programs, signed as the Standard Webhooks specification says."""

import base64
import hmac
import time
from collections.abc import Mapping
from typing import Any

from semantic.notify.errors import DeliveryError
from semantic.notify.links import link_in
from semantic.notify.message import incidents_in
from semantic.notify.posting import encoded, post
from semantic.project.owners import Webhook
from semantic.project.settings import expand
from semantic.state.outbox import QueuedMessage

_MOST_BYTES = 200_000
_INTERNAL = ("endings", "report_url", "parts_sent", "is_technical")


def send(message: QueuedMessage, webhook: Webhook, deadline: float) -> None:
    parts = _parts(message.body)
    for number in range(message.body.get("parts_sent", 0), len(parts)):
        try:
            _post(parts[number], webhook, deadline)
        except DeliveryError as error:
            error.unsent = {**message.body, "parts_sent": number} if number else None
            raise


def _post(body: Mapping[str, Any], webhook: Webhook, deadline: float) -> None:
    content, timestamp = encoded(body), str(int(time.time()))
    headers = {"webhook-id": body["id"], "webhook-timestamp": timestamp}
    if webhook.secret:
        headers["webhook-signature"] = " ".join(
            signature(expand(secret), body["id"], timestamp, content) for secret in webhook.secret
        )
    post(webhook.url, content, deadline, headers)


def _parts(body: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Programs get every finding, so news that is too large for one body takes several."""
    incidents = [
        _public(each) | {"url": link_in(body, f"incidents/{each['id']}") or None}
        for each in incidents_in(body)
    ]
    entries = {"incidents": incidents, "opened": body["opened"], "resolved": body["resolved"]}
    parts: list[dict[str, Any]] = [{key: [] for key in entries}]
    size = 0
    for key, entry in [(name, each) for name in entries for each in entries[name]]:
        length = len(encoded(entry))
        if size and size + length > _MOST_BYTES:
            parts.append({key: [] for key in entries})
            size = 0
        parts[-1][key].append(entry)
        size += length
    for number, part in enumerate(parts if parts[1:] else (), 1):
        part |= {"id": f"{body['id']}_{number}", "part": number, "parts": len(parts)}
    return [_public(body) | part for part in parts]


def _public(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in _INTERNAL}


def signature(secret: str, id: str, timestamp: str, content: bytes) -> str:
    signed = hmac.digest(_key(secret), f"{id}.{timestamp}.".encode() + content, "sha256")
    return f"v1,{base64.b64encode(signed).decode()}"


def _key(secret: str) -> bytes:
    text = secret.strip().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if not 24 <= len(key) <= 64:
        raise DeliveryError("its secret must be `whsec_` and then 24 to 64 bytes in base64")
    return key
