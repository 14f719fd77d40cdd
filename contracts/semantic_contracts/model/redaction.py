"""The one way by which a value from the warehouse gets into a finding, a message or the state."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from semantic_contracts.findings import Check, Detail, Evidence, Finding
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.texts import without_values
from semantic_contracts.pii.shapes import looks_personal
from semantic_contracts.wording import clip, counted, listed, quoted
from semantic_lineage.core.names import ColumnName

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_QUOTING = ("message", "expected", "seen", "observed", "evidence", "details", "hint")
Told = TypeVar("Told", Finding, Check)
Columns = Iterable[ColumnName]
"""Where the values come from."""


class ShownValues(NamedTuple):
    seen: str
    observed: dict[str, Any]
    is_withheld: bool


@dataclass(frozen=True)
class Redactor:
    metrics: MetricGraph
    baselines: Baselines

    def allows(self, columns: Columns, values: Iterable[object] = ()) -> bool:
        """Not if the columns are classed as personal or are new, nor if the values look personal."""
        classes, lineage = self.metrics.classes, self.metrics.definitions.lineage
        for column in columns:
            origins = classes.origins(column)
            if classes.personal(column) or any(classes.is_new(name, self.baselines) for name in origins):
                return False
            # SQL that cannot be traced may read any table, as `query_table()` does.
            if classes.has_personal and lineage.unresolved({name.table for name in origins}):
                return False
        return not any(map(looks_personal, values))

    def counts(
        self, columns: Columns, commonest: Sequence[tuple[str, int]], distinct: int, noun: str = "value"
    ) -> ShownValues:
        """The commonest of `distinct` values, each with its rows, or else only how many there are."""
        observed: dict[str, Any] = {"distinct": distinct}
        if not self.allows(columns, (value for value, _ in commonest)):
            return ShownValues(f"{counted(distinct, noun)}, withheld as personal data", observed, True)
        values = Counter[str]()
        for value, count in commonest:
            values[clip(str(value))] += count
        each = (f"{quoted(value)} in {counted(count, 'row')}" for value, count in commonest)
        return ShownValues(listed(each, total=distinct), observed | {"values": dict(values)}, False)

    def groups(self, columns: Columns, groups: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """The labels of a metric's groups, or a mark in the place of each."""
        is_open = self.allows(columns, (label for group in groups for label in group))
        return [group if is_open else ("(withheld)",) * len(group) for group in groups]

    def without_environment(self, told: Told) -> Told:
        """Messages can quote SQL, and with it what a model read from the environment."""
        secrets = self.metrics.definitions.secrets
        if not secrets:
            return told

        def clean(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {clean(key): clean(item) for key, item in value.items()}
            if isinstance(value, Evidence | Detail):
                text = clean(value.text)
                return value._replace(text=text) if isinstance(value, Detail) else replace(value, text=text)
            if isinstance(value, list | tuple):
                return type(value)(map(clean, value))
            return without_values(value, secrets) if type(value) is str else value

        return replace(told, **{key: clean(getattr(told, key)) for key in _QUOTING if hasattr(told, key)})


def without_cells(reason: str) -> str:
    """Why a file cannot be read. Its line is named, so the cell need not be quoted unless it is harmless."""
    return _QUOTED.sub(lambda cell: cell[0] if len(cell[0]) <= 3 else "a value", reason)
