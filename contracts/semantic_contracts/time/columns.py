"""A column of times. This is the only code that compares one with an instant, or applies a zone to one."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from sqlglot import exp

from semantic_contracts.time.periods import Window


@dataclass(frozen=True)
class TimeColumn:
    name: str
    stored: exp.Expr
    """As the table holds it."""
    value: exp.Expr
    """As a date or a timestamp. NULL where text is not ISO 8601."""
    family: str
    """Of `value`: `date`, `timestamp` or `timestamptz`."""
    zone: tzinfo
    is_event_time: bool = False
    """It is the time that metrics are counted by, not merely that of the load."""

    @property
    def day(self) -> exp.Expr:
        return exp.cast(self.value, "date")

    def within(self, window: Window) -> exp.Expr:
        return exp.and_(
            self.value >= self._bound(window.start) if window.start else None,
            self.value < self._bound(window.end) if window.end else None,
        )

    def after(self, moment: datetime) -> exp.Expr:
        """For a moment that is itself a row's time. No window can start just after it on every engine."""
        return self.value > self._literal(moment)

    def not_after(self, moment: datetime) -> exp.Expr:
        return self.value <= self._literal(moment)

    def latest(self, up_to: datetime) -> exp.Expr:
        """The latest time that is not after `up_to`. It reads each row."""
        return exp.Max(this=exp.case().when(self.not_after(up_to), self.value))

    def latest_unless_after(self, moment: datetime) -> exp.Expr:
        """The latest time, or NULL if that is after `moment`. An engine's statistics can answer it."""
        latest = exp.Max(this=self.value.copy())
        return exp.case().when(latest <= self._literal(moment), latest)

    def _literal(self, moment: datetime) -> exp.Expr:
        """An instant in the column's own terms, so that no row has to be converted to compare it."""
        if self.family == "timestamptz":
            return exp.cast(exp.Literal.string(moment.astimezone(UTC).isoformat(" ")), "timestamptz")
        local = moment.astimezone(self.zone).replace(tzinfo=None)
        return exp.cast(exp.Literal.string(local.isoformat(" ")), "timestamp")

    def _bound(self, moment: datetime) -> exp.Expr:
        """A date is compared with a date: an engine prunes no partition by a column that it must cast."""
        if self.family != "date":
            return self._literal(moment)
        # Where the clocks skip midnight, a day starts at one o'clock.
        first_day = (moment.astimezone(UTC) - timedelta(microseconds=1)).astimezone(self.zone).date()
        first_day += timedelta(days=1)
        return exp.cast(exp.Literal.string(first_day.isoformat()), "date")


def as_instant(value: date, zone: tzinfo) -> datetime:
    """A date means the start of that day, and a time without a zone is the project's."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
