"""A rule says what it needs measured, and judges the results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field
from datetime import timedelta
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from sqlglot import exp

from semantic_contracts.findings import (
    Ending,
    Finding,
    JudgedValue,
    Kind,
    Notice,
    RuleKey,
    Status,
    Subject,
    finding_id,
)
from semantic_contracts.measure.aggregates import TableAggregate
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.context import Context
from semantic_contracts.model.ledger import Entry
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.state import Edits
from semantic_contracts.time.periods import Period, Periods
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName


class Move(NamedTuple):
    period: Periods | None
    """The one period that was judged, or None for all data."""
    value: float | None
    expected: float | None


def judged(value: float | None, period: Period | None) -> tuple[JudgedValue]:
    return (JudgedValue(value, period.grain.value, period.iso) if period else JudgedValue(value),)


class RecordTest(NamedTuple):
    fault: str
    """It completes a sentence that starts with the rule's subject."""
    offends: exp.Expr


class LineageOutcome(NamedTuple):
    """How a metric's definitions compare with the approved ones."""

    against: str | None
    """The id of those, if there are any."""
    changes: Edits = ()
    lock: LockEntry | None = None
    """The entry that approves the changes. Without one they await review."""
    has_gaps: bool = False
    """Some SQL is unknown today, so approved definitions that do not differ are worth more than today's."""


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...] = ()
    note: str = ""
    """What a rule that found nothing saw, or why it was skipped."""
    skipped: bool = False
    notice: Notice | None = None
    move: Move | None = None
    """Set by a rule that finds a metric's value wrong, so that the cause can be looked for."""
    baselines: Baselines = field(default_factory=Baselines)
    """What later runs should compare with."""
    offer: Baselines = field(default_factory=Baselines)
    """What they should compare with if an owner accepts the finding."""
    remedy: str = ""
    """The part of the finding's hint that is still worth giving once a cause is known."""
    if_faulty: Baselines = field(default_factory=Baselines)
    """What they should compare with if a fault in the data turns out to be behind the finding."""
    ending: Ending | None = None
    values: tuple[JudgedValue, ...] = ()
    """The metric's value, where the rule judged one for the metric as a whole."""
    lineage: LineageOutcome | None = None
    entry: Entry | None = None
    approved: tuple[Finding, ...] = ()
    """What it would have found, had semantic.lock not approved it."""


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
@dataclass(frozen=True, eq=False)
class Rule(ABC):
    kind: ClassVar[Kind]
    reads_rows: ClassVar[bool] = True

    context: Context
    subject: Subject
    level: Status
    location: Location | None = None
    _: KW_ONLY
    metric: str = ""
    """The metric that it is judged for. Empty where it is judged once for all that read its subject."""
    variant: str = ""
    """Tells apart rules of one kind and subject whose breaches are different facts."""

    def __init_subclass__(cls) -> None:
        """A subclass lists its terms as fields, which `plan` passes by name."""
        super().__init_subclass__()
        if "__annotations__" in vars(cls) or len(cls.__bases__) > 1:
            dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        """The rules of this class that bear on the selection. By default, one for each metric."""
        for metric, _, level in context.contracts(cls.kind):
            yield cls(context, Subject(metric=metric), level, context.metrics.location(metric), metric=metric)

    def reads(self) -> Set[str]:
        """The tables and models on whose contents the verdict may depend."""
        if not self.subject.metric:
            return {self.table}
        traces = self.context.metrics.traces([self.subject.metric])
        return {name for trace in traces for name in trace.tables | trace.models}

    def needs(self) -> Iterable[Measurement[Any]]:
        """All that it takes to pass healthy data, which is what `--explain` prints."""
        return ()

    @abstractmethod
    def judge(self, results: Results) -> Verdict:
        """Raises EvaluationError where it cannot tell. Asking for a result that is lacking is a new need."""

    def merged(self, finding: Finding) -> Finding:
        """The last word on a finding of its own, once that lists all the metrics that share it."""
        return finding

    @property
    def is_listed(self) -> bool:
        """One that only keeps a record is no check: it neither passes nor fails."""
        return True

    def offences(self) -> Sequence[TableAggregate]:
        """Its counts of offending rows, whose days are read again for as long as its finding is open."""
        return ()

    def record_tests(self) -> Sequence[RecordTest]:
        """For a rule that one record keeps or breaks alone."""
        return ()

    @property
    def whole_table_terms(self) -> str:
        """For a rule that no part of a table can answer, and so waits for a full scan: what it asks."""
        return ""

    @property
    def read_whole(self) -> str:
        """The table that such a rule waits for."""
        return self.table

    @property
    def window(self) -> timedelta | None:
        """Where it judges only the rows that were loaded this recently."""
        return None

    @property
    def own_kind(self) -> Kind:
        return self.kind

    @property
    def table(self) -> str:
        return self.subject.table

    @property
    def column(self) -> ColumnName:
        return ColumnName(self.subject.table, self.subject.column)

    @property
    def key(self) -> RuleKey:
        """What it raised from models' SQL says nothing of the built tables, so that is kept apart."""
        key = RuleKey(self.kind, str(self.subject), self.variant, self.metric)
        recomputed = self.context.catalog.recomputed
        return key.virtual if recomputed and not recomputed.isdisjoint(self.reads()) else key

    @property
    def baseline_name(self) -> str:
        return f"{self.subject} by {self.variant}"

    @property
    def is_on_a_source(self) -> bool:
        """On a table that the pipeline reads and does not build."""
        is_seed = self.context.catalog.facts_of(self.table).is_seed
        return self.table not in self.context.models and not is_seed

    @property
    def id(self) -> str:
        """Of a finding on its own subject."""
        return self._finding_id(self.subject)

    @property
    def accept_command(self) -> str:
        return f"`semantic accept {self.id} --by YOUR_NAME --reason WHY`"

    def finding(self, message: str, *, subject: Subject | None = None, **details: Any) -> Finding:
        subject = subject or self.subject
        metrics = details.pop("metrics", None)
        if metrics is None:
            metrics = (self.metric,) if self.metric else self.context.metrics.reading(subject.name)
        return Finding(
            id=self._finding_id(subject),
            kind=self.kind,
            subject=str(subject),
            about=subject,
            message=message,
            metrics=metrics,
            paths={} if subject.metric else self.context.metrics.paths(subject.name, metrics),
            **{"level": self.level, "location": self.location, **details},
        )

    def breach(self, message: str, **details: Any) -> Verdict:
        return Verdict((self.finding(message, **details),))

    def _finding_id(self, subject: Subject) -> str:
        id = finding_id(self.kind, str(subject), self.variant)
        return self.context.kept_ids.get(id, id)
