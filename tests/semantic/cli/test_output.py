import json
import re
import subprocess
import sys

import pytest
import typer.main

from semantic.cli import app
from tests.support.workspace import NOW

RENAME = """update raw.orders set order_status = 'approved'
    where order_status = 'confirmed' and ordered_at >= '2026-02-01'"""


def test_a_finding_tells_its_whole_story_in_80_columns(store):
    store.sql(RENAME)
    lines = store.run(f"check --now {NOW}", COLUMNS="80").stdout.splitlines()
    text = " ".join(" ".join(lines).split())
    assert max(map(len, lines)) <= 80
    assert lines[0] == "FAIL  order_confirmation_rate, revenue  owners: growth, finance"
    assert lines[1].startswith("  warn[value_set] raw.orders.order_status holds")
    assert lines[-1].startswith("FAIL  5 metrics, ")
    for part in (
        "expected one of pending, confirmed, shipped, cancelled, refunded",
        "seen 'approved' in 3,480 rows",
        "raw.orders.order_status → stg_orders.status → fct_orders.is_confirmed → order_confirmation_rate",
        "at metrics/metrics.yml:13",
    ):
        assert text.count(part) == 1


def test_only_a_first_run_says_that_it_has_no_baseline(store):
    assert ["No baseline yet" in store.run(f"check --now {NOW}").stdout for _ in range(2)] == [True, False]


def test_values_cannot_steer_the_terminal(store):
    store.sql("update raw.orders set channel = chr(27) || '[2J[red]' where order_id = 1")
    printed = store.run("query revenue --group-by order__channel").stdout
    assert "\x1b" not in printed and "[2J[red]" in printed


def test_a_query_prints_dates_and_its_sql(store):
    asked = "query revenue --group-by metric_time__day --start-time 2026-03-30"
    assert store.json(asked) == {"columns": ["metric_time__day", "revenue"], "rows": [["2026-03-30", 3857]]}
    assert store.sql(store.run(f"{asked} --sql").stdout)[0][1] == 3857


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("check --select revenu", "did you mean `revenue`"),
        ("check --select tag:none", "selects nothing"),
        ("check --kind freshnes", "did you mean `freshness`"),
        ("check --now yesterday", "ISO 8601"),
        ("check --now 0001-01-01", "the year 1"),
        ("check --project nowhere", "not a folder"),
        ("query revenu", "`revenue`"),
        ("query revenue --group-by order__colour", "order__"),
        ("query revenue --start-time 31/03/2026", "ISO 8601"),
        ("approve revenu --by finance", "`revenue`"),
    ],
)
def test_a_bad_call_exits_2_with_a_remedy(store, command, says):
    result = store.run(f"{command} --format json")
    assert result.exit_code == 2
    assert says in result.stderr
    assert json.loads(result.stdout)["problems"]


def test_selectors_take_tags_owners_patterns_and_tables(store):
    store.edit("metrics/metrics.yml", "meta: {owner: marketing}", "tags: [ads]")
    selections = {
        "tag:ads": ["web_orders"],
        "owner:finance rev*": ["revenue"],
        "raw.inventory": ["stock_value"],
    }
    for selector, metrics in selections.items():
        assert list(store.json(f"check --select {selector}")["metrics"]) == metrics


def test_validate_needs_no_warehouse_and_finds_a_column_that_no_model_has(store):
    (store.root / "warehouse.duckdb").unlink()
    assert "set `responder` in semantic.yml" in store.run("validate").stdout
    store.append("semantic.yml", "responder: data\n")
    assert store.run("validate").stdout == "The project is valid: 4 models, 5 metrics, 4 with contracts.\n"
    store.edit("models/fct_orders.sql", "    orders.channel,\n", "")
    result = store.run("validate")
    assert result.exit_code == 2 and "`web_orders` reads `fct_orders.channel`" in result.stderr


def test_the_demo_tells_the_story_and_overwrites_nothing(store):
    result = store.run("demo ../shop")
    assert result.exit_code == 0
    assert result.stdout.index("PASS") < result.stdout.index("fail[value_range] order_confirmation_rate")
    assert "warn[data_fault] raw.orders.quantity is NULL" in result.stdout
    assert (
        len(result.stdout.splitlines()) <= 24
        and "most of the move" not in store.run("check --project ../shop").stdout
    )
    assert store.run("check --project ../shop").exit_code == 1
    assert store.run("demo ../shop").exit_code == 2


def test_help_imports_no_engine():
    code = "import sys, semantic.cli; print({'duckdb', 'sqlglot', 'networkx', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("rule", ["note::integer > 0", "timezone(note, ordered_at) is not null"])
def test_debug_shows_the_errors_that_were_passed_over_and_no_value(store, rule):
    store.sql("update raw.orders set note = 'secret'")
    store.write(
        "contracts/orders.yml",
        "{dataset: raw.orders, version: 1.0.0, owner: data, "
        f"schema: [{{name: note, required: true, constraints: ['{rule}']}}]}}",
    )
    quiet, loud = (store.run(f"check raw.orders --now {NOW} {flag}") for flag in ("", "--debug"))
    assert (quiet.stderr, quiet.exit_code) == ("", loud.exit_code)
    assert "debug: planner: a query on raw.orders failed" in loud.stderr
    assert "secret" not in loud.output


def test_a_figure_is_not_said_twice(store):
    store.sql("update raw.inventory set on_hand = 0, _loaded_at = '2026-01-01'")
    text = store.run(f"check stock_value --now {NOW}").stdout
    assert "stock_value is 0" in text and "is stale: last loaded" in text
    assert "  seen  " not in text


def test_the_terminal_shows_the_worst_few_incidents_and_says_how_to_see_the_rest(store):
    simple = "type: simple, type_params: {measure: total_orders}, contracts: {value_range: {max: 1}"
    lenient = ", severity: {value_range: warn}"
    metrics = [f"{{name: m{n}, {simple}{lenient * (n < 8)}}}}}" for n in range(9)]
    store.write("metrics/more.yml", f"metrics: [{', '.join(metrics)}]")
    brief, whole = (store.run(f"check --now {NOW} {option}").output for option in ("", "--verbose"))
    assert re.findall(r"(?:fail|warn)\[value_range\] (m\d)", brief) == ["m8", "m0", "m1", "m2", "m3"]
    assert "4 more incidents, on m4, m5, m6, m7. Add `--verbose` to see all." in brief
    assert whole.count("[value_range]") == 9


def test_help_lists_every_command_by_job_and_cuts_no_sentence(store):
    text = store.run("--help").stdout
    names = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    assert (names[0], sorted(names)) == ("check", sorted(typer.main.get_command(app).commands))
    assert "..." not in text.partition("Every day:")[2]
