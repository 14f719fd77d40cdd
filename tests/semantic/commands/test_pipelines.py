import json
import signal
import subprocess
import sys

import pytest

from tests.support.workspace import NOW

LANDED = "create schema landing; create table landing.inventory as select * replace ({}) from raw.inventory"
STOCK = "select min(on_hand), count(*) from raw.inventory"
UNTOUCHED = [(10, 200)]


def python(code):
    return [sys.executable, "-c", code]


@pytest.fixture
def bad_status(store):
    store.edit("metrics/metrics.yml", "hours: 4\n", "hours: 4\n      severity: {value_set: fail}\n")
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")


def test_only_the_sources_that_feed_the_selection_stop_the_pipeline(store, bad_status, inbox):
    assert store.project().run(python("pass"), "stock_value", now=NOW).outcome["stage"] == "metrics"
    report = store.project().run(python("pass"), "revenue", now=NOW)
    assert (report.exit_code(), report.outcome) == (1, {"stage": "sources"})
    assert set(inbox.take()) == {"growth", "finance"}


def test_a_broken_metric_does_not_stop_the_pipeline_that_would_mend_it(store, inbox):
    store.sql("update raw.inventory set on_hand = 0")
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    mend = (
        "import duckdb; duckdb.connect('warehouse.duckdb').execute('update raw.inventory set on_hand = 30')"
    )
    assert store.project().run(python(mend), now=NOW).status == "warn"
    assert set(inbox.take()) == {"growth", "finance"}


def test_a_failed_command_is_named_and_keeps_out_of_the_json(store):
    command = python("print('building'); raise SystemExit(7)")
    done = subprocess.run(
        [sys.executable, "-m", "semantic", "run", "--now", NOW, "--format", "json", "--", *command],
        capture_output=True,
        text=True,
    )
    report = json.loads(done.stdout)
    assert (done.returncode, report["stage"], report["command_status"], done.stderr) == (
        1,
        "command",
        7,
        "building\n",
    )


def test_a_signal_is_passed_on(store):
    waits = "import signal, sys; signal.signal(15, lambda *_: sys.exit(9))"
    waits += "; print('up', flush=True); signal.pause()"
    with subprocess.Popen(
        [sys.executable, "-m", "semantic", "run", "--now", NOW, "--", *python(waits)],
        stdout=subprocess.PIPE,
        text=True,
    ) as run:
        assert run.stdout.readline() == "up\n"
        run.send_signal(signal.SIGTERM)
        assert "it exited with 9" in run.stdout.read()
    assert run.returncode == 1


def test_an_unknown_command_is_a_bad_call(store):
    assert store.run("run -- no-such-program").exit_code == 2


def test_a_monitor_between_two_models_judges_the_later_ones_as_they_will_be(store):
    store.append("semantic.yml", "models: built\n")
    for model in ("stg_users", "stg_orders"):
        store.sql(
            f"create table {model} as "
            + store.read(f"models/{model}.sql").replace("{{ source('raw', '", "raw.").replace("') }}", "")
        )
    assert store.check("stg_orders").status == "pass"
    store.sql("update stg_orders set net_amount = 0")
    assert list(store.findings("stg_orders")) == [("value_range", "revenue")]


def test_a_trial_leaves_no_trace(store, inbox):
    store.sql(LANDED.format("0 as on_hand"))
    assert store.check(stand_ins={"raw.inventory": "landing.inventory"}).status == "fail"
    assert (store.project().status(), inbox.messages) == (None, [])


def test_a_file_is_read_in_the_tables_types_and_promoted_by_column_name(store, tmp_path):
    store.check()
    (tmp_path / "batch.csv").write_text(
        "_loaded_at;Unit_Cost;on_hand;sku\n2026-03-31 11:30:00;12,50;1000;007\n"
    )
    report = store.project().promote("raw.inventory", str(tmp_path / "batch.csv"), now=NOW)
    assert [(found.level, found.subject) for found in report.findings] == [
        ("warn", "raw.inventory.warehouse_code"),
        ("warn", "raw.inventory"),
    ]
    assert report.outcome == {"promoted": True, "rows": 1, "replaced": 200}
    assert store.sql("select sku, on_hand * unit_cost, warehouse_code from raw.inventory") == [
        ("007", 12500, None)
    ]


