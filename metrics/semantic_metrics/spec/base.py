"""The base of everything that users write in YAML.

The YAML reader hands over every scalar as the text in the file (or None), so `NO` and `010` keep their
spelling, and a field's annotation decides whether its text is a number, a flag or a word.
"""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from semantic_lineage.core.errors import Location

T = TypeVar("T")
ORIGIN = "__origin__"
LENIENT = {"lenient": True}
"""The validation context in which unknown keys are passed over."""


@dataclass(frozen=True)
class Origin:
    """Where a mapping or a list starts, and the line of each of its keys or items."""

    location: Location
    lines: dict[str | int, int]

    def of(self, key: str | int) -> Location:
        return Location(self.location.file, self.lines.get(key, self.location.line))


class LocatedDict(dict[str, Any]):
    origin: Origin


class LocatedList(list[Any]):
    origin: Origin


class SpecError(ValueError):
    """A validator's whole sentence. A plain ValueError completes one, such as "`grain` must be …"."""


@dataclass(frozen=True)
class UnknownKey:
    """Stands in for the value of a key that is not understood, so that its error can suggest one."""

    valid: tuple[str, ...]


def only(mapping: dict[str, Any], *keys: str) -> LocatedDict:
    """A copy with just these keys, which still knows where they were written."""
    part = LocatedDict({key: value for key, value in mapping.items() if key in keys})
    if isinstance(mapping, LocatedDict) and hasattr(mapping, "origin"):
        part.origin = Origin(mapping.origin.location, dict(mapping.origin.lines))
    return part


def without(mapping: dict[str, Any], *keys: str) -> LocatedDict:
    return only(mapping, *(key for key in mapping if key not in keys))


def moved(mapping: LocatedDict, **new_keys: str) -> LocatedDict:
    """A copy in which some keys have new names, and their old lines."""
    renamed = without(mapping, *new_keys)
    for old, new in new_keys.items():
        if old in mapping:
            renamed[new] = mapping[old]
            if old in mapping.origin.lines:
                renamed.origin.lines[new] = mapping.origin.lines[old]
    return renamed


def refusing_others(mapping: dict[str, Any], *valid: str) -> LocatedDict:
    """A copy whose other keys any `Spec` will refuse, with a suggestion from `valid`."""
    marked = without(mapping)
    marked.update({key: UnknownKey(valid) for key in mapping if key not in valid})
    return marked


class Spec(BaseModel):
    """An immutable piece of YAML that refuses unknown keys and remembers where it was written."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    written_at: Any = Field(default=None, alias=ORIGIN, exclude=True, repr=False)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """Rewrite a shorthand or another spelling as this class's own keys, leaving `data` as it is."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _locate(cls, written: Any, info: ValidationInfo) -> Any:
        data = cls.normalise(written)
        if not isinstance(data, dict):
            return data
        valid = _keys_of(cls)
        strict = cls.model_config.get("extra") == "forbid" and info.context is not LENIENT
        # `key:` with nothing after it means that the key is not set.
        known = {key: value for key, value in data.items() if key in valid and value is not None}
        unknown = {key: UnknownKey(valid) for key in data if strict and key not in valid}
        unknown |= {key: value for key, value in data.items() if isinstance(value, UnknownKey)}
        return {**known, ORIGIN: getattr(written, "origin", None), **unknown}

    def location(self, key: str = "") -> Location | None:
        """Where `key` was written, else where this piece starts."""
        return self.written_at.of(key) if isinstance(self.written_at, Origin) else None


@cache
def _keys_of(spec: type[Spec]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in spec.model_fields.items() if name != "written_at")


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


OneOrMany = Annotated[tuple[T, ...], BeforeValidator(as_list)]
