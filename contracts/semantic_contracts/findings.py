"""Everything that is wrong is a finding. Reports, state and notifications know nothing else."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple, Self

from semantic_lineage.core.errors import Location

MAX_VALUES = 20
MAX_VALUE_LENGTH = 200


class Kind(StrEnum):
    """Listed from cause to effect, which is the order in which findings are told."""

    SCHEMA = "schema"
    LINEAGE_CHANGE = "lineage_change"
    VALUE_SET = "value_set"
    SEMANTIC_DRIFT = "semantic_drift"
    REQUIRED = "required"
    UNIQUE = "unique"
    REFERENCE = "reference"
    CONSTRAINT = "constraint"
    PATTERN = "pattern"
    CARDINALITY = "cardinality"
    VOLUME = "volume"
    DISTRIBUTION = "distribution"
    FRESHNESS = "freshness"
    LINEAGE_MISMATCH = "lineage_mismatch"
    RETENTION = "retention"
    DEPRECATION = "deprecation"
    PII = "pii"
    COMPATIBILITY = "compatibility"
    VALUE_RANGE = "value_range"
    MAX_CHANGE = "max_change"
    ANOMALY = "anomaly"
    CONTRACT_CHANGE = "contract_change"

    @classmethod
    def of_values(cls) -> tuple["Kind", ...]:
        """The kinds that judge a metric's value, and so have causes."""
        return cls.VALUE_RANGE, cls.MAX_CHANGE, cls.ANOMALY


class Status(StrEnum):
    """The outcome of a check, a metric or a run, worst first. The first three are a finding's levels."""

    FAIL = "fail"
    ERROR = "error"
    WARN = "warn"
    PASS = "pass"
    SKIPPED = "skipped"

    @property
    def rank(self) -> int:
        return _RANKS[self]


DEFAULT_LEVELS = dict.fromkeys(Kind, Status.WARN) | dict.fromkeys(
    (
        Kind.SCHEMA,
        Kind.REQUIRED,
        Kind.UNIQUE,
        Kind.REFERENCE,
        Kind.CONSTRAINT,
        Kind.PATTERN,
        Kind.CARDINALITY,
        Kind.COMPATIBILITY,
        Kind.VALUE_RANGE,
    ),
    Status.FAIL,
)
_RANKS = {status: rank for rank, status in enumerate(Status)}
_KIND_RANKS = {kind: rank for rank, kind in enumerate(Kind)}


def level_of(severity: Mapping[Kind, str], kind: Kind, default: Status | None = None) -> Status | None:
    """None where that kind is off."""
    chosen = severity.get(kind, default or DEFAULT_LEVELS[kind])
    return None if chosen == "off" else Status(chosen)


def worst(statuses: Iterable[Status]) -> Status:
    return min((Status.PASS, *statuses), key=_RANKS.__getitem__)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]


class Detail(NamedTuple):
    label: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    id: str
    """The same for the same problem in every run."""
    kind: Kind
    level: Status
    subject: str
    message: str
    metrics: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    expected: str = ""
    seen: str = ""
    observed: Mapping[str, Any] = field(default_factory=dict)
    causes: tuple[str, ...] = ()
    details: tuple[Detail, ...] = ()
    """Sentences for people, such as the evidence for each cause."""
    paths: Mapping[str, list[str]] = field(default_factory=dict)
    """For each affected metric, a chain of names from the subject down to it."""
    exposures: tuple[str, ...] = ()
    location: Location | None = None
    hint: str = ""
    muted_until: datetime | None = None
    alert: bool = True
    substance: frozenset[str] = frozenset()
    """Marks of the facts behind it. Owners hear again only when a mark is new to them."""

    @property
    def order(self) -> tuple[int, int, str]:
        return self.level.rank, _KIND_RANKS[self.kind], self.subject

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind.value,
            "level": self.level.value,
            "subject": self.subject,
            "metrics": list(self.metrics),
            "owners": list(self.owners),
            "message": self.message,
            "expected": self.expected,
            "seen": self.seen,
            "observed": dict(self.observed),
            "causes": list(self.causes),
            "details": [detail._asdict() for detail in self.details],
            "paths": dict(self.paths),
            "exposures": list(self.exposures),
            "location": self.location._asdict() if self.location else None,
            "hint": self.hint,
            "muted_until": self.muted_until and self.muted_until.isoformat(),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        typed = {
            "kind": Kind(data["kind"]),
            "details": tuple(Detail(**detail) for detail in data["details"]),
            "level": Status(data["level"]),
            "muted_until": data.get("muted_until") and datetime.fromisoformat(data["muted_until"]),
            "location": Location(**data["location"]) if data["location"] else None,
            **{key: tuple(data[key]) for key in ("metrics", "owners", "causes", "exposures")},
        }
        return cls(**{**data, **typed})


@dataclass(frozen=True)
class Check:
    """What became of one rule."""

    kind: Kind
    subject: str
    status: Status
    message: str = ""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(Kind(data["kind"]), data["subject"], Status(data["status"]), data["message"])
