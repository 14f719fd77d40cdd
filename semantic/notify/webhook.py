"""The news as JSON, for programs, signed as the Standard Webhooks specification says."""

import base64
import hmac
import time

from semantic.notify.errors import DeliveryError
from semantic.notify.posting import encoded, post
from semantic.project.owners import Webhook
from semantic.project.settings import expand
from semantic.state.outbox import QueuedMessage


def send(message: QueuedMessage, webhook: Webhook, deadline: float) -> None:
    content, timestamp = encoded(message.body), str(int(time.time()))
    headers = {"webhook-id": message.id, "webhook-timestamp": timestamp}
    if webhook.secret:
        headers["webhook-signature"] = " ".join(
            signature(expand(secret), message.id, timestamp, content) for secret in webhook.secret
        )
    post(webhook.url, content, deadline, headers)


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
