import subprocess
import sys

import duckdb
import pytest

from semantic.notify import sending
from semantic.warehouse import duckdb_connection
from tests.semantic.notify import services
from tests.support.inbox import serving
from tests.support.workspace import NOW

STOCK = "contracts/stock.yml"


def told(store, inbox, **options):
    store.check(**options)
    return {owner: (len(news["opened"]), len(news["resolved"])) for owner, news in inbox.take().items()}


@pytest.mark.parametrize(
    ("rules", "fault", "mend"),
    [
        ("schema: [{name: c, required: true}]", "null", "c is null"),
        ("schema: [{name: c, unique: true}]", "1", "n > 0"),
        ("schema: [{name: c, constraints: ['> 0']}]", "-N", "c < 0"),
        ("schema: [{name: c, pattern: '^1$'}]", "-N", "c < 0"),
        ("schema: [{name: c, references: raw.users.user_id}]", "-N", "c < 0"),
        ("guarantees: {row_count: {max: 1}}", "N", "n > 0"),
    ],
)
def test_a_growing_breach_is_told_once_then_its_end_then_its_return(store, inbox, rules, fault, mend):
    store.sql("create table raw.t as select 1 as c, 0 as n")
    store.write("contracts/t.yml", f"dataset: raw.t\nowner: data\n{rules}")
    grow = [f"insert into raw.t values ({fault.replace('N', str(n))}, {n})" for n in (1, 2, 3)]
    heard = []
    for step in (*grow, f"delete from raw.t where {mend}", "select 1", grow[0]):
        store.sql(step)
        heard.append(told(store, inbox).get("data"))
    assert heard == [(1, 0), None, None, (0, 1), None, (1, 0)]


def test_a_breach_that_lasts_for_days_is_told_once(store, inbox):
    store.sql("update raw.orders set amount = amount * 10")
    days = [told(store, inbox, now=f"2026-03-{day}", kinds="value_range") for day in (27, 28, 29)]
    assert days == [{"finance": (1, 0)}, {}, {}]


def test_a_table_that_grows_staler_is_told_once(store, inbox):
    days = [told(store, inbox, now=f"2026-04-{day}", kinds="freshness") for day in (10, 11, 20)]
    assert days[0] and days[1:] == [{}, {}]


def test_rules_that_differ_only_in_their_filter_each_reach_their_owner(store, inbox):
    rule = "table: raw.orders, column: order_status, pattern: ^x"
    app = f"source_columns: [{{{rule}, where: channel = 'app'}}]"
    store.edit("metrics/metrics.yml", "owner: finance", f"owner: finance\n          {app}")
    store.edit(
        "metrics/metrics.yml", "columns:\n", f"columns:\n        - {{{rule}, where: channel = 'web'}}\n"
    )
    assert told(store, inbox, kinds="pattern") == {"growth": (2, 0), "finance": (2, 0)}


@pytest.mark.parametrize(
    "rules",
    [
        ("pattern: '^[a-z]+$', where: channel = 'web'", "pattern: '^[a-z]+$', where: channel = 'app'"),
        ("""constraints: ["<> 'X0'"]""", """constraints: ["<> 'X1'"]"""),
    ],
)
def test_a_second_broken_rule_on_a_column_is_news(store, inbox, rules):
    web, app = (f"{{table: raw.orders, column: order_status, {rule}}}" for rule in rules)
    store.edit("metrics/metrics.yml", "columns:\n", f"columns:\n        - {web}\n")
    store.edit("metrics/metrics.yml", "owner: finance", f"owner: finance\n          source_columns: [{app}]")
    for number in (0, 1):
        store.sql(f"update raw.orders set order_status = 'X{number}' where order_id = {number}")
        assert set(told(store, inbox, kinds=["pattern", "constraint"])) == {"growth", "finance"}


def test_a_second_broken_condition_is_news(store, inbox):
    conditions = "[{sql: on_hand > 0 or sku <> 'SKU1'}, {sql: on_hand > 0 or sku <> 'SKU2'}]"
    store.write("contracts/t.yml", f"dataset: raw.inventory\nowner: data\nconditions: {conditions}")
    for sku in ("SKU1", "SKU2"):
        store.sql(f"update raw.inventory set on_hand = 0 where sku = '{sku}'")
        assert told(store, inbox)["data"] == (1, 0)


@pytest.mark.parametrize(
    ("owner", "owners"),
    [("finance", {"finance"}), ("[finance, growth, finance]", {"finance", "growth"}), ("[]", {"data"})],
)
@pytest.mark.parametrize("place", ["dataset", "meta"])
def test_one_owner_or_several_or_none(store, inbox, place, owner, owners):
    if place == "dataset":
        store.sql("create table raw.t as select 1 as c")
        store.write(
            "contracts/t.yml", f"dataset: raw.t\nowner: {owner}\nguarantees: {{row_count: {{min: 2}}}}"
        )
    else:
        meta = f"{{owner: {owner}, contracts: {{value_range: {{max: 1}}}}}}"
        store.edit("metrics/metrics.yml", "{owner: marketing}", meta)
    assert set(told(store, inbox)) == owners


