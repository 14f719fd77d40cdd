"""AWS Glue's schema registry. A contract travels as Avro, under the name that its subject would have."""

import json
import re
import time
from collections.abc import Iterator
from typing import Any

import avro.errors
import avro.schema
import boto3
from avro.compatibility import ReaderWriterCompatibilityChecker
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from semantic.formats.avro_writer import write_avro
from semantic.formats.registry import RegisteredSchema, subject_of
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError

_NAME = r"[A-Za-z0-9_$#.-]{1,255}"
_LONGEST_DEFINITION = 170_000
_NOT_FOUND, _EXISTS = "EntityNotFoundException", "AlreadyExistsException"


class GlueRegistry:
    """Credentials are found as the AWS command line finds them. Every failure is an EvaluationError."""

    def __init__(self, url: str, *, timeout_seconds: float = 15) -> None:
        parts = re.fullmatch(rf"(?i:glue)://([a-z0-9-]+)/({_NAME})/?", url.strip())
        if not parts:
            raise EvaluationError(
                "write a Glue registry as glue://REGION/NAME, such as glue://eu-west-1/events"
            )
        self._name, self._timeout = parts[2], timeout_seconds
        retries = {"mode": "standard", "max_attempts": 2}
        config = Config(connect_timeout=timeout_seconds, read_timeout=timeout_seconds, retries=retries)
        try:
            self._client = boto3.Session().client("glue", region_name=parts[1], config=config)
        except (BotoCoreError, ValueError) as error:
            raise EvaluationError(f"Glue cannot be reached: {error}") from None

    def incompatibilities(self, contract: DatasetContract) -> list[str]:
        """Glue can only be asked by registering, so Avro's own rules are applied in the schema's mode."""
        subject, text = subject_of(contract), _definition(contract)
        schema = self._schema(subject)
        if schema is None:
            return []
        mode = schema["Compatibility"]
        if schema["DataFormat"] != "AVRO":
            return [
                f"`{subject}` is registered as {schema['DataFormat']}, and a contract is published as Avro"
            ]
        reasons = []
        for version in self._versions(subject, schema):
            if json.loads(version["SchemaDefinition"]) == json.loads(text):
                return []
            if mode == "DISABLED":
                return [f"`{subject}` takes no new version, as its compatibility is DISABLED"]
            number = version["VersionNumber"]
            reasons += [
                f"version {number}: {each}" for each in _conflicts(version["SchemaDefinition"], text, mode)
            ]
            if not mode.endswith("_ALL"):
                break
        return reasons

    def publish(self, contract: DatasetContract) -> str:
        """The version's id. Publishing the same schema again gives the same one."""
        subject, text = subject_of(contract), _definition(contract)
        reply = self._schema(subject) is None and self._call(
            "create_schema",
            _EXISTS,
            RegistryId={"RegistryName": self._name},
            SchemaName=subject,
            DataFormat="AVRO",
            Compatibility=contract.compatibility.upper(),
            SchemaDefinition=text,
        )
        reply = reply or self._call(
            "register_schema_version", SchemaId=self._id(subject), SchemaDefinition=text
        )
        id, status = reply["SchemaVersionId"], reply.get("Status") or reply["SchemaVersionStatus"]
        deadline = time.monotonic() + self._timeout
        # Glue judges compatibility after it has answered.
        while status == "PENDING" and time.monotonic() < deadline:
            time.sleep(0.2)
            status = self._call("get_schema_version", SchemaVersionId=id)["Status"]
        if status == "PENDING":
            raise EvaluationError(f"Glue has not yet judged the new version of `{subject}`; publish again")
        if status != "AVAILABLE":
            raise EvaluationError(f"Glue refused the new version of `{subject}`, whose status is {status}")
        return str(id)

    def fetch(self, subject: str) -> RegisteredSchema | None:
        schema = self._schema(subject)
        latest = schema and next(self._versions(subject, schema), None)
        return RegisteredSchema(latest["SchemaDefinition"], schema["DataFormat"]) if latest else None

    def _schema(self, subject: str) -> Any:
        schema = self._call("get_schema", _NOT_FOUND, SchemaId=self._id(subject))
        # A misspelt registry would otherwise look like one that takes any schema.
        if not (schema or self._call("get_registry", _NOT_FOUND, RegistryId={"RegistryName": self._name})):
            raise EvaluationError(f"Glue has no registry `{self._name}` in that region")
        return schema

    def _versions(self, subject: str, schema: Any) -> Iterator[Any]:
        """Those in force, from the latest back to the checkpoint. A listing would not hold their text."""
        for number in range(schema["LatestSchemaVersion"], max(schema["SchemaCheckpoint"], 1) - 1, -1):
            place = {"SchemaId": self._id(subject), "SchemaVersionNumber": {"VersionNumber": number}}
            version = self._call("get_schema_version", _NOT_FOUND, **place)
            if version and version["Status"] == "AVAILABLE":
                yield version

    def _id(self, subject: str) -> dict[str, str]:
        if not re.fullmatch(_NAME, subject):
            raise EvaluationError(f"`{subject}` is no name for a schema in Glue; set `meta.subject`")
        return {"RegistryName": self._name, "SchemaName": subject}

    def _call(self, operation: str, expected_error: str = "", **arguments: Any) -> Any:
        """None where Glue answers with `expected_error`."""
        try:
            return getattr(self._client, operation)(**arguments)
        except (BotoCoreError, ClientError) as error:
            if isinstance(error, ClientError) and error.response["Error"].get("Code") == expected_error != "":
                return None
            raise EvaluationError(f"Glue failed: {' '.join(str(error).split())}") from None


def _definition(contract: DatasetContract) -> str:
    text = json.dumps(write_avro(contract)[0], separators=(",", ":"))
    if len(text) > _LONGEST_DEFINITION:
        raise EvaluationError(
            f"its schema has {len(text):,} characters, and Glue takes {_LONGEST_DEFINITION:,}"
        )
    return text


def _conflicts(registered: str, proposed: str, mode: str) -> Iterator[str]:
    try:
        old, new = avro.schema.parse(registered), avro.schema.parse(proposed)
    except avro.errors.AvroException as error:
        raise EvaluationError(f"the registered schema is not valid Avro: {error}") from None
    directions = {"BACKWARD": (new, old, "old records"), "FORWARD": (old, new, "new records")}
    for direction, (reader, writer, records) in directions.items():
        if mode.startswith((direction, "FULL")):
            result = ReaderWriterCompatibilityChecker().get_compatibility(reader, writer)
            if result.incompatibilities:
                kinds = sorted({each.name.lower().replace("_", " ") for each in result.incompatibilities})
                yield f"{records} cannot be read ({', '.join(kinds)}): {'; '.join(sorted(result.messages))}"
