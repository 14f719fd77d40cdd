"""What a producing team promises about a table."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from semantic_contracts.findings import Kind, Status, level_of
from semantic_contracts.spec.fields import Bounds, FieldRules, Range, RowScope, RuleSpec
from semantic_metrics.spec.base import OneOrMany


def _semantic_version(written: str) -> str:
    if not re.fullmatch(r"v?[0-9]{1,9}(\.[0-9]{1,9}){0,2}([-+][\w.+-]+)?", written):
        raise ValueError("must be a version such as 2.1.0")
    return written


Version = Annotated[str, AfterValidator(_semantic_version)]


class Default(RuleSpec):
    """Wraps a field's default, so that `default: null` differs from having none."""

    value: Any = None


class Deprecation(RuleSpec):
    remove_after: date | None = None
    replaced_by: str | None = None
    reason: str = ""

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {} if str(data).lower() == "true" else super().normalise(data)


class DatasetField(FieldRules):
    name: str = Field(min_length=1)
    number: int | None = Field(default=None, ge=1)
    """As in Protobuf. It identifies the field across a rename."""
    default: Default | None = None
    deprecated: Deprecation | None = None
    owner: OneOrMany[str] = ()
    fields: tuple["DatasetField", ...] = ()
    meta: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        data = super().normalise(data)
        if not isinstance(data, dict):
            return data
        if str(data.get("deprecated")).lower() == "false":
            data = data | {"deprecated": None}
        return data | {"default": Default(value=data["default"])} if "default" in data else data


class Guarantees(RuleSpec):
    freshness: str | None = None
    uniqueness: str | tuple[str | tuple[str, ...], ...] | None = None
    """Prose, the columns of one key, or a list of such lists."""
    retention: str | None = None
    row_count: Range | None = None


class Condition(RowScope, Bounds):
    """A custom rule: `sql` that each row must meet, or a `query` whose one number must be in bounds."""

    name: str | None = None
    description: str = ""
    sql: str | None = None
    query: str | None = None

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"sql": data} if isinstance(data, str) else super().normalise(data)

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        has_bounds = self.min is not None or self.max is not None
        if bool(self.sql) == bool(self.query) or has_bounds != bool(self.query):
            raise ValueError("needs either `sql`, or a `query` with `min` or `max`")
        if self.query and (self.where or self.window or self.tolerance):
            raise ValueError("has a `query`, which takes no `where`, `window` or `tolerance`")
        return self


class Consumer(RuleSpec):
    team: str
    usage: str = ""
    version: int | None = Field(default=None, ge=0)
    """The major version that it is pinned to."""

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"team": data} if isinstance(data, str) else super().normalise(data)


class Unchecked(RuleSpec):
    """A promise, read from another format, that no rule here can test. It is listed as skipped."""

    kind: Kind = Kind.CONSTRAINT
    field: str | None = None
    reason: str


class DatasetContract(RowScope):
    dataset: str = Field(min_length=1)
    version: Version = "0.0.0"
    owner: OneOrMany[str] = ()
    description: str = ""
    loaded_at_field: str | None = None
    extra_columns: Literal["allow", "warn", "fail"] = "allow"
    fields: tuple[DatasetField, ...] = Field(default=(), alias="schema")
    guarantees: Guarantees = Field(default_factory=Guarantees)
    conditions: OneOrMany[Condition] = ()
    consumers: tuple[Consumer, ...] = ()
    compatibility: Literal["backward", "forward", "full", "none"] = "backward"
    sign_offs: dict[Version, OneOrMany[str]] = Field(default_factory=dict)
    retired: OneOrMany[str] = ()
    """Names and numbers of former fields, which may not be used again."""
    severity: dict[Kind, Literal["warn", "fail", "off"]] = Field(default_factory=dict)
    unchecked: tuple[Unchecked, ...] = ()
    meta: dict[str, Any] = Field(default_factory=dict)

    def all_fields(self) -> Iterator[tuple[str, DatasetField]]:
        """Each with its path, such as `address.city`. A parent comes before its members."""
        stack = [(field.name, field) for field in reversed(self.fields)]
        while stack:
            path, field = stack.pop()
            yield path, field
            stack += [(f"{path}.{member.name}", member) for member in reversed(field.fields)]

    def level(self, kind: Kind, default: Status | None = None) -> Status | None:
        return level_of(self.severity, kind, default)
