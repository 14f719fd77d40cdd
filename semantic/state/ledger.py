"""The ledger's days and revisions. A run only adds to them, so a long past does not slow it."""

import json
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any

from semantic.state.database import Scoped
from semantic_contracts.json_codec import from_json
from semantic_contracts.model.ledger import Entry, Revision, Values, month_of

Versions = list[tuple[str, Any]]
"""What a day has been, oldest first, each with the date on which that was recorded."""

_REVISION_FIELDS = [each.name for each in fields(Revision)]
_LATER_VERSIONS_KEPT = 3
_USUAL_REVISIONS_SPAN = timedelta(days=7)


class Ledger(Scoped):
    """A month's days are one row. Its subject is a metric, and its values may be any JSON."""

    def add(self, entries: Mapping[str, Entry], at: datetime) -> None:
        for metric, entry in entries.items():
            if entry.days:
                self._add_days(metric, entry.days, at.date().isoformat())
            for revision in entry.revisions:
                self._add_revision(metric, revision)

    def days(self, subject: str, since: str = "") -> dict[str, Versions]:
        rows = self._execute(
            "select content from ledger where scope = ? and subject = ? and month >= ? order by month",
            subject,
            month_of(since),
        )
        return {
            day: each for (content,) in rows for day, each in json.loads(zlib.decompress(content)).items()
        }

    def revisions(self, metric: str) -> list[Revision]:
        """Oldest first."""
        rows = self._execute(
            """select at, month, was, value, reason, through, usual_since is not null from revisions
            where scope = ? and metric = ? order by number""",
            metric,
        )
        return from_json(list[Revision], [dict(zip(_REVISION_FIELDS, row, strict=True)) for row in rows])

    def rename(self, old: str, new: str) -> None:
        """What an earlier metric of the new name left behind gives way."""
        for table, column in (("ledger", "subject"), ("revisions", "metric")):
            self._execute(f"delete from {table} where scope = ? and {column} = ?", new)
            self._database.execute(
                f"update {table} set {column} = ? where scope = ? and {column} = ?", [new, self._scope, old]
            )

    def _add_days(self, subject: str, values: Values, today: str) -> None:
        days, changed = self.days(subject, min(values)), set()
        for day, value in values.items():
            versions = days.get(day, [])
            if value != (versions[-1][1] if versions else None):
                # The first is what people saw, and may still quote.
                days[day] = [*versions[:1], *[*versions[1:], (today, value)][-_LATER_VERSIONS_KEPT:]]
                changed.add(month_of(day))
        by_month: dict[str, dict[str, Versions]] = defaultdict(dict)
        for day in sorted(days):
            by_month[month_of(day)][day] = days[day]
        for month in sorted(changed):
            self._execute(
                """insert into ledger values (?, ?, ?, ?)
                on conflict (scope, subject, month) do update set content = excluded.content""",
                subject,
                month,
                zlib.compress(json.dumps(by_month[month]).encode()),
            )

    def _add_revision(self, metric: str, revision: Revision) -> None:
        """A past that moves a little with every load gets one row a week for each month."""
        month, at = revision.month.isoformat(), revision.at.isoformat()
        was, usual_since = revision.was, at if revision.is_usual else None
        for number, first, earlier, value in self._execute(
            """select number, usual_since, was, value from revisions
            where scope = ? and metric = ? and month = ? order by number desc limit 1""",
            metric,
            month,
        ):
            if (earlier, value) == (revision.was, revision.now):  # Two runs at once saw the same.
                return
            if usual_since and first and revision.at - datetime.fromisoformat(first) < _USUAL_REVISIONS_SPAN:
                # The closed part of a month grows, so its earlier moves are carried over as a difference.
                was, usual_since = (was or 0) - (value or 0) + (earlier or 0), first
                self._execute("delete from revisions where scope = ? and number = ?", number)
        self._insert(
            "revisions",
            metric=metric,
            month=month,
            at=at,
            was=was,
            value=revision.now,
            reason=revision.reason,
            through=revision.through and revision.through.isoformat(),
            usual_since=usual_since,
        )
