"""How the PostgreSQL adapter behaves as a guest."""

from datetime import timedelta
from pathlib import Path

import pytest
from sqlglot import parse_one

from semantic import EvaluationError
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.settings import Connection, parse_url
from tests.support.postgres import free_port, run_sql

pytestmark = pytest.mark.postgres


def opened(address, **options):
    return connect(Connection(root=Path(), **parse_url(address), **options))


def ask(warehouse, sql):
    return warehouse.run(parse_one(sql, "postgres"))


def contract(store, table, field):
    store.write("contracts/table.yml", f"dataset: {table}\nversion: 1.0.0\nowner: data\nschema: [{field}]")


def test_a_select_cannot_write(postgres):
    run_sql(postgres, "create sequence public.numbers")
    with opened(postgres) as warehouse:
        ask(warehouse, "select set_config('default_transaction_read_only', 'off', false)")
        with pytest.raises(EvaluationError, match="read-only"):
            ask(warehouse, "select nextval('numbers')")


def test_a_slow_query_is_stopped_and_the_next_one_runs(postgres):
    with opened(postgres, timeout=timedelta(milliseconds=500)) as warehouse:
        with pytest.raises(EvaluationError, match="query_timeout"):
            ask(warehouse, "select pg_sleep(60)")
        assert ask(warehouse, "select 1") == [(1,)]


def test_queries_are_tagged_and_in_the_projects_zone(postgres):
    with opened(postgres, timezone="Asia/Tokyo") as warehouse:
        [(sql, zone)] = ask(warehouse, "select current_query(), current_setting('timezone')")
    assert (sql[:22], zone) == ("/* metric-contracts */", "Asia/Tokyo")


def test_a_dropped_connection_is_opened_again(postgres):
    with opened(postgres) as warehouse:
        [(process,)] = ask(warehouse, "select pg_backend_pid()")
        run_sql(postgres, f"select pg_terminate_backend({process}, 5000)")
        assert ask(warehouse, "select pg_backend_pid()") != [(process,)]


def test_names_are_found_in_any_case(postgres):
    run_sql(postgres, 'create schema "Raw"; create table "Raw"."Orders" ("Id" int, amount numeric(12, 2))')
    orders, absent = Relation(None, "raw", "orders"), Relation(None, "raw", "absent")
    with opened(postgres) as warehouse:
        columns = {"Id": "integer", "amount": "numeric(12,2)"}
        assert warehouse.describe([orders, absent]) == {orders: columns}
        assert warehouse.describe_query(parse_one("select *").from_(warehouse.table(orders))) == columns


@pytest.mark.parametrize("password", ["s3cret", "x@s3cret", "x/s3cret", "s3cret%zz"])
def test_a_failed_login_never_shows_the_password(password):
    with pytest.raises(EvaluationError) as refusal:
        opened(f"postgresql://me:{password}@127.0.0.1:{free_port()}/shop")
    assert "s3cret" not in str(refusal.value)


def test_a_forbidden_table_is_an_error_for_its_own_checks_alone(pg_store):
    role = f"reader_{pg_store.address[-8:]}"
    grants = f"grant usage on schema raw to {role}; grant select on raw.orders, raw.users to {role}"
    run_sql(pg_store.address, f"create role {role}; {grants}")
    pg_store.edit("semantic.yml", pg_store.address, f"{pg_store.address}?options=-crole%3D{role}")
    report = pg_store.check()
    assert {metric for finding in report.findings for metric in finding.metrics} == {"stock_value"}
    assert report.exit_code() == 3


def test_an_error_does_not_quote_a_value(pg_store):
    contract(pg_store, "raw.users", "{name: email, constraints: ['email::int > 0']}")
    result = pg_store.run("check raw.users")
    assert "withheld" in result.output
    assert "@example.com" not in result.output


def test_members_of_json_are_checked(pg_store):
    run_sql(
        pg_store.address,
        """create table raw.shops as select address::jsonb
        from (values ('{"city": "Oslo", "floor": 1}'), ('{"city": null, "floor": -1}')) as t(address)""",
    )
    members = "[{name: city, required: true}, {name: floor, type: integer, constraints: ['>= 0']}]"
    contract(pg_store, "raw.shops", f"{{name: address, fields: {members}}}")
    found = {key: finding.observed.get("rows") for key, finding in pg_store.findings("raw.shops").items()}
    assert found == {("required", "raw.shops.address.city"): 1, ("constraint", "raw.shops.address.floor"): 1}


def test_the_printed_safe_views_run(pg_store):
    pg_store.write("contracts/pii.yml", "pii: {raw.users.user_id: user_identifier, raw.users.is_test: none}")
    run_sql(pg_store.address, pg_store.run("pii views").stdout)
    counts = "select count(distinct user_id), count(email), count(is_test) from raw_safe.users"
    assert run_sql(pg_store.address, counts) == [(1999, 0, 1999)]
