"""The Python API. Each command calls the method of the same name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from semantic.project.loader import find_root, load_contents
from semantic_contracts.findings import Kind
from semantic_lineage.names import did_you_mean
from semantic_lineage.problems import InvalidError, Problem
from semantic_metrics.query import Query

if TYPE_CHECKING:
    from semantic.jobs.query import QueryResult
    from semantic.jobs.validate import Validation
    from semantic.project.contents import Contents
    from semantic.report.model import Notification, Report
    from semantic.state.baselines import Approval

Names = str | Iterable[str]
Moment = datetime | date | str
_YEARS = range(1100, 9901)  # Leaves room for the windows and periods around a moment.


class Project:
    """A folder of models, metrics and contracts. Methods import what they use, to start quickly."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @classmethod
    def load(cls, path: str | PathLike[str] = ".", *, virtual: bool = False) -> Project:
        """Read the project at or above `path`. Raises InvalidError with every mistake in it."""
        return cls(load_contents(find_root(Path(path)), virtual=virtual))

    @property
    def root(self) -> Path:
        return self._contents.root

    def validate(self) -> Validation:
        from semantic.jobs.validate import validate

        return validate(self._contents)

    def check(
        self,
        select: Names = (),
        *,
        kinds: Names = (),
        now: Moment | None = None,
        notify: bool = True,
        progress: Callable[[int, int, str], None] | None = None,
    ) -> Report:
        """Evaluate the contracts, record the run and tell the owners. A breach is reported, not raised."""
        from semantic.jobs.check import CheckOptions, check

        options = CheckOptions(
            now=self._clock(now), select=_tuple(select), kinds=_kinds(kinds), notify=notify, progress=progress
        )
        return check(self._contents, options)

    def query(
        self,
        metrics: Names,
        *,
        group_by: Names = (),
        where: Names = (),
        start_time: Moment | None = None,
        end_time: Moment | None = None,
        order: Names = (),
        limit: int | None = None,
    ) -> QueryResult:
        """Compute metrics, in MetricFlow's vocabulary."""
        from semantic.jobs.query import run_query

        return run_query(
            self._contents, self._query(metrics, group_by, where, start_time, end_time, order, limit)
        )

    def query_sql(
        self,
        metrics: Names,
        *,
        group_by: Names = (),
        where: Names = (),
        start_time: Moment | None = None,
        end_time: Moment | None = None,
        order: Names = (),
        limit: int | None = None,
    ) -> str:
        """The SQL that `query` would run."""
        from semantic.jobs.query import query_sql

        return query_sql(
            self._contents, self._query(metrics, group_by, where, start_time, end_time, order, limit)
        )

    def approve(self, select: Names, *, by: str) -> list[Approval]:
        """Approve the lineage changes that were last reported for the selected metrics."""
        from semantic.jobs.review import approve

        return approve(self._contents, _tuple(select), by)

    def status(self) -> Report | None:
        """The last run's report, if there was a run."""
        from semantic.jobs.review import last_run

        return last_run(self._contents)

    def notify(self, *, retry: bool = False) -> list[Notification]:
        """Deliver the messages that are waiting and, with `retry`, those that were refused."""
        from semantic.jobs.notify import notify
        from semantic.state.store import open_state

        with open_state(self._contents) as state:
            if retry:
                state.outbox.requeue_refused()
            return notify(state, self._contents)

    def _query(
        self,
        metrics: Names,
        group_by: Names,
        where: Names,
        start_time: Moment | None,
        end_time: Moment | None,
        order: Names,
        limit: int | None,
    ) -> Query:
        start, end = (None if moment is None else self._local(moment) for moment in (start_time, end_time))
        return Query(
            _split(metrics), _split(group_by), _tuple(where), start, end, _split(order), limit, sort=True
        )

    def _clock(self, now: Moment | None) -> datetime:
        moment = datetime.now(UTC) if now is None else _datetime(now)
        return (moment if moment.tzinfo else moment.replace(tzinfo=self._contents.zone)).astimezone(UTC)

    def _local(self, moment: Moment) -> datetime:
        parsed = _datetime(moment)
        return parsed.astimezone(self._contents.zone).replace(tzinfo=None) if parsed.tzinfo else parsed


def _tuple(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _split(names: Names) -> tuple[str, ...]:
    return tuple(name.strip() for several in _tuple(names) for name in several.split(","))


def _kinds(names: Names) -> frozenset[Kind]:
    valid = [kind.value for kind in Kind]
    if unknown := [name for name in _split(names) if name not in valid]:
        choices = "use one of: " + ", ".join(valid)
        raise InvalidError(
            Problem(f"unknown kind `{name}`", hint=did_you_mean(name, valid) or choices) for name in unknown
        )
    return frozenset(map(Kind, _split(names)))


def _datetime(moment: Moment) -> datetime:
    if isinstance(moment, date):
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    else:
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            hint = "use ISO 8601, such as 2026-03-31 or 2026-03-31T12:00:00Z"
            raise InvalidError(Problem(f"`{moment}` is not a time", hint=hint)) from None
    if moment.year not in _YEARS:
        raise InvalidError(Problem(f"the year {moment.year} is not between {_YEARS[0]} and {_YEARS[-1]}"))
    return moment