def test_a_breach_that_nobody_owns_still_fails(store):
    store.edit("semantic.yml", "default_owner: data\n", "")
    store.write(STOCK, "metric_contracts: [{metric: stock_value, value_range: {max: 1}}]")
    result = store.run(f"check --now {NOW}")
    assert result.exit_code == 1 and "stock_value" in result.stdout


@pytest.mark.parametrize("status", [429, 503])
def test_a_failing_channel_is_retried_alone(store, inbox, monkeypatch, status):
    monkeypatch.setattr(sending, "BACKOFF_SECONDS", (0, 0))
    with serving(services.Service(services.slack)) as slack:
        monkeypatch.setenv("SLACK_URL", slack.url)
        store.edit("semantic.yml", "supply: {", 'supply: {slack: "${SLACK_URL}", ')
        store.sql("update raw.inventory set on_hand = 0")
        inbox.status = status
        assert str(status) in store.run(f"check --now {NOW}").output
        assert (len(slack.accepted), inbox.messages) == (1, [])
        inbox.status = 200
        assert told(store, inbox) == {"supply": (1, 0)}
        assert len(slack.accepted) == 1


@pytest.mark.parametrize("channel", ["slack", "teams"])
def test_thousands_of_values_fit_a_chat_message_that_counts_them(store, monkeypatch, channel):
    store.sql(
        "create table raw.t as select i || repeat('<&é', if(i < 30, 4000, 1)) as c from range(5000) t(i)"
    )
    store.write("contracts/t.yml", "dataset: raw.t\nowner: data\nschema: [{name: c, enum: [x]}]")
    with serving(services.Service(getattr(services, channel))) as chat:
        monkeypatch.setenv("CHAT_URL", chat.url)
        store.edit("semantic.yml", "data: {", f'data: {{{channel}: "${{CHAT_URL}}", ')
        store.check()
    [message] = chat.accepted
    assert "5,000 unexpected values" in str(message)


def test_a_locked_warehouse_is_an_error_and_a_check_holds_no_lock(store, monkeypatch):
    monkeypatch.setattr(duckdb_connection, "LOCK_WAIT_SECONDS", 0)
    project = store.project()
    project.check(now=NOW)
    project.query("revenue")
    project.lineage()
    code = "import duckdb; held = duckdb.connect('warehouse.duckdb'); print('held', flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as writer:
        assert writer.stdout.readline() == "held\n"
        for command in (f"check --now {NOW}", "query revenue"):
            result = store.run(command)
            assert result.exit_code == 3 and "locked" in result.output
        print(file=writer.stdin, flush=True)
    assert store.findings() == {}


@pytest.mark.parametrize(
    "select",
    [
        "'/form?e=' || email as link from raw.users",
        "concat_ws('/', country, upper(email)) as link from raw.users",
        "to_json({'e': email})::text as link from raw.users",
        "to_json(u)::text as link from raw.users as u",
        "u::text as link from raw.users as u",
        "concat(*columns(*)) as link from raw.users",
        "list_transform([1], x -> email)[1] as link from raw.users",
        "string_agg(email) as link from raw.users",
        "lag(email) over (order by user_id) as link from raw.users",
        "(select max(email) from raw.users) as link",
        "'x' as link union all select email from raw.users",
        "link from raw.users, unnest(string_split(email, ',')) as t(link)",
        "link from raw.users unpivot (link for m in (country, email))",
        "DE as link from (pivot raw.users on country in ('DE') using first(email) group by is_test)",
        "link from query('select email as link from raw.users')",
        "email as link from query_table('raw.users')",
    ],
)
def test_a_personal_value_stays_hidden_inside_another_column(store, inbox, select):
    store.sql("update raw.users set email = 'zqmark'")
    store.write("contracts/pii.yml", "pii: {raw.users.email: contact_info}")
    store.write("models/links.sql", f"select {select}")
    store.write("models/visits.sql", "select * from {{ ref('links') }}")
    store.write("contracts/t.yml", "dataset: visits\nowner: data\nschema: [{name: link, enum: [x]}]")
    report = store.check()
    is_refused = "query(" in select and duckdb.__version__.startswith("1.")  # There it could write a file.
    assert ("value_set", "error" if is_refused else "fail") in [(f.kind, f.level) for f in report.findings]
    assert "zqmark" not in f"{report.to_json()}{inbox.messages}".lower()
    assert not any(b"zqmark" in file.read_bytes() for file in store.root.glob(".semantic/state.db*"))
