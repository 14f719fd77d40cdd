"""A Confluent-compatible schema registry. A contract travels as Avro."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from semantic.formats.avro_writer import write_avro
from semantic.formats.registry_http import RefusalError, RegistryClient
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError

_UNKNOWN_SUBJECT_OR_VERSION = (40401, 40402)
_MOST_REFERENCES = 200


@dataclass(frozen=True)
class RegisteredSchema:
    text: str
    type: str
    """AVRO, PROTOBUF or JSON."""
    references: dict[str, str] = field(default_factory=dict)
    """The text of all that it needs, by the name it is imported as. Each comes after what it needs itself."""


def subject_of(contract: DatasetContract) -> str:
    return str(contract.meta.get("subject") or f"{contract.dataset}-value")


class Registry:
    """Every failure is an EvaluationError, and none shows the credentials."""

    def __init__(self, url: str, *, timeout_seconds: float = 15) -> None:
        self._connection = RegistryClient(url, timeout_seconds)

    def incompatibilities(self, contract: DatasetContract) -> list[str]:
        """Why the registry would refuse it, by the subject's own compatibility level."""
        route = f"/compatibility{_versions(subject_of(contract))}?verbose=true"
        try:
            reply = self._connection.request(route, _body(contract))
        except RefusalError as refusal:
            if refusal.code in _UNKNOWN_SUBJECT_OR_VERSION:
                return []
            raise
        if _part(reply, "is_compatible", bool):
            return []
        reasons = [self._connection.redacted(str(each)) for each in _part(reply, "messages", list, [])]
        return reasons or [f"the registry finds it incompatible with `{subject_of(contract)}`"]

    def publish(self, contract: DatasetContract) -> int:
        """The schema's id. Publishing the same schema again gives the same one."""
        reply = self._connection.request(_versions(subject_of(contract)), _body(contract))
        return int(_part(reply, "id", int))

    def fetch(self, subject: str, version: int | str = "latest") -> RegisteredSchema | None:
        """None if the registry has no such subject or version."""
        try:
            reply = self._version(subject, version)
        except RefusalError as refusal:
            if refusal.code in _UNKNOWN_SUBJECT_OR_VERSION:
                return None
            raise
        references: dict[str, str] = {}
        self._gather(reply, references, set())
        return RegisteredSchema(
            _part(reply, "schema", str), _part(reply, "schemaType", str, "AVRO"), references
        )

    def _version(self, subject: str, version: int | str) -> Any:
        return self._connection.request(f"{_versions(subject)}/{quote(str(version), safe='')}")

    def _gather(self, reply: Any, texts: dict[str, str], seen: set[str]) -> None:
        for reference in _part(reply, "references", list, []):
            if (name := _part(reference, "name", str)) not in seen:
                seen.add(name)
                if len(seen) > _MOST_REFERENCES:
                    raise EvaluationError(f"the registry's schema has over {_MOST_REFERENCES} references")
                needed = self._version(_part(reference, "subject", str), _part(reference, "version", int))
                self._gather(needed, texts, seen)
                texts[name] = _part(needed, "schema", str)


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
