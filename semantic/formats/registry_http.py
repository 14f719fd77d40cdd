"""Requests to a schema registry, with credentials that no message repeats."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request
from base64 import b64encode
from typing import Any
from urllib.parse import unquote, urlsplit

from semantic.io.network import connection_failure
from semantic_lineage.core.errors import EvaluationError

USER_INFO_VARIABLE = "SCHEMA_REGISTRY_BASIC_AUTH_USER_INFO"
TOKEN_VARIABLE = "SCHEMA_REGISTRY_TOKEN"
_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
_MOST_BYTES = 16 * 2**20
_LONGEST_MESSAGE = 1000
_NOT_A_URL = "the registry's address is not a valid http(s) URL; percent-encode any password in it"


class RefusalError(EvaluationError):
    def __init__(self, message: str, code: object) -> None:
        super().__init__(message)
        self.code = code


class RegistryClient:
    def __init__(self, url: str, timeout_seconds: float) -> None:
        try:
            parts = urlsplit(url.strip())
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            raise EvaluationError(_NOT_A_URL) from None
        # An `@` further on means that a password's `/`, `?` or `#` cut the host short.
        if not is_valid or "@" in parts.path or parts.query or parts.fragment:
            raise EvaluationError(_NOT_A_URL)
        in_url, _, host = parts.netloc.rpartition("@")
        self._base = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
        self._timeout = timeout_seconds
        self._headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE, "User-Agent": "metric-contracts"}
        self._secrets: list[str] = []
        if user_info := unquote(in_url) or os.environ.get(USER_INFO_VARIABLE, "").strip():
            user, _, password = user_info.partition(":")
            encoded = b64encode(f"{user}:{password}".encode(errors="replace")).decode()
            self._headers["Authorization"] = f"Basic {encoded}"
            self._secrets = [encoded, user_info, password or user]
        elif token := os.environ.get(TOKEN_VARIABLE, "").strip():
            self._headers["Authorization"] = f"Bearer {token}"
            self._secrets = [token]

    def request(self, route: str, body: dict[str, str] | None = None) -> Any:
        """A POST if there is a body, else a GET."""
        status, content = self._exchange(route, json.dumps(body).encode() if body else None)
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        if 200 <= status < 300:
            return reply
        details = reply if isinstance(reply, dict) else {}
        message = f"the registry answered HTTP {status}"
        if status in (401, 403):
            message += f"; give credentials in its URL, in {USER_INFO_VARIABLE} or in {TOKEN_VARIABLE}"
        elif 300 <= status < 400:
            message += "; redirects are not followed, so give its final URL"
        elif "message" in details:
            message += f": {self.redacted(str(details['message']))}"
        raise RefusalError(message, details.get("error_code"))

    def redacted(self, servers_words: str) -> str:
        for secret in filter(None, self._secrets):
            servers_words = servers_words.replace(secret, "***")
        return servers_words[:_LONGEST_MESSAGE]

    def _exchange(self, route: str, content: bytes | None) -> tuple[int, bytes]:
        # It has no redirect handler, which would hand the credentials to another host.
        opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
            opener.add_handler(handler())
        deadline = time.monotonic() + self._timeout
        try:
            request = urllib.request.Request(self._base + route, content, self._headers)
            with opener.open(request, timeout=self._timeout) as reply:
                received = bytearray()
                while piece := reply.read1(2**16):
                    received += piece
                    if len(received) > _MOST_BYTES:
                        raise EvaluationError("the registry's answer is too large to be a schema")
                    if time.monotonic() > deadline:
                        raise TimeoutError
                return reply.status, bytes(received)
        except (ValueError, http.client.InvalidURL):
            raise EvaluationError(
                "the registry's address or token has a character that HTTP forbids"
            ) from None
        except (OSError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise EvaluationError(f"the registry failed: {connection_failure(cause, deadline)}") from None
