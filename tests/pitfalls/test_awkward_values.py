"""Values, types and names that trip SQL, YAML or JSON."""

import json

import pytest

from tests.support.postgres import run_sql

METRICS = "metrics/metrics.yml"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.mark.parametrize(
    ("type", "rows", "allowed", "strays"),
    [
        ("text", "'paid', null, 'lost'", "paid, null", ["lost"]),
        ("text", "'paid', null, 'None', 'null'", "paid, ~", ["None", "null"]),
        ("text", "'null', 'None', null", "'null', None", []),
        ("integer", "1, null, 2", "1, null", ["2"]),
        ("boolean", "true, null, false", "true, null", ["false"]),
        ("text", "'', ' ', 'paid ', 'Paid'", "'', paid", [" ", "Paid", "paid "]),
        ("text", "' a', 'a'", "' a'", ["a"]),
        ("text", r"""'a\b', 'a"b', 'a%', 'ab', 'a''''b'""", r"""'a\b', 'a"b', a%, "a''b" """, ["ab"]),
        ("text", "'1', 'n/a', '1.0', '01'", "1, 2", ["01", "1.0", "n/a"]),
        ("text", "'on', '12:30', '0x1F', '1e3', '1_000', '750'", "on, 12:30, 0x1F, 1e3, 1_000", ["750"]),
        ("text", "'2025-01-02', '.inf', '=', 'True', 'true'", "2025-01-02, .inf, =, True", ["true"]),
        ("integer", "10, 8, -1", "010, -1", ["8"]),
        ("integer", "1, 2", "one, two", ["1", "2"]),
        ("hugeint", "9007199254740993, 9007199254740992", "9007199254740993", ["9007199254740992"]),
        ("double", "0.1, 0.3", "0.10, 0.2", ["0.3"]),
        ("float", "0.1, 0.3", "0.1", ["0.3"]),
        ("double", "0.5, 1000, 0.00001", ".5, 1e3, 1.0e-5", []),
        ("date", "'2025-01-02', '2025-01-03'", "2025-01-02, never", ["2025-01-03"]),
        ("uuid", f"'{UUID}'", f"{UUID}, n/a", []),
        ("enum('a', 'b')", "'a', 'b'", "a, z", ["b"]),
    ],
)
def test_an_enum_finds_its_strays_and_no_others(store, table, type, rows, allowed, strays):
    table(type, rows, f"enum: [{allowed}]")
    findings = store.check("raw.t").findings
    assert [(found.level, sorted(found.observed["values"])) for found in findings] == (
        [("fail", strays)] if strays else []
    )
    assert sum(len(store.sql(found.observed["sql"])) for found in findings) == len(strays)


@pytest.mark.parametrize("value", ["", " ", "paid "])
def test_blanks_are_shown_in_quotes(store, table, value):
    table("text", f"'{value}'", "enum: [paid]")
    assert f"'{value}' in 1 row" in store.run("check --select raw.t").stdout


def test_nulls_in_an_enum_are_counted_beside_its_strays(store, table):
    table("text", "'paid', null, null, 'lost'", "enum: [paid]")
    [finding] = store.check("raw.t").findings
    assert (finding.observed["rows"], finding.observed["nulls"]) == (1, 2)


@pytest.mark.parametrize(
    ("type", "rows"),
    [
        ("decimal(9,2)", "12.50"),
        ("date", "'2025-01-02', 'infinity'"),
        ("timestamptz", "'2025-01-02 08:00:00+02'"),
        ("double", "'nan', 'inf', '-inf'"),
        ("interval", "'1 day'"),
        ("time", "'12:30'"),
        ("uuid", f"'{UUID}'"),
        ("blob", r"'\xFF\x00'"),
        ("hugeint", "170141183460469231731687303715884105727"),
        ("integer[]", "[1, 2]"),
    ],
)
def test_offending_values_of_any_type_make_strict_json(store, table, inbox, type, rows):
    table(type, f"{rows}, {rows}", "enum: [x], unique: true, constraints: [c is null]")
    printed = store.run("check --select raw.t --format json").stdout
    findings = json.loads(printed, parse_constant=pytest.fail)["findings"]
    assert {(found["kind"], found["level"]) for found in findings} == {
        (kind, "fail") for kind in ("value_set", "unique", "constraint")
    }
    json.dumps(inbox.take()["data"], allow_nan=False)


@pytest.mark.parametrize(
    "label", ["12.50", "date '2025-01-02'", "'nan'::double", "interval 1 day", f"uuid '{UUID}'", "'a'::blob"]
)
def test_group_labels_of_any_type_make_strict_json(store, label):
    store.edit("models/fct_orders.sql", "users.country", f"{label} as country")
    store.edit(METRICS, "max: 0.95", "max: 0.5\n        group_by: order__country")
    for command, code in (("check", 1), ("query revenue --group-by order__country", 0)):
        result = store.run(f"{command} --format json")
        assert result.exit_code == code
        assert "error" not in json.loads(result.stdout, parse_constant=pytest.fail).get("status", "")


