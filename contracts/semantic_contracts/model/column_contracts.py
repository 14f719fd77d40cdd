"""A column's rules with who made them: a metric's contract, or its table's."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from semantic_contracts.findings import Kind, Status, Subject, level_of
from semantic_contracts.spec.fields import FieldRules, RowScope, Tolerance
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName


class RowSelection(NamedTuple):
    where: tuple[str, ...] = ()
    window: timedelta | None = None
    tolerance: Tolerance | None = None

    @property
    def is_partial(self) -> bool:
        return bool(self.where or self.window)

    @classmethod
    def of(cls, *scopes: RowScope) -> "RowSelection":
        """From the innermost outward. Every `where` applies, and the nearest window and tolerance."""
        windows, tolerances = [scope.window for scope in scopes], [scope.tolerance for scope in scopes]
        where = tuple(scope.where for scope in scopes if scope.where)
        return cls(where, next(filter(None, windows), None), next(filter(None, tolerances), None))


@dataclass(frozen=True, eq=False)
class ColumnContract:
    column: ColumnName
    rules: FieldRules
    scope: RowSelection
    severity: Mapping[Kind, str]
    metric: str = ""
    """Empty for a field of a dataset contract."""

    @property
    def subject(self) -> Subject:
        return Subject.of(self.column)

    def level(self, kind: Kind, default: Status | None = None) -> Status | None:
        return level_of(self.severity, kind, default)

    def location(self, key: str) -> Location | None:
        return self.rules.location(key)

    def variant(self, *keys: str) -> str:
        """Rules on one column are one fact only if they ask the same of the same rows."""
        asked = (str(getattr(self.rules, key)) for key in keys)
        return "".join(" ".join((*asked, *self.scope.where)).split())
