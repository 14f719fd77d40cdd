"""Links to the report. With SEMANTIC_SECRET they carry a signed token, which `semantic serve` takes."""

import base64
import hmac
import json
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal
from urllib.parse import urlencode, urlsplit

from semantic.project.settings import expand

SECRET_VARIABLE = "SEMANTIC_SECRET"
LINK_LASTS = timedelta(days=7)
Purpose = Literal["link", "session", "api"]


@dataclass(frozen=True)
class Signer:
    secret: str
    project: str
    """A token is good for one project, though several share a secret."""

    def token(self, purpose: Purpose, claims: Mapping[str, Any], lasts: timedelta) -> str:
        content = json.dumps([claims, int(time.time() + lasts.total_seconds())], separators=(",", ":"))
        text = base64.urlsafe_b64encode(content.encode()).decode().rstrip("=")
        return f"{text}.{self.signature(purpose, text)}"

    def claims(self, purpose: Purpose, token: str) -> dict[str, Any] | None:
        """None for a token that was altered, has expired, or was made for something else."""
        text, _, signature = token.partition(".")
        if not self.has_signed(purpose, text, signature):
            return None
        claims, expiry = json.loads(base64.urlsafe_b64decode(f"{text}=="))
        return dict(claims) if time.time() < expiry else None

    def signature(self, purpose: str, text: str) -> str:
        signed = json.dumps([self.project, purpose, text]).encode()
        return hmac.new(os.fsencode(self.secret), signed, "sha256").hexdigest()[:40]

    def has_signed(self, purpose: str, text: str, signature: str) -> bool:
        return signature.isascii() and hmac.compare_digest(self.signature(purpose, text), signature)


def link(report_url: str, page: str = "", token: str = "") -> str:
    """The page is in the query, since a sign-in proxy drops a fragment and a hosted file has no paths."""
    parts = urlsplit(report_url)
    ours = urlencode({key: text for key, text in (("page", page), ("token", token)) if text}, safe="/")
    return parts._replace(query="&".join(filter(None, (parts.query, ours)))).geturl()


def link_in(body: Mapping[str, Any], page: str = "") -> str:
    """Signed as a message is sent, so that the state holds no token and none expires in the queue."""
    if not body.get("report_url"):
        return ""
    secret, claims = os.environ.get(SECRET_VARIABLE), {"owner": body["owner"]}
    token = Signer(secret, body["source"]).token("link", claims, LINK_LASTS) if secret else ""
    return link(expand(body["report_url"]).strip(), page, token)