@pytest.mark.parametrize(
    ("declared", "actual", "keeps"),
    [
        ("character varying", "text", True),
        ("DECIMAL(9, 2)", "numeric(9,2)", True),
        ("float8", "double", True),
        ("int64", "bigint", True),
        ("bool", "boolean", True),
        ("timestamp without time zone", "timestamp", True),
        ("timestamp_ntz", "timestamp", True),
        ("timestamp with time zone", "timestamptz", True),
        ("bytea", "blob", True),
        ("real", "float", True),
        ("float", "double", True),
        ("integer", "struct(a integer)", False),
        ("string", "union(a integer, b text)", False),
        ("string", "bit", False),
        ("boolean", "bit", False),
        ("integer", "bit", False),
        ("string", "map(text, text)", False),
    ],
)
def test_a_type_is_judged_by_what_it_holds(store, table, declared, actual, keeps):
    table(actual, "null", f"type: '{declared}'")
    findings = store.check("raw.t").findings
    assert [(found.kind, found.level) for found in findings] == ([] if keeps else [("schema", "fail")])


def test_columns_of_rare_types_disturb_nothing(store):
    store.check()
    types = ("struct(a int)", "map(text, int)", "union(a int, b text)", "bit", "bignum", "int[3]", "timetz")
    for number, type in enumerate(types):
        store.sql(f"alter table raw.orders add column extra_{number} {type}")
    store.write("contracts/o.yml", "dataset: raw.orders\nowner: data\nschema: [{name: note, type: text}]")
    assert {(found.kind, found.level) for found in store.check().findings} == {("pii", "warn")}
    assert [store.run(command).exit_code for command in ("lineage", "pii scan", "pii views")] == [0, 0, 0]


@pytest.mark.parametrize(
    ("new", "breaks"),
    [("DECIMAL(9, 2)", False), ("numeric(9,2)", False), ("decimal(12,2)", False), ("decimal(9,0)", True)],
)
def test_only_a_narrower_type_stops_a_pull_request(store, table, new, breaks):
    table("decimal(9,2)", "1", "type: 'decimal(9,2)'")
    store.append("contracts/t.yml", "version: 1.0.0\n")
    store.commit("models", "metrics", "contracts", "semantic.yml")
    store.edit("contracts/t.yml", "decimal(9,2)", new)
    assert [found.kind for found in store.project().diff("main").findings] == ["compatibility"] * breaks


@pytest.mark.parametrize(("declared", "actual"), [("C", "c"), ("c", "C"), ("Ship Mode", "SHIP MODE")])
def test_a_name_in_another_case_hides_no_wrong_type(store, declared, actual):
    store.sql(f'create table raw.t as select 1 as "{actual}"')
    store.write("contracts/t.yml", f"dataset: RAW.T\nowner: data\nschema: [{{name: {declared}, type: text}}]")
    [finding] = store.check().findings
    assert finding.kind == "schema" and "INTEGER" in finding.message


def test_a_source_column_that_changes_case_is_the_same_column(store):
    store.check()
    store.sql('alter table raw.orders rename order_status to "ORDER_STATUS"')
    assert store.findings() == {}


@pytest.mark.parametrize("name", ["group", "Ship Mode", "2nd_try", "no", "value", "rows_0", "a.b", "größe %"])
def test_a_metric_may_rely_on_an_awkward_column(store, name):
    store.sql(f'alter table raw.orders rename order_status to "{name}"')
    store.edit("models/stg_orders.sql", "order_status", f'"{name}"')
    store.edit(METRICS, "column: order_status", f"column: {name}\n          required: true")
    assert store.findings() == {}
    store.sql(
        f"""update raw.orders set "{name}" = if(order_id = 16, 'lost', null) where order_id in (16, 17)"""
    )
    findings = store.check().findings
    assert {(found.kind, found.observed["rows"], found.metrics) for found in findings} == {
        (kind, 1, ("order_confirmation_rate", "revenue")) for kind in ("value_set", "required")
    }
    assert store.json(f"impact '{findings[0].subject}'")["metrics"] == ["order_confirmation_rate", "revenue"]


@pytest.mark.parametrize("name", ["group", "ship mode", "2nd_try", "null"])
def test_keys_and_load_times_may_have_awkward_names(store, name):
    store.sql(f"""create table raw."order" as select timestamp '2026-03-01' as "{name}" from range(2)""")
    store.write(
        "contracts/t.yml",
        f"""{{dataset: raw.order, owner: data, loaded_at_field: '{name}',
        schema: [{{name: '{name}', constraints: ["> '2026-03-02'"], references: raw.users._loaded_at}}],
        guarantees: {{freshness: 4 hours, uniqueness: ['{name}'], retention: 7 days}}}}""",
    )
    findings = store.check().findings
    assert {found.kind for found in findings} == {
        "freshness",
        "unique",
        "retention",
        "constraint",
        "reference",
    }
    assert "error" not in {found.level for found in findings}


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("field", "kinds"),
    [
        ("{name: STATUS, type: text}", []),
        ("{name: status, type: text}", ["schema"]),
        ("{name: padded, enum: [a]}", []),
        ("{name: share, enum: [0.1], constraints: ['<= 0.1']}", []),
    ],
)
def test_postgres_has_its_own_rules_for_names_and_values(store, postgres, field, kinds):
    columns = """1 as status, 'a'::text as "STATUS", 'a'::char(3) as padded, 0.1::real as share"""
    run_sql(postgres, f"create schema raw; create table raw.t as select {columns}")
    store.edit("semantic.yml", "duckdb:///warehouse.duckdb", postgres)
    store.write("contracts/t.yml", f"dataset: raw.t\nschema: [{field}]")
    assert [found.kind for found in store.check("raw.t").findings] == kinds
