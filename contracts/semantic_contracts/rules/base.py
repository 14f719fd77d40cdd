"""A rule says what it needs measured, and judges the result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

from semantic_contracts.findings import Finding, Kind, Status, digest
from semantic_contracts.measure.planner import Measured, Measurement
from semantic_contracts.model.context import Context
from semantic_contracts.time.periods import Periods
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName


class RuleKey(NamedTuple):
    """Names a rule across runs, so that only the rules that raised a finding can resolve it."""

    kind: str
    subject: str
    variant: str
    metric: str


class Move(NamedTuple):
    period: Periods | None
    """The one period that was judged, or None for all data."""
    value: float | None
    expected: float | None


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...] = ()
    note: str = ""
    """What a rule that found nothing saw, or why it was skipped."""
    skipped: bool = False
    move: Move | None = None
    """Set by a rule that finds a metric's value wrong, so that the cause can be looked for."""
    normals: Mapping[str, Any] = field(default_factory=dict)
    """What later runs should take as normal, by name."""
    acceptable: Mapping[str, Any] = field(default_factory=dict)
    """What they should take as normal if an owner accepts the finding."""
    values: tuple[float | None, ...] = ()
    """The metric's value, where the rule judged one for the metric as a whole."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule(ABC):
    kind: ClassVar[Kind]
    reads_rows: ClassVar[bool] = True

    context: Context
    subject: ColumnName | str
    level: Status
    location: Location | None = None
    metric: str = ""
    """The metric that it is judged for. Empty where it is judged once for all that read its subject."""
    variant: str = ""
    """Tells apart rules of one kind and subject whose breaches are different facts."""

    @classmethod
    @abstractmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        """The rules of this class that bear on the selected metrics."""

    @classmethod
    def for_each_metric(cls, context: Context) -> Iterator[Self]:
        for metric, contract in context.contracts():
            if level := contract.level(cls.kind):
                location = context.metrics.location(metric)
                yield cls(context=context, subject=metric, metric=metric, level=level, location=location)

    def needs(self) -> Iterable[Measurement[Any]]:
        return ()

    @abstractmethod
    def judge(self, measured: Measured) -> Verdict:
        """Raises EvaluationError where it cannot tell."""

    @property
    def own_kind(self) -> Kind:
        return self.kind

    @property
    def key(self) -> RuleKey:
        return RuleKey(self.kind.value, str(self.subject), self.variant, self.metric)

    @property
    def is_on_a_source(self) -> bool:
        """On a table that the pipeline reads and does not build."""
        table = self.subject.table if isinstance(self.subject, ColumnName) else self.subject
        return (
            table not in self.context.metrics.definitions.models
            and not self.context.catalog.facts_of(table).is_seed
        )

    def finding(self, message: str, *, subject: ColumnName | str = "", **details: Any) -> Finding:
        subject = subject or self.subject
        metrics = details.pop("metrics", None)
        if metrics is None:
            metrics = (self.metric,) if self.metric else self.context.metrics.reading(subject)
        return Finding(
            id=digest(self.kind, str(subject).lower(), self.variant),
            kind=self.kind,
            subject=str(subject),
            message=message,
            metrics=metrics,
            paths=self.context.metrics.paths(subject, metrics) if subject != self.metric else {},
            **{"level": self.level, "location": self.location, **details},
        )

    def breach(self, message: str, **details: Any) -> Verdict:
        return Verdict((self.finding(message, **details),))
