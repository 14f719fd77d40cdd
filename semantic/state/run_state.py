"""A `RunState` as rows of the state's tables."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from semantic.state.database import Scoped
from semantic_contracts.json_codec import from_json, to_json
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.state import CheckedMetric, Mute, OpenFinding, Review, RunState

RowsByKey = Mapping[str, tuple[Any, ...]]
"""By the first column after `scope`."""

_COLUMNS = {
    "baselines": ("metric", "approved", "reported", "passed", "changes", "lock"),
    "normals": ("name", "content", "finding", "if_accepted"),
    "open_findings": ("id", "content"),
    "checked_metrics": ("metric", "content"),
    "mutes": ("finding", "until", "reason"),
}
# How the stored name of each shape of baseline starts.
_PREFIXES = {
    "values": "values of ",
    "columns": "columns of ",
    "pasts": "past of ",
    "vanished": "vanished groups of ",
    "periods": "periods of ",
    "metrics": "ledger of ",
    "tables": "totals of ",
    "loads": "loads of ",
}


class RunStateTables(Scoped):
    def load(self) -> RunState:
        normals, offered = self._rows("normals"), defaultdict[str, dict[str, str]](dict)
        for name, (_, finding, if_accepted) in normals.items():
            if finding:
                offered[finding][name] = if_accepted
        reviews = {
            metric: Review(approved, reported, passed, json.loads(changes) if changes else (), lock)
            for metric, (approved, reported, passed, changes, lock) in self._rows("baselines").items()
        }
        definitions = self._select(
            """select id, content from definitions where id in (
                select approved from baselines where scope = ?
                union select passed from baselines where scope = ?)"""
        )
        [(latest,)] = self._select("select max(at) from runs where scope = ? and is_ahead = 0")
        # A run that could check nothing, and so left nothing to compare with, does not count.
        has_runs = (
            reviews
            or normals
            or self._select("select 1 from runs where scope = ? and status <> 'error' limit 1")
        )
        return RunState(
            has_runs=bool(has_runs),
            latest_run=latest and datetime.fromisoformat(latest),
            reviews=reviews,
            definitions={id: zlib.decompress(content).decode() for id, content in definitions},
            baselines=_baselines({name: row[0] for name, row in normals.items() if row[0]}),
            offers={finding: _baselines(texts) for finding, texts in offered.items()},
            open_findings={
                id: from_json(OpenFinding, json.loads(content))
                for id, (content,) in self._rows("open_findings").items()
            },
            checked={
                name: from_json(CheckedMetric, json.loads(content))
                for name, (content,) in self._rows("checked_metrics").items()
            },
            mutes={
                id: Mute(datetime.fromisoformat(at), why) for id, (at, why) in self._rows("mutes").items()
            },
        )

    def open_finding(self, id: str) -> OpenFinding | None:
        rows = self._execute("select content from open_findings where scope = ? and id = ?", id)
        return from_json(OpenFinding, json.loads(rows[0][0])) if rows else None

    def save(self, state: RunState) -> None:
        kept = dict(_texts(state.baselines))
        offered = {name: (id, text) for id, offer in state.offers.items() for name, text in _texts(offer)}
        self._keep(
            "normals", {name: (kept.get(name), *offered.get(name, (None, None))) for name in kept | offered}
        )
        self._keep("baselines", {metric: _review_row(review) for metric, review in state.reviews.items()})
        self._keep(
            "open_findings", {id: (json.dumps(to_json(each)),) for id, each in state.open_findings.items()}
        )
        self._keep("mutes", {id: (mute.until.isoformat(), mute.reason) for id, mute in state.mutes.items()})
        self._keep(
            "checked_metrics", {name: (json.dumps(to_json(each)),) for name, each in state.checked.items()}
        )
        self._keep_definitions(state)
        for each in state.new_approvals:
            at, changes = each.at.isoformat(), json.dumps(each.changes)
            self._insert("approvals", metric=each.metric, approver=each.by, at=at, changes=changes)

    def _keep_definitions(self, state: RunState) -> None:
        """Each is stored once, however many metrics and projects point at it."""
        wanted = {id for each in state.reviews.values() for id in (each.approved, each.reported, each.passed)}
        for id, text in state.definitions.items():
            if id in wanted and not self._database.execute("select 1 from definitions where id = ?", [id]):
                self._database.execute(
                    "insert into definitions values (?, ?)", [id, zlib.compress(text.encode(), 1)]
                )
        self._database.execute(
            """delete from definitions where id not in (
                select approved from baselines where approved is not null
                union select passed from baselines where passed is not null
                union select reported from baselines where reported is not null)"""
        )

    def _keep(self, table: str, rows: RowsByKey) -> None:
        """Makes these the table's rows, and writes only those that differ."""
        columns, stored = _COLUMNS[table], self._rows(table)
        for key in (key for key, row in stored.items() if rows.get(key) != row):
            self._execute(f"delete from {table} where scope = ? and {columns[0]} = ?", key)
        for key in (key for key, row in rows.items() if stored.get(key) != row):
            self._insert(table, **dict(zip(columns, (key, *rows[key]), strict=True)))

    def _rows(self, table: str) -> RowsByKey:
        rows = self._select(f"select {', '.join(_COLUMNS[table])} from {table} where scope = ?")
        return {row[0]: row[1:] for row in sorted(rows, key=lambda row: row[0])}

    def _select(self, sql: str) -> Sequence[tuple[Any, ...]]:
        return self._database.execute(sql, [self._scope] * sql.count("?"))


def _review_row(review: Review) -> tuple[Any, ...]:
    changes = json.dumps(review.changes) if review.reported else None
    return review.approved, review.reported, review.passed, changes, review.lock


def _baselines(texts: Mapping[str, str]) -> Baselines:
    shapes = {
        shape: {
            name.removeprefix(prefix): json.loads(texts[name]) for name in texts if name.startswith(prefix)
        }
        for shape, prefix in _PREFIXES.items()
    }
    return from_json(Baselines, shapes)


def _texts(baselines: Baselines) -> Iterator[tuple[str, str]]:
    for shape, by_name in to_json(baselines).items():
        yield from ((_PREFIXES[shape] + name, json.dumps(each)) for name, each in by_name.items())
