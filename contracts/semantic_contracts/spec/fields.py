"""The rules on one column. A dataset's field and a metric's source column take the same ones."""

import re
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.durations import Duration
from semantic_lineage.core.names import ColumnName
from semantic_metrics.spec.base import OneOrMany, Spec, SpecError
from semantic_metrics.spec.grains import Grain

_MAY_BE_EMPTY = ("min", "max", "owner", "description", "meta", "default", "value")
Percent = Annotated[
    float, BeforeValidator(lambda text: str(text).removesuffix("%")), Field(gt=0, allow_inf_nan=False)
]
Format = Literal["email", "uuid", "uri", "url", "hostname", "ipv4", "ipv6", "phone", "date", "date-time"]


class PiiClass(StrEnum):
    NONE = "none"
    USER_IDENTIFIER = "user_identifier"
    CONTACT_INFO = "contact_info"
    FINANCIAL = "financial"
    SENSITIVE_ATTRIBUTE = "sensitive_attribute"


class Empty:
    """Stands in for a key with nothing after it, so that validation refuses it."""


class RuleSpec(Spec):
    """A key left empty is refused here: it would turn its rule off without a word."""

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return data | {key: Empty() for key in data if data[key] is None and key not in _MAY_BE_EMPTY}


class Tolerance(RuleSpec):
    """How many rows may break a rule: written as a count, or as a share such as `0.1%`."""

    rows: int = Field(default=0, ge=0)
    percent: Decimal = Field(default=Decimal(), ge=0, le=100)

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, str | int):
            return data
        written = re.fullmatch(r"([0-9]+)|([0-9]*\.?[0-9]+) ?%", str(data))
        if not written:
            raise ValueError("must be a count of rows, or a share such as `0.1%`")
        return {"rows": written[1]} if written[1] else {"percent": written[2]}

    def allows(self, offending: int, judged: int) -> bool:
        return offending <= self.rows or offending * 100 <= self.percent * judged

    def __str__(self) -> str:
        return (
            f"{self.percent}% of rows"
            if self.percent
            else f"{self.rows:,} row{'' if self.rows == 1 else 's'}"
        )


class RowScope(RuleSpec):
    """Which rows a rule judges, and how many of them may break it."""

    where: str | None = None
    window: Duration | None = None
    tolerance: Tolerance | None = None


class Bounds(RuleSpec):
    min: Decimal | None = None
    max: Decimal | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"has its `min` ({self.min}) above its `max` ({self.max})")
        return self

    def holds(self, value: Decimal | int) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)


class Range(Bounds):
    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("needs `min`, `max` or both")
        return self


class Distribution(RuleSpec):
    """How far a column may move from one complete period to the next."""

    mean: Percent | None = None
    """In percent of the earlier mean."""
    null_rate: Percent | None = None
    """In percentage points, as are `shares`."""
    shares: Percent | None = None
    grain: Grain = Grain.DAY

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not (self.mean or self.null_rate or self.shares):
            raise ValueError("needs `mean`, `null_rate` or `shares`, such as `mean: 50%`")
        return self


def _known_type(written: str) -> str:
    parse_type(written)
    return written


def _regular_expression(pattern: str) -> str:
    try:
        # Python does not know Unicode's classes, which engines do.
        re.compile(re.sub(r"\\[pP]\{\w+\}", "x", pattern))
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is no regular expression: {error}") from None
    return pattern


class FieldRules(RowScope):
    type: Annotated[str, AfterValidator(_known_type)] | None = None
    required: bool = False
    unique: bool = False
    enum: tuple[str | None, ...] | None = None
    constraints: OneOrMany[str] = ()
    pattern: Annotated[str, AfterValidator(_regular_expression)] | None = None
    format: Format | None = None
    references: str | None = None
    cardinality: Literal["one_to_one", "many_to_one", "one_to_many", "many_to_many"] | None = None
    distribution: Distribution | None = None
    pii_classification: PiiClass | None = None
    description: str = ""

    @model_validator(mode="after")
    def _refers_to_a_column(self) -> Self:
        if self.references is not None and not all(self.parent):
            raise SpecError("`references` must name a table and its column, as `schema.table.column`")
        if self.cardinality and not self.references:
            raise SpecError("`cardinality` needs `references`")
        return self

    @property
    def parent(self) -> ColumnName:
        """What it `references`. Both parts are empty where it references nothing."""
        return ColumnName(*(self.references or "").rpartition(".")[::2])

    @property
    def value_sets(self) -> dict[str, tuple[str, ...]]:
        """By the key that declares each. Whether NULL is allowed is for `required` to say."""
        sets = {key: getattr(self, key, None) for key in ("expected_values", "enum")}
        return {
            key: tuple(v for v in each if v is not None) for key, each in sets.items() if each is not None
        }