def test_another_tables_failure_does_not_hold_a_batch_back(store, bad_status):
    store.sql(LANDED.format("30 as on_hand"))
    assert (
        "Promoted 200 rows, in place of the table's 200."
        in store.run(f"promote raw.inventory --from landing.inventory --now {NOW}").stdout
    )


@pytest.mark.parametrize(
    ("prepare", "says"),
    [
        (LANDED.format("30.5::double as on_hand"), "does not fit the table's INTEGER in 200"),
        (LANDED.format("30 as on_hand") + "; alter table landing.inventory add extra int", "would be lost"),
        (
            LANDED.format("30 as on_hand") + "; alter table landing.inventory drop _loaded_at",
            "could not be checked",
        ),
        (
            LANDED.format("30 as on_hand, null::varchar as sku")
            + "; alter table raw.inventory alter sku set not null",
            "NOT NULL",
        ),
        ("select 1", "landing.inventory is not in the warehouse"),
    ],
)
def test_a_batch_is_published_whole_or_not_at_all(store, prepare, says):
    store.sql(prepare)
    result = store.run(f"promote raw.inventory --from landing.inventory --now {NOW}")
    assert (result.exit_code, store.sql(STOCK)) == (3, UNTOUCHED)
    assert says in " ".join(result.output.split())


def contract(store, table, *fields):
    store.write(f"contracts/{table}.yml", f"dataset: {table}\nowner: data\nschema: [{', '.join(fields)}]\n")


def promote(store, table, batch, options=""):
    return store.run(f"promote {table} --from {batch} --now {NOW} {options}")


@pytest.mark.parametrize(("batch", "left"), [("raw.kept", (12, 190)), ("raw.inventory", (10, 200))])
def test_a_batch_may_read_the_table_that_it_replaces(store, batch, left):
    store.sql("create view raw.kept as select * from raw.inventory where on_hand > 11")
    assert (promote(store, "raw.inventory", batch).exit_code, store.sql(STOCK)) == (0, [left])


@pytest.mark.parametrize("parent", ["raw.users", "stg_users"])
def test_a_reference_to_the_table_has_a_say_and_the_rest_of_its_contract_has_none(store, parent):
    store.sql("create table raw.returns as select 7 as user_id, -1 as amount")
    store.sql("create table raw.batch as from raw.users where user_id <> 7")
    refers = f"{{name: user_id, references: {parent}.user_id}}"
    contract(store, "raw.returns", refers, "{name: amount, constraints: '> 0'}")
    report = store.project().promote("raw.users", "raw.batch", now=NOW)
    assert [(found.kind, found.subject) for found in report.findings] == [
        ("reference", "raw.returns.user_id")
    ]
    assert report.outcome == {"promoted": False}
    assert promote(store, "raw.users", "raw.users").exit_code == 0


def test_a_metrics_reference_to_the_table_has_a_say(store):
    store.append(
        "contracts/stock.yml",
        "    source_columns: [{table: raw.inventory, column: on_hand, references: raw.users.user_id}]\n",
    )
    store.sql("create table raw.batch as from raw.users where user_id <> 10")
    assert [promote(store, "raw.users", batch).exit_code for batch in ("raw.batch", "raw.users")] == [1, 0]


def test_a_model_that_no_metric_reads_has_a_say(store):
    store.write("models/skus.sql", "select sku from {{ source('raw', 'inventory') }}")
    contract(store, "skus", "{name: sku, unique: true}")
    store.sql(LANDED.format("'same' as sku"))
    assert promote(store, "raw.inventory", "landing.inventory").exit_code == 1
    assert promote(store, "raw.inventory", "raw.inventory").exit_code == 0


