"""A metric's `contracts` block."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from semantic_contracts.findings import Kind, Status, level_of
from semantic_contracts.spec.durations import LONGEST, Duration
from semantic_contracts.spec.fields import FieldRules, Range, RuleSpec
from semantic_contracts.wording import limits
from semantic_lineage.core.errors import Location
from semantic_metrics.spec.base import OneOrMany
from semantic_metrics.spec.grains import Grain

Hours = Annotated[float, Field(gt=0, lt=LONGEST / timedelta(hours=1))]
HoursOrOff = Annotated[
    Hours | None, BeforeValidator(lambda value: None if str(value).lower() == "off" else value)
]


class SourceColumn(FieldRules):
    table: str
    column: str
    expected_values: tuple[str | None, ...] | None = None


class ValueRange(Range):
    grain: Grain | None = None
    periods: int = Field(default=1, ge=1, le=1000)
    settle: Duration = timedelta()
    group_by: OneOrMany[str] = ()
    alert_on_breach: bool = True

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if self.grain is None and (self.periods > 1 or self.settle):
            raise ValueError("needs a `grain` to use `periods` or `settle`")
        return self

    @property
    def phrase(self) -> str:
        scope = f"each {self.grain}" if self.grain else "over all data"
        return f"{limits(self.min, self.max)} {scope}" + (
            f", for each {' and '.join(self.group_by)}" if self.group_by else ""
        )


class OverTime(RuleSpec):
    grain: Grain = Grain.DAY
    settle: Duration = timedelta()


class MaxChange(OverTime):
    percent: float = Field(gt=0, allow_inf_nan=False)


class Anomaly(OverTime):
    min_change_percent: float = Field(default=10, ge=0, allow_inf_nan=False)


class Restatement(RuleSpec):
    after: Duration = timedelta(days=7)
    percent: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class MetricContract(RuleSpec):
    owner: OneOrMany[str] = ()
    shown_as: Literal["percent", "number"] | None = None
    source_columns: tuple[SourceColumn, ...] = ()
    value_range: OneOrMany[ValueRange] = ()
    max_change: OneOrMany[MaxChange] = ()
    anomaly: OneOrMany[Anomaly] = ()
    restatement: Restatement | None = None
    freshness_sla_hours: Hours | None = None
    freshness_exceptions: dict[str, HoursOrOff] = Field(default_factory=dict)
    resolve_after: int | None = Field(default=None, ge=1)
    severity: dict[Kind, Literal["warn", "fail", "off"]] = Field(default_factory=dict)

    @property
    def group_by(self) -> tuple[str, ...]:
        """What its rules group by, which is part of the metric's lineage."""
        return tuple(sorted({name.lower() for bounds in self.value_range for name in bounds.group_by}))

    @property
    def over_time(self) -> tuple[OverTime, ...]:
        return *self.anomaly, *self.max_change

    @property
    def value_rules(self) -> tuple[ValueRange | OverTime, ...]:
        return *self.value_range, *self.over_time

    def limits_age_of(self, table: str) -> bool:
        return self.freshness_sla_hours is not None or table in self.freshness_exceptions

    def age_limit(self, table: str) -> tuple[timedelta | None, Location | None]:
        """How old a table may be, and where that is said."""
        hours = self.freshness_exceptions.get(table, self.freshness_sla_hours)
        key = "freshness_exceptions" if table in self.freshness_exceptions else "freshness_sla_hours"
        return None if hours is None else timedelta(hours=hours), self.location(key)

    def level(self, kind: Kind, default: Status | None = None) -> Status | None:
        """The level of this metric's findings of a kind, or None where that kind is off."""
        return level_of(self.severity, kind, default)


class SideContract(MetricContract):
    """An entry of `metric_contracts:`."""

    metric: str
