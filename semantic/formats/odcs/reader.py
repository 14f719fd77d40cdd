"""Reads an ODCS document as one dataset contract for each of its schema objects."""

import re
from importlib.util import find_spec
from typing import Any

from semantic.formats.odcs.claims import settle
from semantic.formats.odcs.draft import OdcsDraft, entry, extend, is_true, keep_facts, put
from semantic.formats.odcs.properties import read_properties
from semantic.formats.odcs.quality import read_quality
from semantic.formats.odcs.relationships import read_relationships
from semantic.formats.odcs.service_levels import read_service_levels
from semantic.io.extras import install_command
from semantic.io.validation import validate
from semantic_contracts.findings import Kind
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import Problem
from semantic_metrics.spec.base import LocatedDict

_READ_OF_DOCUMENT = ("apiVersion", "kind", "version", "schema", "slaProperties", "slaDefaultElement")
_READ_OF_OBJECT = (
    "name",
    "physicalName",
    "description",
    "logicalType",
    "properties",
    "quality",
    "relationships",
)
_DATABASE_IS_THE_SCHEMA = ("mysql", "clickhouse", "hive", "impala", "glue", "teradata")
_LIBRARIES = ("open_data_contract_standard", "jsonschema")


def read_odcs(document: LocatedDict, problems: list[Problem]) -> list[DatasetContract]:
    if not all(find_spec(name) for name in _LIBRARIES):
        hint = f"run `{install_command('odcs')}`"
        problems.append(
            Problem("reading an ODCS file needs the `odcs` extra", document.origin.location, hint)
        )
        return []
    from semantic.formats.odcs.validation import mistakes_in

    version = re.fullmatch(r"v3\.([012])\.[0-9]+", str(document.get("apiVersion")))
    if not version:
        message = "`apiVersion` must be an ODCS version from v3.0.0 to v3.2.0"
        problems.append(Problem(message, document.origin.of("apiVersion"), "write `apiVersion: v3.1.0`"))
        return []
    if mistakes := mistakes_in(document, int(version[1])):
        problems += mistakes
        return []

    drafts = [_begin(document, each, int(version[1]), problems) for each in document.get("schema", ())]
    for draft in drafts:
        read_relationships(draft, drafts)
        for column in (*draft.columns, None):
            read_quality(draft, drafts, column)
    read_service_levels(document, drafts)
    return [contract for draft in drafts if (contract := _finish(document, draft))]


def _begin(document: LocatedDict, written: LocatedDict, minor: int, problems: list[Problem]) -> OdcsDraft:
    contract = entry(written.origin.location, dataset=_table_name(document, written))
    draft = OdcsDraft(written, contract, minor, problems)
    keep_facts(contract, document, but=_READ_OF_DOCUMENT)
    own = entry(written.origin.location)
    keep_facts(own, written, but=_READ_OF_OBJECT)
    if own["meta"]:
        contract["meta"]["schemaObject"] = own["meta"]
    if description := written.get("description") or document.get("description", {}).get("purpose"):
        contract["description"] = description
    if owners := _owners(document.get("team", [])):
        put(contract, "owner", owners, document.origin.of("team"))
        if document["team"] == {"members": [{"username": owner, "role": "owner"} for owner in owners]}:
            del contract["meta"]["team"]  # It says no more than `owner` does.
    _read_version(document, draft)
    read_properties(draft)
    is_retiring = document.get("status", "").lower() in ("deprecated", "retired")
    if is_retiring or is_true(written.get("deprecated")):
        where = document.origin.of("status") if is_retiring else written.origin.of("deprecated")
        for field in contract.get("schema", ()):
            put(field, "deprecated", entry(where, reason="the whole table is deprecated"), where)
    return draft


def _table_name(document: LocatedDict, written: LocatedDict) -> str:
    name: str = written.get("physicalName") or written["name"]
    servers = sorted(document.get("servers", ()), key=lambda server: not _is_production(server))
    schema = next(filter(None, map(_schema_of, servers)), None)
    return f"{schema}.{name}" if schema and "." not in name else name


def _is_production(server: dict[str, Any]) -> bool:
    return str(server.get("environment", server["server"])).lower() in ("prod", "production")


def _schema_of(server: dict[str, Any]) -> str | None:
    database = server.get("database") if server["type"] in _DATABASE_IS_THE_SCHEMA else None
    return server.get("schema") or server.get("dataset") or server.get("namespace") or database


def _owners(team: list[Any] | dict[str, Any]) -> list[str]:
    """The team and its members who are owners; failing both, all its members."""
    name, members = (None, team) if isinstance(team, list) else (team.get("name"), team.get("members", []))
    present = [member for member in members if "dateOut" not in member]
    named = [name] if name else []
    named += [member["username"] for member in present if "owner" in member.get("role", "").lower()]
    return list(dict.fromkeys(named or (member["username"] for member in present)))


def _read_version(document: LocatedDict, draft: OdcsDraft) -> None:
    version, where = document["version"], document.origin.of("version")
    if validate(DatasetContract, {"dataset": "any", "version": version}, where, []):
        put(draft.contract, "version", version, where)
    else:
        draft.contract["meta"]["version"] = version
        reason = f"the version `{version}` is not one such as 2.1.0, so it cannot mark a breaking change"
        draft.skip(reason, where, None, Kind.COMPATIBILITY)


def _finish(document: LocatedDict, draft: OdcsDraft) -> DatasetContract | None:
    contract, where = draft.contract, draft.written.origin.location
    for column in draft.columns:
        settle(draft, column)
        extend(column.field, column.written, draft.problems)
    if keys := list(dict.fromkeys(map(tuple, draft.keys))):
        draft.guarantee("uniqueness", keys[0] if len(keys) == 1 else keys, where)
    # A level holds for a whole kind here, so rules that disagree leave it at its default.
    agreed = {kind: next(iter(levels)) for kind, levels in draft.levels.items() if len(levels) == 1}
    contract["severity"] = {kind: level for kind, level in agreed.items() if level}
    for written in (document, draft.written):
        extend(contract, written, draft.problems)
    return validate(DatasetContract, contract, where, draft.problems)