@pytest.mark.parametrize("form", ["table", "csv", "json", "parquet"])
@pytest.mark.parametrize(
    ("kind", "altered", "kept"),
    [
        ("integer", "'1.4'", "'14'"),
        ("integer", "1.4::double", "14::double"),
        ("decimal(10,2)", "'2.555'", "'2.55'"),
        ("decimal(38,2)", "2.555::double", "2.55::double"),
        ("date", "'2026-03-01 10:00:00'", "'2026-03-01'"),
    ],
)
def test_a_value_is_never_rounded_or_cut(store, tmp_path, form, kind, altered, kept):
    store.sql(f"create table raw.codes (id integer, code {kind})")
    contract(store, "raw.codes", "{name: id, required: true}")
    batch = "raw.batch" if form == "table" else tmp_path / f"batch.{form}"
    for value, exit_code, rows in ((altered, 3, []), (kept, 0, [(True,)])):
        store.sql(f"create or replace table raw.batch as select 1 as id, {value} as code")
        if form != "table":
            store.sql(f"copy raw.batch to '{batch}'")
        assert promote(store, "raw.codes", batch).exit_code == exit_code
        assert store.sql(f"select code = {kept}::{kind} from raw.codes") == rows


def test_keys_that_differ_only_as_text_are_not_merged(store):
    store.sql(
        "create table raw.codes (code int); create table raw.batch as select unnest(['1', '01']) as code"
    )
    contract(store, "raw.codes", "{name: code, unique: true}")
    assert (promote(store, "raw.codes", "raw.batch").exit_code, store.sql("from raw.codes")) == (3, [])


def test_a_column_that_the_batch_lacks_is_a_warning(store):
    store.sql("create table raw.batch as select * exclude (warehouse_code) from raw.inventory")
    assert promote(store, "raw.inventory", "raw.batch", "--fail-on warn").exit_code == 1
    assert store.sql("select count(warehouse_code) from raw.inventory") == [(200,)]
    result = promote(store, "raw.inventory", "raw.batch")
    assert result.exit_code == 0
    assert "raw.inventory.warehouse_code is not in the batch" in " ".join(result.output.split())


@pytest.mark.parametrize(
    ("select", "stage"),
    [
        ("stg_users", "metrics"),
        ("raw.users", "metrics"),
        ("stg_users,stock_value", "metrics"),
        ("stg_users,revenue", "sources"),
        ("stg_*", "sources"),
        ("fct_orders", "sources"),
    ],
)
def test_a_source_beside_a_selected_model_does_not_stop_the_pipeline(store, select, stage):
    contract(store, "raw.orders", "{name: amount, constraints: '>= 0'}")
    store.sql("update raw.orders set amount = -1 where order_id = 1")
    assert store.project().run(python("pass"), select, now=NOW).outcome["stage"] == stage


def test_a_source_that_no_metric_reads_stops_the_model_that_it_feeds(store):
    store.sql("create table raw.codes as select -1 as code")
    store.write("models/codes.sql", "select code from raw.codes")
    contract(store, "raw.codes", "{name: code, constraints: '> 0'}")
    contract(store, "codes", "{name: code}")
    assert store.project().run(python("pass"), "codes", now=NOW).outcome == {"stage": "sources"}


def test_lost_state_stays_an_error(store):
    assert [store.run(f"check --require-baseline --now {NOW}").exit_code for _ in range(2)] == [3, 3]
    store.check()
    assert store.check(require_baseline=True).status == "pass"


def test_a_schema_only_check_reads_no_rows(store):
    store.check()
    store.sql("update raw.inventory set on_hand = 0; alter table raw.orders alter amount type double")
    report = store.check(schema_only=True)
    assert (report.run.queries, [finding.kind for finding in report.findings]) == (0, ["lineage_change"])
