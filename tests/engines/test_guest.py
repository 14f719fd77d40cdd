"""How each adapter behaves in somebody else's warehouse."""

import re
import signal
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from sqlglot import exp, parse_one

from semantic import EvaluationError
from semantic.warehouse.adapters.pool import ConnectionPool
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Relation
from tests.engines.projects import ENGINES, NATIVE, on, on_each
from tests.support.postgres import free_port
from tests.support.workspace import NOW


def ask(warehouse, sql):
    return warehouse.run(parse_one(sql, warehouse.dialect))


def eventually(condition):
    deadline = time.monotonic() + 45
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def sent(monkeypatch):
    """The SQL of each query, as it is run."""
    queries, fetch = [], Server._fetch
    monkeypatch.setattr(Server, "_fetch", lambda self, sql: queries.append(sql) or fetch(self, sql))
    return queries


@on_each(*ENGINES)
def test_a_slow_query_is_stopped_on_the_server(remote, site):
    with remote.connect(timeout=timedelta(seconds=3)) as warehouse:
        with pytest.raises(EvaluationError, match="query_timeout"):
            ask(warehouse, site.slow_query)
        eventually(lambda: not site.running())


@pytest.mark.parametrize(
    ("engine", "stop"),
    [*(on(each, signal.SIGINT) for each in ENGINES), on("postgres", signal.SIGTERM, id="term")],
)
def test_ctrl_c_cancels_on_the_server(remote, site, stop):
    remote.edit("semantic.yml", "dialect: duckdb", "")
    remote.contract(
        "raw.users",
        "{name: user_id, unique: true}",
        more=f"conditions: [{{query: '{site.slow_query}', min: 0}}]",
    )
    command = [Path(sys.executable).with_name("semantic"), "check", "raw.users", "--kind", "constraint"]
    # A background job inherits an ignored SIGINT. `preexec_fn` can crash in gRPC's fork handlers.
    check = subprocess.Popen(["env", "--default-signal=INT", *command])
    try:
        eventually(site.running)
        check.send_signal(stop)
        assert check.wait(60) == 128 + stop
    finally:
        check.kill()
    eventually(lambda: not site.running())
    assert remote.project().status() is None


@on_each("postgres", "dbt")
def test_a_select_cannot_write(remote, site):
    site.run("create sequence public.numbers")
    with remote.connect() as warehouse:
        ask(warehouse, "select set_config('default_transaction_read_only', 'off', false)")
        with pytest.raises(EvaluationError):
            ask(warehouse, "select absent")
        with pytest.raises(EvaluationError, match="read-only"):
            ask(warehouse, "select nextval('numbers')")


@on_each("spark")
def test_a_select_cannot_call_java(remote):
    with remote.connect() as warehouse, pytest.raises(EvaluationError, match="refused"):
        ask(warehouse, "select reflect('java.util.UUID', 'randomUUID')")


@on_each("postgres", "dbt", "trino")
def test_queries_are_tagged(remote, site):
    own = "select query from system.runtime.queries where state <> 'FINISHED' and query like '%runtime%'"
    with remote.connect() as warehouse:
        rows = ask(warehouse, own if site.dialect == "trino" else "select current_query()")
    assert rows[0][0].startswith("/* metric-contracts */")


@on_each("postgres", "dbt")
def test_a_dropped_connection_is_opened_again(remote, site):
    with remote.connect() as warehouse:
        [(process,)] = ask(warehouse, "select pg_backend_pid()")
        site.run(f"select pg_terminate_backend({process}, 5000)")
        assert ask(warehouse, "select pg_backend_pid()") != [(process,)]


@on_each(*NATIVE)
def test_a_server_that_is_gone_is_one_error_after_three_tries(engine, store, monkeypatch):
    port, tries, take = free_port(), [], ConnectionPool._take
    monkeypatch.setattr(ConnectionPool, "_take", lambda self: tries.append(1) or take(self))
    url = {
        "postgres": f"postgresql://me:s3cret@127.0.0.1:{port}/shop",
        "trino": f"trino://me:s3cret@127.0.0.1:{port}/shop",
        "spark": f"sc://127.0.0.1:{port}/;token=s3cret",
    }[engine]
    store.edit("semantic.yml", "duckdb:///warehouse.duckdb", url)
    result = store.run("check")
    assert (result.exit_code, result.output.count("error["), len(tries)) == (3, 1, 3)
    assert "s3cret" not in result.output


@on_each("postgres", "dbt")
def test_a_wrong_password_is_tried_once_and_never_shown(remote, site, engine):
    password = re.search(r":(\w+)@", site.url)[1]
    remote.edit("profiles.yml" if engine == "dbt" else "semantic.yml", password, "s3cret")
    result = remote.run("check --format json")
    assert result.exit_code == 3
    assert "password authentication failed" in result.output
    assert "s3cret" not in result.output


