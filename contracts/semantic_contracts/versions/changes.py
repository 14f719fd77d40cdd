"""Every difference in meaning between two versions of a contract, and the modes that each breaks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_contracts.spec.serialize import as_written
from semantic_contracts.versions.pairing import Pair, pair_fields
from semantic_contracts.versions.widening import holds
from semantic_contracts.wording import counted, listed, quoted
from semantic_metrics.spec.base import Spec

Aspect = Literal["added", "removed", "renamed", "shape", "enum", "description", "deprecated", "rule"]
BACKWARD, FORWARD = frozenset({"backward", "full"}), frozenset({"forward", "full"})
_EITHER, _NEITHER = BACKWARD | FORWARD, frozenset[str]()
# Who owns or reads a table may change within a version, since the promise stays the same.
_NOT_RULES = {"owner", "meta", "description", "consumers", "sign_offs", "retired", "dataset", "version"}
_COMPARED_APART = {"schema", "fields", "name", "type", "required", "enum", "deprecated"}


@dataclass(frozen=True)
class SchemaChange:
    field: Pair | None
    """None for the table as a whole."""
    aspect: Aspect
    text: str
    """What follows the name of the field or the table. It quotes no value, which may be personal."""
    breaks: frozenset[str] = _NEITHER
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return self.field.path if self.field else ""

    def with_values(self) -> str:
        values = self.gained or self.lost
        return self.text + (f" ({listed(map(quoted, values))})" if values else "")


def changes_between(old: DatasetContract, new: DatasetContract) -> Iterator[SchemaChange]:
    for pair in pair_fields(old, new):
        if pair.old and pair.new:
            yield from _field_changes(pair, pair.old, pair.new)
        elif pair.old:
            yield SchemaChange(pair, "removed", "was removed", FORWARD if pair.old.required else _NEITHER)
        elif pair.new and pair.new.required and (pair.new.default is None or pair.new.default.value is None):
            yield SchemaChange(pair, "added", "was added as a required field with no default", BACKWARD)
        else:
            yield SchemaChange(pair, "added", "was added")
    yield from _other_changes(None, old, new)


def _field_changes(pair: Pair, old: DatasetField, new: DatasetField) -> Iterator[SchemaChange]:
    change = partial(SchemaChange, pair)
    if old.name.lower() != new.name.lower():
        verb = "was renamed" if old.number and new.number else "looks renamed"
        yield change("renamed", f"{verb} to {new.name}", _EITHER)
    if old.number and new.number and old.number != new.number:
        yield change("shape", f"changed its number from {old.number} to {new.number}", _EITHER)
    if old.required != new.required:
        text, breaks = ("became required", BACKWARD) if new.required else ("became optional", FORWARD)
        yield change("shape", text, breaks)
    yield from _type_changes(pair, old.type, new.type)
    yield from _enum_changes(pair, old.enum, new.enum)
    if as_written(old.deprecated) != as_written(new.deprecated):
        yield change("deprecated", deprecation_notice(new) or "is no longer deprecated")
    yield from _other_changes(pair, old, new)


def deprecation_notice(field: DatasetField) -> str:
    if not field.deprecated:
        return ""
    last_day, heir = field.deprecated.remove_after, field.deprecated.replaced_by
    return (
        "is deprecated"
        + (f" and goes after {last_day}" if last_day else "")
        + (f": use {heir}" if heir else "")
    )


def _type_changes(pair: Pair, old: str | None, new: str | None) -> Iterator[SchemaChange]:
    if old and new and not holds(new, old):
        yield SchemaChange(pair, "shape", f"changed its type from {old} to {new}", _EITHER)
    elif old and not (new and holds(old, new)):
        yield SchemaChange(pair, "shape", f"widened its type from {old} to {new or 'any'}", FORWARD)
    elif new and not old:
        yield SchemaChange(pair, "shape", f"now declares its type, {new}")


def _enum_changes(
    pair: Pair, old: tuple[str | None, ...] | None, new: tuple[str | None, ...] | None
) -> Iterator[SchemaChange]:
    if old is not None and new is not None:
        # Whether NULL is allowed is for `required` to say.
        before, after = ({value for value in values if value is not None} for values in (old, new))
        if lost := tuple(sorted(before - after)):
            yield SchemaChange(pair, "enum", f"lost {counted(len(lost), 'enum value')}", BACKWARD, lost=lost)
        if gained := tuple(sorted(after - before)):
            yield SchemaChange(
                pair, "enum", f"gained {counted(len(gained), 'enum value')}", FORWARD, gained=gained
            )
    elif new is not None:
        yield SchemaChange(pair, "enum", "was narrowed to an enum", BACKWARD)
    elif old is not None:
        yield SchemaChange(pair, "enum", "is no longer limited to an enum", FORWARD)


def _other_changes(pair: Pair | None, old: Spec, new: Spec) -> Iterator[SchemaChange]:
    before, after = as_written(old), as_written(new)
    if before.get("description", "").split() != after.get("description", "").split():
        yield SchemaChange(pair, "description", "has a new description")
    skipped = (
        _NOT_RULES | _COMPARED_APART | ({"number"} if "number" in before and "number" in after else set())
    )
    keys = sorted((before.keys() | after.keys()) - skipped)
    if changed := [f"`{key}`" for key in keys if _entry(before, key) != _entry(after, key)]:
        yield SchemaChange(pair, "rule", f"changed its {listed(changed)}")


def _entry(written: dict[str, Any], key: str) -> object:
    """`default: null` differs from no default, and the order of rules means nothing."""
    value = written.get(key, ...)
    return sorted(map(str, value)) if isinstance(value, list) and key != "default" else value
