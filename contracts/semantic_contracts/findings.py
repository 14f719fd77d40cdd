"""Everything that is wrong is a finding. Reports, state and notifications know nothing else."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self, cast

from semantic_contracts.json_codec import NOT_IN_JSON, AsObject, Instant, from_json, to_json
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName

MAX_VALUES = 20
MAX_VALUE_LENGTH = 200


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


class Symptom(StrEnum):
    """What a piece of evidence shows. The last three are no fault in themselves."""

    MISSING_ROWS = "missing_rows"
    DUPLICATES = "duplicates"
    FAN_OUT = "fan_out"
    LOST_MATCHES = "lost_matches"
    NULLS = "nulls"
    PLACEHOLDER = "placeholder"
    UNIT = "unit"
    SIGN = "sign"
    TIME_SHIFT = "time_shift"
    VALUE_CHANGE = "value_change"
    REMAPPED = "remapped"
    STALE_SOURCE = "stale_source"
    STALE_BUILD = "stale_build"
    SQL_CHANGE = "sql_change"
    OTHER = "other"
    VOLUME = "volume"
    SHARE = "share"
    SEGMENT = "segment"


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
    DATA_FAULT = "data_fault"
    REJECTION = "rejection"
    LINEAGE_MISMATCH = "lineage_mismatch"
    RETENTION = "retention"
    DEPRECATION = "deprecation"
    PII = "pii"
    COMPATIBILITY = "compatibility"
    VALUE_RANGE = "value_range"
    MAX_CHANGE = "max_change"
    ANOMALY = "anomaly"
    RESTATEMENT = "restatement"
    CONTRACT_CHANGE = "contract_change"

    @property
    def traits(self) -> "Traits":
        return _TRAITS.get(self, Traits())


class Traits(NamedTuple):
    """What code outside a rule may want to know about a kind of finding."""

    level: Status = Status.WARN
    symptom: Symptom = Symptom.OTHER
    weight: float = 0
    """How telling it is as the cause of a metric's move, from 0, for a kind that is never one, to 1."""
    judges_value: bool = False
    """It judges a metric's value, and so has causes."""
    needs_approval: bool = False
    """Somebody made it on purpose, and it ends on purpose too, so it does not flap."""
    can_be_turned_off: bool = True


_TRAITS = {
    Kind.SCHEMA: Traits(Status.FAIL, weight=1),
    Kind.LINEAGE_CHANGE: Traits(Status.WARN, Symptom.SQL_CHANGE, 0.88, needs_approval=True),
    Kind.VALUE_SET: Traits(Status.WARN, Symptom.VALUE_CHANGE, 0.3),
    Kind.SEMANTIC_DRIFT: Traits(Status.WARN, Symptom.VALUE_CHANGE, 0.7),
    Kind.REQUIRED: Traits(Status.FAIL, Symptom.NULLS, 0.5),
    Kind.UNIQUE: Traits(Status.FAIL, Symptom.DUPLICATES, 0.5),
    Kind.REFERENCE: Traits(Status.FAIL, Symptom.LOST_MATCHES, 0.5),
    Kind.CONSTRAINT: Traits(Status.FAIL, weight=0.5),
    Kind.PATTERN: Traits(Status.FAIL, weight=0.5),
    Kind.CARDINALITY: Traits(Status.FAIL, Symptom.FAN_OUT, 0.5),
    Kind.VOLUME: Traits(Status.WARN, Symptom.VOLUME, 0.5),
    Kind.DISTRIBUTION: Traits(weight=0.5),
    Kind.FRESHNESS: Traits(Status.WARN, Symptom.STALE_SOURCE, 0.45),
    Kind.COMPATIBILITY: Traits(Status.FAIL),
    Kind.VALUE_RANGE: Traits(Status.FAIL, judges_value=True),
    Kind.MAX_CHANGE: Traits(judges_value=True),
    Kind.ANOMALY: Traits(judges_value=True),
    # A change that turns a kind off does not get to hide itself that way.
    Kind.CONTRACT_CHANGE: Traits(can_be_turned_off=False),
}
_RANKS = {status: rank for rank, status in enumerate(Status)}
_KIND_RANKS = {kind: rank for rank, kind in enumerate(Kind)}


def level_of(severity: Mapping[Kind, str], kind: Kind, default: Status | None = None) -> Status | None:
    """None where that kind is off."""
    chosen = severity.get(kind, default or kind.traits.level)
    return None if chosen == "off" else Status(chosen)


def worst(statuses: Iterable[Status]) -> Status:
    return min((Status.PASS, *statuses), key=_RANKS.__getitem__)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]


def is_much_further(distance: float | None, earlier: float | None) -> bool:
    """Twice as far from the expected value, or on its other side."""
    return bool(distance and earlier and not 0 < distance / earlier < 2)


def finding_id(kind: Kind, subject: str, variant: str) -> str:
    return digest(kind, subject.lower(), variant)


@dataclass(frozen=True, order=True)
class Subject:
    """What a rule or a finding is about: a table, one of its columns, a metric, or else the warehouse."""

    table: str = ""
    column: str = ""
    metric: str = ""

    @classmethod
    def of(cls, name: ColumnName | str) -> Self:
        return cls(*name) if isinstance(name, ColumnName) else cls(name)

    @property
    def name(self) -> ColumnName | str:
        """As lineage knows it."""
        if self.column:
            return ColumnName(self.table, self.column)
        return self.table or self.metric or "warehouse"

    def __str__(self) -> str:
        return str(self.name)


