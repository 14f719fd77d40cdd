"""A quality rule's operators, as a tolerance, as bounds, or as a test inside its query."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from semantic.formats.odcs.sql import number

_COMPARISONS = {
    "mustBe": "=",
    "mustNotBe": "<>",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
    "mustBeBetween": "BETWEEN",
    "mustNotBeBetween": "NOT BETWEEN",
}
OPERATORS = tuple(_COMPARISONS)
# A tolerance includes its bound, so `under 1%` is the share just below it.
_JUST_UNDER = Decimal("1e-9")


@dataclass(frozen=True)
class Limit:
    comparison: str
    values: tuple[Decimal, ...]

    @classmethod
    def all_in(cls, rule: dict[str, Any]) -> list[Self] | None:
        """None where one of them compares with something other than a number."""
        limits = []
        for key in (key for key in OPERATORS if key in rule):
            values = [number(each) for each in (rule[key] if key.endswith("Between") else [rule[key]])]
            if None in values:
                return None
            limits.append(cls(_COMPARISONS[key], tuple(sorted(each for each in values if each is not None))))
        return limits

    def __str__(self) -> str:
        return f"{self.comparison} " + " AND ".join(f"{value:f}" for value in self.values)

    def bounds(self, *, is_count: bool) -> dict[str, Decimal] | None:
        """Ours are inclusive, which a strict comparison can be made only for whole numbers."""
        low, high = self.values[0], self.values[-1]
        if is_count and self.comparison == ">":
            return {"min": Decimal(math.floor(low) + 1)}
        if is_count and self.comparison == "<":
            return {"max": Decimal(math.ceil(high) - 1)}
        both = {"min": low, "max": high}
        return {"=": both, "BETWEEN": both, ">=": {"min": low}, "<=": {"max": high}}.get(self.comparison)

    def tolerance(self, *, is_percent: bool) -> str | None:
        """How many rows may offend, if this is only a ceiling."""
        bounds = self.bounds(is_count=not is_percent) or {}
        if is_percent and self.comparison == "<":
            bounds = {"max": self.values[0] - _JUST_UNDER}
        if bounds.get("min", 0) > 0 or bounds.get("max", -1) < 0:
            return None
        most = bounds["max"]
        return f"{min(most, Decimal(100)):f}%" if is_percent and most else str(math.floor(most))

    def on(self, query: str, *, is_count: bool) -> dict[str, Any]:
        """The keys of a condition."""
        bounds = self.bounds(is_count=is_count)
        return {"query": query, **bounds} if bounds else holds(query, str(self))


def holds(query: str, comparison: str) -> dict[str, Any]:
    # The line break ends a trailing comment.
    return {"query": f"SELECT CASE WHEN ({query}\n) {comparison} THEN 1 ELSE 0 END", "min": 1}
