"""The state's tables, format by format. A step reads the stored JSON itself, since the classes change."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

Execute = Callable[[str, Sequence[Any]], list[tuple[Any, ...]]]


def _add_transitions(execute: Execute) -> None:
    """Format 1 kept none, so they are worked out once from each run's report."""
    execute("update runs set is_ahead = 1 where at > ?", [datetime.now(UTC).isoformat()])
    for (scope,) in execute("select distinct scope from runs", []):
        seen: dict[str, Any] = {}
        by_run = {}
        for (number,) in execute("select number from runs where scope = ? order by number", [scope]):
            [(report,)] = execute("select report from runs where number = ?", [number])
            by_run[number] = list(_openings_and_ends(json.loads(report), seen))
        # Under `resolve_after`, a finding that the last reports lack may still be open.
        ids = {id for (id,) in execute("select id from open_findings where scope = ?", [scope])} - seen.keys()
        for number, steps in reversed(by_run.items()):
            kept = [(step, found) for step, found in steps if found["id"] not in ids]
            ids -= {found["id"] for _, found in steps}
            transitions = [
                {"step": step, "finding": found, "metrics": found["metrics"]} for step, found in kept
            ]
            if transitions:
                execute("update runs set transitions = ? where number = ?", [json.dumps(transitions), number])


def _openings_and_ends(report: Any, still_open: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A run that left a finding's check out has not seen it end."""
    found = {finding["id"]: finding for finding in report["findings"]}
    ran = {check["subject"] for check in report["checks"] if check["status"] not in ("error", "skipped")}
    kinds = {check["kind"] for check in report["checks"] if check["status"] != "error"}
    for id, finding in list(still_open.items()):
        was_checked = finding["subject"] in ran or report["metrics"].keys() >= set(finding["metrics"])
        if id not in found and finding["kind"] in kinds and was_checked:
            yield "resolved", still_open.pop(id)
    yield from (("opened", finding) for id, finding in found.items() if id not in still_open)
    still_open.update(found)


def _add_checked_metrics(execute: Execute) -> None:
    """Those of the last two days of runs. One that was removed before that is no longer news."""
    for scope, latest in execute("select scope, max(at) from runs where is_ahead = 0 group by scope", []):
        since = (datetime.fromisoformat(latest) - timedelta(days=2)).isoformat()
        recent = "select at, report from runs where scope = ? and is_ahead = 0 and at >= ? order by number"
        checked: dict[str, Any] = {}
        for at, report in execute(recent, [scope, since]):
            for name, result in json.loads(report)["metrics"].items():
                verdict = {} if result["status"] == "error" else {"at": at, "value": result["value"]}
                checked[name] = checked.get(name, {}) | {"owners": result["owners"]} | verdict
        for name, content in checked.items():
            execute("insert into checked_metrics values (?, ?, ?)", [scope, name, json.dumps(content)])


def _add_periods(execute: Execute) -> None:
    """An open finding is looked at again for the periods that it names."""
    for scope, latest in execute("select scope, max(at) from runs where is_ahead = 0 group by scope", []):
        _add_normal(execute, scope, "periods of every rule", {"through": latest})
    for scope, content in execute("select scope, content from open_findings", []):
        known = json.loads(content)
        finding, observed = known["finding"], known["finding"]["observed"]
        named = (observed, *observed.get("periods", ()), *observed.get("groups", ()))
        periods = sorted({each["period"] for each in named if isinstance(each, dict) and "period" in each})
        if finding["kind"] == "distribution":  # Only its message names the period.
            periods = re.findall(r" moved (?:on|in the week of) (\d{4}-\d\d-\d\d):", finding["message"])
        for kind, subject, variant, _ in known["rules"] if periods else ():
            found = {"found_at": known["opened_at"], "found_with": periods[-1], "since": periods[0]}
            record = {"through": periods[-1], "broken": dict.fromkeys(periods, found)}
            _add_normal(execute, scope, f"periods of {subject} by {variant} for {kind}", record)


def _add_loads(execute: Execute) -> None:
    """A source's one profile becomes the first of its totals."""
    profiles = "from normals where name like 'profile of %'"
    for scope, name, content in execute(f"select scope, name, content {profiles}", []):
        totals = json.loads(content)["all"].items()
        load = {re.sub("^mean ", "sum ", key): value for key, value in totals if value is not None}
        if "rows" in load:
            _add_normal(execute, scope, name.replace("profile", "loads", 1), [load])
    execute(f"delete {profiles}", [])


def _add_normal(execute: Execute, scope: str, name: str, content: object) -> None:
    execute("insert into normals (scope, name, content) values (?, ?, ?)", [scope, name, json.dumps(content)])


# Each entry takes the format one version further. A released entry is never edited.
# The back ends spell two types differently: those are in braces.
MIGRATIONS: tuple[tuple[str | Callable[[Execute], None], ...], ...] = (
    (
        """create table runs (
            number {counter}, scope text not null, id text not null, at text not null,
            status text not null, report text not null)""",
        "create index runs_by_scope on runs (scope, number)",
        "create index runs_by_time on runs (scope, at)",
        "create table definitions (id text primary key, content {bytes} not null)",
        """create table baselines (
            scope text not null, metric text not null, approved text, reported text, passed text,
            changes text, lock text,
            primary key (scope, metric))""",
        """create table approvals (
            number {counter}, scope text not null, metric text not null, approver text not null,
            at text not null, changes text not null)""",
        """create table normals (
            scope text not null, name text not null, content text, finding text, if_accepted text,
            primary key (scope, name))""",
        """create table acceptances (
            number {counter}, scope text not null, finding text not null, subject text not null,
            approver text not null, reason text not null, at text not null)""",
        """create table open_findings (
            scope text not null, id text not null, content text not null, primary key (scope, id))""",
        """create table mutes (
            scope text not null, finding text not null, until text not null, reason text not null,
            primary key (scope, finding))""",
        """create table digests (
            scope text not null, owner text not null, cadence text not null, due text not null,
            content text not null, primary key (scope, owner, cadence))""",
        """create table outbox (
            number {counter}, scope text not null, id text not null, owner text not null,
            channel text not null, body text not null, status text not null default 'waiting',
            attempts integer not null default 0, error text not null default '',
            not_before double precision not null default 0, claimant text not null default '')""",
        "create index outbox_by_status on outbox (scope, status, number)",
    ),
    (
        "alter table runs add column transitions text not null default '[]'",
        "alter table runs add column is_ahead integer not null default 0",
        _add_transitions,
    ),
    (
        "alter table runs add column packed_report {bytes}",
        """create table ledger (
            scope text not null, subject text not null, month text not null, content {bytes} not null,
            primary key (scope, subject, month))""",
        """create table revisions (
            number {counter}, scope text not null, metric text not null, month text not null,
            at text not null, was double precision, value double precision, reason text not null,
            through text, usual_since text)""",
        "create index revisions_by_metric on revisions (scope, metric, month, number)",
        """create table checked_metrics (
            scope text not null, metric text not null, content text not null, primary key (scope, metric))""",
        _add_checked_metrics,
        _add_periods,
        _add_loads,
    ),
    (
        """create table actions (
            number {counter}, scope text not null, at text not null, actor text not null,
            action text not null, subject text not null, owner text not null, text text not null,
            metrics text not null)""",
        """create table scans (
            scope text not null, kind text not null, name text not null, content {bytes} not null,
            primary key (scope, kind, name))""",
    ),
)
FORMAT_VERSION = len(MIGRATIONS)