def is_within(name: str, whole: str) -> bool:
    """Whether it names `whole`, or a column or a member of it."""
    return f"{name}.".lower().startswith(f"{whole}.".lower())


class Detail(NamedTuple):
    label: str
    text: str


@dataclass(frozen=True)
class Evidence:
    subject: str
    symptom: Symptom
    text: str
    is_finding: bool = False
    """The run has a finding of its own that says the same."""
    explains: float | None = None
    """The share of the metric's move that goes when this is undone."""
    segment: str | int | float | bool | None = None

    @property
    def is_fault(self) -> bool:
        """It shows that the data is broken, and not merely unusual."""
        is_honest = self.symptom in (Symptom.VOLUME, Symptom.SHARE, Symptom.SEGMENT, Symptom.OTHER)
        return self.is_finding or not is_honest


@dataclass(frozen=True)
class JudgedValue:
    """A metric's value as a rule saw it: in one period or, with no grain, over all data."""

    value: int | float | None
    grain: str | None = None
    period: str | None = None


class Outcome(StrEnum):
    """How a finding ended, where it was not simply mended."""

    ACCEPTED = "accepted"
    STANDS = "stands"
    """The metric is back to normal, and nothing was wrong with the data of the odd period."""
    NEVER_MENDED = "never_mended"
    APPROVED = "approved"
    UNDONE = "undone"
    """Of an edit or a removal that awaited approval."""


class Ending(NamedTuple):
    """Of a finding, or of some of its periods."""

    outcome: Outcome
    text: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    id: str
    """The same for the same problem in every run."""
    kind: Kind
    level: Status
    subject: str
    about: Subject | None = None
    """The subject's parts. A finding that was stored in format 1 has only its name."""
    metrics: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    message: str
    expected: str = ""
    seen: str = ""
    observed: Mapping[str, Any] = field(default_factory=dict)
    periods: tuple[str, ...] = ()
    """The starts of those that are broken, oldest first. Later runs look at them again."""
    since: str | None = None
    """When the data went wrong, which may be before any run saw it."""
    causes: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    """For a metric's value, it starts with that of each cause."""
    details: tuple[AsObject[Detail], ...] = ()
    """Sentences for people."""
    paths: Mapping[str, list[str]] = field(default_factory=dict)
    """For each affected metric, a chain of names from the subject down to it."""
    exposures: tuple[str, ...] = ()
    location: AsObject[Location] | None = None
    hint: str = ""
    muted_until: Instant | None = None
    outcome: Outcome | None = None
    """Where it is set, the message tells of the ending."""
    alert: bool = field(default=True, metadata=NOT_IN_JSON)
    substance: frozenset[str] = field(default=frozenset(), metadata=NOT_IN_JSON)
    """Marks of the facts behind it. Owners hear again only when a mark is new to them."""
    distance: float | None = field(default=None, metadata=NOT_IN_JSON)
    """How far above the expected value it is, or below if negative. Twice as far is news."""
    is_past: bool = field(default=False, metadata=NOT_IN_JSON)
    """A newer period has passed, so it is a warning whatever its rule's level."""

    @property
    def order(self) -> tuple[int, int, str]:
        return self.level.rank, _KIND_RANKS[self.kind], self.subject

    @property
    def is_edit(self) -> bool:
        """It reports a change that awaits approval, not a failure to look for one."""
        return self.kind.traits.needs_approval and self.level != Status.ERROR

    def shows(self, symptom: Symptom) -> bool:
        return any(each.symptom == symptom for each in self.evidence)

    def to_json(self) -> dict[str, Any]:
        return cast(dict[str, Any], to_json(self))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return from_json(cls, data)


Notice = Literal["first_baseline", "needs_version", "not_compared", "waits_for_full_scan"]


@dataclass(frozen=True)
class Check:
    """What became of one rule."""

    kind: Kind
    subject: str
    status: Status
    message: str = ""
    notice: Notice | None = None
    """Why it deserves a line although it found nothing."""
    about: Subject = field(default=Subject(), compare=False, metadata=NOT_IN_JSON)
    findings: tuple[str, ...] = field(default=(), compare=False, metadata=NOT_IN_JSON)
    """The ids of those that it raised. Like `about`, they are not stored with a run."""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        """For a finding that no rule raised."""
        about = finding.about or Subject()
        return cls(finding.kind, finding.subject, finding.level, finding.message, None, about, (finding.id,))


class RuleKey(NamedTuple):
    """Names a rule across runs, so that only the rules that raised a finding can resolve it."""

    kind: Kind
    subject: str
    variant: str
    metric: str

    @property
    def name(self) -> str:
        return f"{self.subject} by {self.variant} for {self.kind}"

    @property
    def virtual(self) -> "RuleKey":
        """The same rule, judged on models' SQL in place of the built tables."""
        return self._replace(variant=f"{self.variant}\nvirtual")

    @property
    def built(self) -> "RuleKey":
        return self._replace(variant=self.variant.removesuffix("\nvirtual"))
