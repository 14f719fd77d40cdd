"""A Confluent-compatible schema registry. A contract travels as Avro."""

import json
import os
import time
from base64 import b64encode
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlsplit

from semantic.formats.avro_writer import write_avro
from semantic.io.extras import needing_extra
from semantic.io.http import read_body, request
from semantic.io.network import NetworkError
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

if TYPE_CHECKING:
    from semantic.formats.glue import GlueRegistry

USER_INFO_VARIABLE = "SCHEMA_REGISTRY_BASIC_AUTH_USER_INFO"
TOKEN_VARIABLE = "SCHEMA_REGISTRY_TOKEN"
_CLOUD_HEADERS = {
    "target-sr-cluster": "SCHEMA_REGISTRY_LOGICAL_CLUSTER",
    "Confluent-Identity-Pool-Id": "SCHEMA_REGISTRY_IDENTITY_POOL_ID",
}
_MEDIA_TYPE = "application/vnd.schemaregistry.v1+json"
_MOST_BYTES = 16 * 2**20
_LONGEST_MESSAGE = 1000
_NOT_A_URL = "the registry's address is not a valid http(s) URL; percent-encode any password in it"
_UNKNOWN_SUBJECT_OR_VERSION = (40401, 40402)
_MOST_REFERENCES = 200


@dataclass(frozen=True)
class RegisteredSchema:
    text: str
    type: str
    """AVRO, PROTOBUF or JSON."""
    references: dict[str, str] = field(default_factory=dict)
    """The text of all that it needs, by the name it is imported as. Each comes after what it needs itself."""


class _NotFoundError(EvaluationError):
    """The registry has no such subject or version."""


class _NoRouteError(EvaluationError):
    pass


def subject_of(contract: DatasetContract) -> str:
    return str(contract.meta.get("subject") or f"{contract.dataset}-value")


def open_registry(url: str) -> "Registry | GlueRegistry":
    if not url.strip().lower().startswith("glue:"):
        return Registry(url)
    with needing_extra("glue", "an AWS Glue registry"):
        from semantic.formats.glue import GlueRegistry

    return GlueRegistry(url)


class Registry:
    """Every failure is an EvaluationError, and none shows the credentials."""

    def __init__(self, url: str, *, timeout_seconds: float = 15) -> None:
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
        self._headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}
        self._secrets: list[str] = []
        if user_info := unquote(in_url) or os.environ.get(USER_INFO_VARIABLE, "").strip():
            user, _, password = user_info.partition(":")
            encoded = b64encode(f"{user}:{password}".encode(errors="replace")).decode()
            self._headers["Authorization"] = f"Basic {encoded}"
            self._secrets = [encoded, user_info, password or user]
        elif token := os.environ.get(TOKEN_VARIABLE, "").strip():
            self._headers["Authorization"] = f"Bearer {token}"
            self._secrets = [token]
            self._headers |= {
                name: os.environ[key] for name, key in _CLOUD_HEADERS.items() if os.environ.get(key)
            }

    def incompatibilities(self, contract: DatasetContract) -> list[str]:
        """Why the registry would refuse it, by the subject's own compatibility level."""
        route = f"/compatibility{_versions(subject_of(contract))}"
        try:
            reply = self._request(f"{route}/latest?verbose=true", _body(contract))
        except _NotFoundError:
            return []
        if _part(reply, "is_compatible", bool):
            # Confluent's own registry holds a transitive level to every version only on this route.
            with passed_over(_NoRouteError, _NotFoundError):
                reply = self._request(f"{route}?verbose=true", _body(contract))
        if _part(reply, "is_compatible", bool):
            return []
        reasons = [self._redacted(str(each)) for each in _part(reply, "messages", list, [])]
        return reasons or [f"the registry finds it incompatible with `{subject_of(contract)}`"]

    def publish(self, contract: DatasetContract) -> int:
        """The schema's id. Publishing the same schema again gives the same one."""
        reply = self._request(_versions(subject_of(contract)), _body(contract))
        return int(_part(reply, "id", int))

    def fetch(self, subject: str, version: int | str = "latest") -> RegisteredSchema | None:
        """None if the registry has no such subject or version."""
        try:
            reply = self._version(subject, version)
        except _NotFoundError:
            return None
        references: dict[str, str] = {}
        self._gather(reply, references, set())
        return RegisteredSchema(
            _part(reply, "schema", str), _part(reply, "schemaType", str, "AVRO"), references
        )

    def _version(self, subject: str, version: int | str) -> Any:
        return self._request(f"{_versions(subject)}/{quote(str(version), safe='')}")

    def _gather(self, reply: Any, texts: dict[str, str], seen: set[str]) -> None:
        for reference in _part(reply, "references", list, []):
            if (name := _part(reference, "name", str)) not in seen:
                seen.add(name)
                if len(seen) > _MOST_REFERENCES:
                    raise EvaluationError(f"the registry's schema has over {_MOST_REFERENCES} references")
                needed = self._version(_part(reference, "subject", str), _part(reference, "version", int))
                self._gather(needed, texts, seen)
                texts[name] = _part(needed, "schema", str)

    def _request(self, route: str, body: dict[str, str] | None = None) -> Any:
        """A POST if there is a body, else a GET."""
        sent, deadline = json.dumps(body).encode() if body else None, time.monotonic() + self._timeout
        try:
            with request(self._base + route, sent, self._headers, deadline) as response:
                status, content = response.status_code, read_body(response, _MOST_BYTES, deadline)
        except NetworkError as error:
            raise EvaluationError(f"the registry failed: {error}") from None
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
            message += f": {self._redacted(str(details['message']))}"
        is_unknown = details.get("error_code") in _UNKNOWN_SUBJECT_OR_VERSION
        raise (_NotFoundError if is_unknown else _NoRouteError if status in (404, 405) else EvaluationError)(
            message
        )

    def _redacted(self, servers_words: str) -> str:
        for secret in filter(None, self._secrets):
            servers_words = servers_words.replace(secret, "***")
        return servers_words[:_LONGEST_MESSAGE]


def _versions(subject: str) -> str:
    return f"/subjects/{quote(subject, safe='')}/versions"


def _body(contract: DatasetContract) -> dict[str, str]:
    return {"schema": json.dumps(write_avro(contract)[0])}


def _part(reply: Any, key: str, kind: type, default: Any = None) -> Any:
    value = reply.get(key) if isinstance(reply, dict) else None
    value = default if value is None else value
    if not isinstance(value, kind):
        raise EvaluationError(f"the registry's answer has no `{key}`; is that a schema registry's URL?")
    return value
