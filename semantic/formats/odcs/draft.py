"""A dataset contract in the making, in our own keys, each of which keeps its line in the ODCS file."""

from dataclasses import dataclass, field
from typing import Any

from semantic.formats.odcs.sql import identifier
from semantic_contracts.findings import Kind
from semantic_lineage.core.errors import Location, Problem
from semantic_metrics.spec.base import LocatedDict, LocatedList, Origin

EXTENSION = "metricContracts"
"""The custom property that holds, in our own keys, what the standard cannot say."""


def entry(where: Location, **values: Any) -> LocatedDict:
    mapping = LocatedDict({key: value for key, value in values.items() if value is not None})
    mapping.origin = Origin(where, {})
    return mapping


def put(mapping: LocatedDict, key: str, value: Any, where: Location) -> None:
    mapping[key] = value
    mapping.origin.lines[key] = where.line


def append(mapping: LocatedDict, key: str, value: Any, where: Location) -> None:
    if key not in mapping:
        put(mapping, key, LocatedList(), where)
        mapping[key].origin = Origin(where, {})
    mapping[key].origin.lines[len(mapping[key])] = where.line
    mapping[key].append(value)


def is_true(written: object) -> bool:
    return str(written).lower() == "true"


def keep_facts(into: LocatedDict, written: dict[str, Any], *, but: tuple[str, ...]) -> None:
    """Whatever became no rule goes under `meta`."""
    meta = into.setdefault("meta", {})
    meta.update({key: value for key, value in written.items() if key not in (*but, "customProperties")})
    for custom in written.get("customProperties", ()):
        if custom["property"] in meta:
            meta.setdefault("otherCustomProperties", []).append(custom)
        elif custom["property"] != EXTENSION:
            meta[custom["property"]] = custom if custom.keys() - {"property", "value"} else custom["value"]


def extend(into: LocatedDict, written: LocatedDict, problems: list[Problem]) -> None:
    for custom in written.get("customProperties", ()):
        if custom["property"] != EXTENSION:
            continue
        if isinstance(custom["value"], LocatedDict):
            _merge(into, custom["value"])
        else:
            problems.append(Problem(f"`{EXTENSION}` must hold a mapping", custom.origin.of("value")))


def _merge(into: LocatedDict, ours: LocatedDict) -> None:
    for key, value in ours.items():
        where = ours.origin.of(key)
        if key in ("constraints", "conditions", "unchecked") and isinstance(into.get(key), LocatedList):
            for item in value if isinstance(value, list) else [value]:
                append(into, key, item, where)
        elif isinstance(into.get(key), dict) and isinstance(value, dict):
            into[key].update(value)
        else:
            put(into, key, value, where)


@dataclass(frozen=True)
class Claim:
    """One rule on a column. ODCS gives each its own tolerance, whereas a field has one for all."""

    key: str
    value: Any
    where: Location
    tolerance: str | None = None
    level: str | None = None


@dataclass
class OdcsProperty:
    path: tuple[str, ...]
    written: LocatedDict
    field: LocatedDict
    claims: list[Claim]

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def sql(self) -> str:
        return identifier(*self.path)

    @property
    def is_numeric(self) -> bool:
        return self.written.get("logicalType") in ("integer", "number")


@dataclass
class OdcsDraft:
    written: LocatedDict
    """The schema object."""
    contract: LocatedDict
    minor: int
    problems: list[Problem]
    columns: list[OdcsProperty] = field(default_factory=list)
    keys: list[list[str]] = field(default_factory=list)
    levels: dict[Kind, set[str | None]] = field(default_factory=dict)

    @property
    def table(self) -> str:
        return str(self.contract["dataset"])

    def is_called(self, name: str) -> bool:
        return name.lower() in _names(self.written)

    def column(self, steps: list[str]) -> OdcsProperty | None:
        """By its properties' names, ids or physical names."""
        found = None
        for step in steps:
            parent: tuple[str, ...] = found.path if found else ()
            members = [each for each in self.columns if each.path[:-1] == parent]
            # One property's name may be another's id.
            members.sort(key=lambda each: each.written["name"] != step)
            found = next((each for each in members if step.lower() in _names(each.written)), None)
            if not found:
                break
        return found

    def column_name(self, steps: list[str]) -> str:
        """A contract need not list every column."""
        column = self.column(steps)
        return column.name if column else ".".join(steps)

    def guarantee(self, key: str, value: Any, where: Location) -> None:
        put(self.contract.setdefault("guarantees", entry(where)), key, value, where)

    def guaranteed(self, key: str) -> Any:
        return self.contract.get("guarantees", {}).get(key)

    def add_condition(self, where: Location, level: str | None = None, **condition: Any) -> None:
        append(self.contract, "conditions", entry(where, **condition), where)
        self.note_level(Kind.CONSTRAINT, level)

    def note_level(self, kind: Kind, level: str | None) -> None:
        self.levels.setdefault(kind, set()).add(level)

    def skip(
        self, reason: str, where: Location, column: OdcsProperty | None, kind: Kind = Kind.CONSTRAINT
    ) -> None:
        skipped = entry(where, kind=kind, field=column.name if column else None, reason=reason)
        append(self.contract, "unchecked", skipped, where)


def _names(written: LocatedDict) -> set[str]:
    return {written[key].lower() for key in ("name", "id", "physicalName") if key in written}
