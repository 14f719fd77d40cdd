"""What only the PostgreSQL adapter does."""

from pathlib import Path

import pytest
from sqlglot import parse_one

from semantic import EvaluationError
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.settings import ConnectionSettings
from semantic.warehouse.urls import parse_url
from tests.engines.projects import on_each
from tests.support.postgres import free_port
from tests.support.workspace import NOW

pytestmark = on_each("postgres")


def test_names_are_found_in_any_case(site):
    site.run('create schema "Raw"; create table "Raw"."Orders" ("Id" int, amount numeric(12, 2))')
    orders, absent = Relation(None, "raw", "orders"), Relation(None, "raw", "absent")
    with connect(ConnectionSettings(root=Path(), **parse_url(site.url))) as warehouse:
        columns = {"Id": "integer", "amount": "numeric(12,2)"}
        assert warehouse.describe([orders, absent]) == {orders: columns}
        assert warehouse.describe_query(parse_one("select *").from_(warehouse.table(orders))) == columns


@pytest.mark.parametrize("password", ["x@s3cret", "x/s3cret", "s3cret%zz"])
def test_a_misread_address_never_shows_the_password(engine, password):
    with pytest.raises(EvaluationError) as refusal:
        connect(
            ConnectionSettings(
                root=Path(), **parse_url(f"postgresql://me:{password}@127.0.0.1:{free_port()}/shop")
            )
        )
    assert "s3cret" not in str(refusal.value)


def test_members_of_json_are_checked(remote, site):
    site.run("""create table raw.shops as select address::jsonb
        from (values ('{"city": "Oslo", "floor": 1}'), ('{"city": null, "floor": -1}')) as t(address)""")
    members = "[{name: city, required: true}, {name: floor, type: integer, constraints: ['>= 0']}]"
    remote.contract("raw.shops", f"{{name: address, fields: {members}}}")
    found = {key: finding.observed.get("rows") for key, finding in remote.findings("raw.shops").items()}
    assert found == {("required", "raw.shops.address.city"): 1, ("constraint", "raw.shops.address.floor"): 1}


def test_the_printed_safe_views_run(remote, site):
    remote.write("contracts/pii.yml", "pii: {raw.users.user_id: user_identifier, raw.users.is_test: none}")
    site.run(remote.run("pii views").stdout)
    counts = "select count(distinct user_id), count(email), count(is_test) from raw_safe.users"
    assert site.run(counts) == [(1999, 0, 1999)]


def test_a_batch_that_the_table_would_round_is_not_promoted(remote, site):
    site.run("create table raw.batch as select * from raw.inventory")
    site.run("alter table raw.batch alter unit_cost type numeric")
    site.run("update raw.batch set unit_cost = unit_cost + 0.001")
    report = remote.project().promote("raw.inventory", "raw.batch", now=NOW)
    assert "does not fit" in report.errors[0]
    assert site.run("select count(*) from raw.inventory") == [(200,)]