@on_each("postgres", "trino")
def test_a_forbidden_table_is_an_error_for_its_own_checks_alone(remote, site, engine):
    if engine == "trino":
        remote.edit("semantic.yml", "tester@", "outsider@")
    else:
        role = f"reader_{site.url[-8:]}"
        grants = f"grant usage on schema raw to {role}; grant select on raw.orders, raw.users to {role}"
        site.run(f"create role {role}; {grants}")
        remote.edit("semantic.yml", site.url, f"{site.url}?options=-crole%3D{role}")
    report = remote.check()
    assert {metric for finding in report.findings for metric in finding.metrics} == {"stock_value"}
    assert report.exit_code() == 3


@on_each(*ENGINES)
def test_an_error_does_not_quote_a_value(remote):
    remote.contract("raw.users", "{name: email, constraints: ['email::int > 0']}")
    result = remote.run("check raw.users --kind constraint")
    assert "withheld" in result.output
    assert "@example.com" not in result.output


@on_each(*ENGINES)
def test_schemas_are_read_in_one_call_and_in_any_case(remote, monkeypatch):
    tables = [Relation(None, "RAW", name) for name in ("Orders", "users", "inventory")]
    with remote.connect() as warehouse:
        calls, use = [], ConnectionPool.use
        monkeypatch.setattr(
            ConnectionPool, "use", lambda self, question: calls.append(1) or use(self, question)
        )
        described = warehouse.describe(tables)
        assert (list(described), len(calls)) == (tables, 1)
        assert described[tables[0]]["amount"].replace("numeric", "decimal") == "decimal(12,2)"
        assert warehouse.run(exp.select("count(*)").from_(warehouse.table(tables[0]))) == [(12000,)]
        assert warehouse.describe([Relation(None, "raw", "absent"), Relation(None, "absent", "x")]) == {}


@pytest.mark.parametrize(("engine", "threads"), [on("postgres", count, id=str(count)) for count in (1, 3)])
def test_no_more_connections_are_opened_than_threads(remote, threads, monkeypatch):
    from semantic.warehouse.adapters.postgres import PostgresConnection, PostgresWarehouse

    opened, rows = [], PostgresConnection.rows
    monkeypatch.setattr(
        PostgresWarehouse, "open", lambda self: opened.append(1) or PostgresConnection(self.settings)
    )
    monkeypatch.setattr(PostgresConnection, "rows", lambda self, sql: time.sleep(0.3) or rows(self, sql))
    assert remote.run(f"check --now {NOW} --threads {threads}").exit_code == 0
    assert len(opened) == threads


@on_each("postgres", "trino")
def test_explain_prints_the_queries_that_a_check_runs(remote, sent):
    explained = remote.project().explain(now=NOW)
    assert all(re.search("pg_class|information_schema|current_database", sql) for sql in sent)
    assert remote.project().status() is None
    assert remote.check().run.queries == len(explained)


@on_each("trino", "spark")
def test_one_scan_serves_all_of_a_tables_rules(remote, sent):
    remote.contract(
        "raw.users",
        "{name: user_id, required: true, unique: true, constraints: ['> 0']}",
        "{name: country, enum: [DE, NO, US, NZ], pattern: '^[A-Z]{2}$'}",
        "{name: is_test, enum: [true, false]}",
        more="guarantees: {freshness: 4 hours, row_count: {min: 1}}",
    )
    kinds = ["required", "unique", "constraint", "value_set", "pattern", "freshness", "volume"]
    assert remote.check("raw.users", kinds=kinds).status == "pass"
    assert len([sql for sql in sent if re.search(r"raw.\..users", sql)]) == 1


@on_each("trino")
def test_a_window_reads_only_recent_partitions(remote, site, tmp_path):
    site.run("""create table raw.events with (partitioned_by = array['day'], format = 'parquet')
        as select * from (values (1, date '2026-03-01'), (2, date '2026-03-31')) as t(id, day)""")
    try:
        [(old,)] = site.run("""select "$path" from raw.events where id = 1""")
        Path(old.removeprefix("file:")).write_text("Reading this fails.")
        for window, status in (("7 days", "pass"), ("70 days", "error")):
            remote.contract(
                "raw.events", "{name: id, required: true}", more=f"loaded_at_field: day\nwindow: {window}"
            )
            assert remote.check("raw.events", kinds=["required"]).status == status
    finally:
        site.run("drop table raw.events")


@on_each("trino")
def test_a_cost_cap_stops_a_query_that_is_then_not_sent_in_parts(remote, site, sent):
    remote.append("semantic.yml", "\nmax_bytes_scanned: 1 KB\n")
    # Trino looks at the bytes read about once a second, so the query must last.
    triples = "raw.orders a, raw.orders b, raw.orders c"
    slow = f"(select count(*) from {triples} where random() * a.amount * b.amount * c.amount > 1) > 0"
    remote.contract("raw.orders", "{name: amount, required: true}", more=f"conditions: [{{sql: '{slow}'}}]")
    findings = remote.check("raw.orders", kinds=["required", "constraint"]).findings
    assert ["max_bytes_scanned" in finding.message for finding in findings] == [True, True]
    assert len([sql for sql in sent if "information_schema" not in sql]) == 1
