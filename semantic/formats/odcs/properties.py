"""A schema object's properties, as fields."""

from semantic.formats.odcs.draft import (
    Claim,
    OdcsDraft,
    OdcsProperty,
    append,
    entry,
    is_true,
    keep_facts,
    put,
)
from semantic.formats.odcs.options import read_options, read_type
from semantic.formats.odcs.sql import identifier
from semantic_contracts.findings import Kind
from semantic_contracts.spec.fields import PiiClass
from semantic_metrics.spec.base import LocatedDict

_READ = (
    *("name", "physicalName", "description", "logicalType", "physicalType", "logicalTypeOptions"),
    *("required", "unique", "enum", "properties", "relationships", "quality", "classification", "deprecated"),
)
_GUARDED = ("restricted", "confidential", "sensitive", "secret", "private", "personal", "pii", "phi")


def class_of(classification: str) -> PiiClass | None:
    """A word such as `restricted` does not say which personal data it is, only that it must not be shown."""
    word = classification.strip().lower()
    if word in tuple(PiiClass):
        return PiiClass(word)
    if word == "public":
        return PiiClass.NONE
    return PiiClass.SENSITIVE_ATTRIBUTE if word.rpartition(" ")[2] in _GUARDED else None


def read_properties(draft: OdcsDraft) -> None:
    _read_members(draft, draft.written, None)
    key = [column for column in draft.columns if is_true(column.written.get("primaryKey"))]
    key.sort(key=lambda column: float(column.written.get("primaryKeyPosition", -1)))
    for column in key:
        where = column.written.origin.of("primaryKey")
        column.claims.append(Claim("required", True, where))
        if len(key) == 1:
            column.claims.append(Claim("unique", True, where))
    if len(key) > 1:
        draft.keys.append([column.name for column in key])
        draft.note_level(Kind.UNIQUE, None)


def _read_members(draft: OdcsDraft, holder: LocatedDict, parent: OdcsProperty | None) -> None:
    into, key = (parent.field, "fields") if parent else (draft.contract, "schema")
    for written in holder.get("properties", ()):
        where = written.origin.location
        if written.get("semanticType") == "measure" and "transformLogic" in written:
            draft.contract["meta"].setdefault("measures", []).append(written)
            reason = f"`{written['name']}` is a measure, not a column; declare it as a metric"
            draft.skip(reason, where, None, Kind.SCHEMA)
            continue
        name = written.get("physicalName") or written["name"]
        column = OdcsProperty((*(parent.path if parent else ()), name), written, entry(where, name=name), [])
        append(into, key, column.field, where)
        draft.columns.append(column)
        _read_property(draft, column)
        _read_members(draft, written, column)
        _require_members(draft, column)


def _require_members(draft: OdcsDraft, parent: OdcsProperty) -> None:
    """An object's `required` list binds only the rows that have the object."""
    options = parent.written.get("logicalTypeOptions", {})
    for name in options["required"] if isinstance(options.get("required"), list) else ():
        member = draft.column([*parent.path, name])
        path = member.path if member else (*parent.path, name)
        condition = f"{parent.sql} IS NULL OR {identifier(*path)} IS NOT NULL"
        draft.add_condition(options.origin.of("required"), name=f"{'.'.join(path)}: required", sql=condition)


def _read_property(draft: OdcsDraft, column: OdcsProperty) -> None:
    written, field = column.written, column.field
    keep_facts(field, written, but=_READ)
    if written["name"] != field["name"]:
        field["meta"]["name"] = written["name"]
    if "description" in written:
        put(field, "description", written["description"], written.origin.of("description"))
    for flag in ("required", "unique"):
        if is_true(written.get(flag)):
            column.claims.append(Claim(flag, True, written.origin.of(flag)))
    if "enum" in written:
        column.claims.append(
            Claim("enum", [each["value"] for each in written["enum"]], written.origin.of("enum"))
        )
        if any(len(each) > 1 for each in written["enum"]):
            field["meta"]["enum"] = written["enum"]
    if classification := written.get("classification"):
        if pii_class := class_of(classification):
            put(field, "pii_classification", pii_class, written.origin.of("classification"))
        if classification not in (pii_class, "public"):
            field["meta"]["classification"] = classification
    if is_true(written.get("deprecated")):
        put(field, "deprecated", entry(written.origin.of("deprecated")), written.origin.of("deprecated"))
    read_type(draft, column)
    read_options(draft, column)
