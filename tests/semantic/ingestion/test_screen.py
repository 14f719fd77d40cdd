import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow
import pytest

import semantic


def reasons(workspace, records):
    result = workspace.project().screen("raw.events", records, notify=False)
    assert len(result.accepted) + len(result.rejected) == len(records)
    return {each.index: each.reasons for each in result.rejected}


def test_a_value_of_the_wrong_type_rejects_its_record_alone(events):
    wrong = {
        "id": ["7", 1.5, True, 2**70, float("nan"), [1]],
        "status": [3, {"a": 1}, "\ud800"],
        "amount": ["$12.50", 1e9, True],
        "score": ["1", False],
        "is_test": [1, "yes"],
        "day": ["01/02/26", "2026-02-30", 46000, datetime(2026, 1, 1, 5)],
        "sent_at": ["yesterday", 1767225600],
        "tags": ["a", [1, "b"], {"a": 1}],
        "address": ["Main Street", [1]],
    }
    cases = [(name, value) for name, values in wrong.items() for value in values]
    found = reasons(events, [{"id": 0}, *({"id": 1, name: value} for name, value in cases)])
    assert {n: [each.partition(" of type")[0] for each in said] for n, said in found.items()} == {
        n: [f"{name} is not"] for n, (name, _) in enumerate(cases, 1)
    }


def test_accepted_records_are_the_very_ones_that_were_given(events):
    records = [
        {
            "id": 1,
            "amount": Decimal("1.50"),
            "day": date(2026, 1, 1),
            "sent_at": datetime.now(UTC),
            "more": object(),
        },
        {"ID": 2.0, "amount": "12.50", "day": "2026-01-01", "sent_at": "2026-01-01T10:00:00+02:00"},
        {"id": 3, "tags": [1, None], "address": {"City": "Oslo"}, "email": "it's@a.no", "score": 1},
    ]
    result = events.project().screen("raw.events", iter(records), notify=False)
    assert result.rejected == []
    assert [id(each) for each in result.accepted] == [id(each) for each in records]
    assert [(each.kind, each.subject) for each in result.not_checked] == [("unique", "raw.events.id")]


def test_each_broken_rule_is_a_reason(events):
    records = [
        {"status": "lost", "amount": -1},
        {"id": 1, "status": "paid"},
        None,
        {"id": 1, "address": {"floor": "x"}},
    ]
    assert reasons(events, records) == {
        0: ["status is not in its `enum`", "id is required, but is NULL", "amount breaks `>= 0`"],
        1: ["it breaks `paid has an amount`"],
        2: ["it is not a record with named fields"],
        3: ["address.floor is not of type integer", "address.city is required, but is NULL"],
    }


def test_untyped_fields_unknown_fields_and_rules_that_cannot_be_computed(store):
    store.write(
        "contracts/events.yml",
        """dataset: raw.events
extra_columns: fail
schema: [{name: n, constraints: ['>= 0']}, {name: code, enum: [1, 2, a]}]
conditions: ["cast(code as int) > 0", "n < (select max(order_id) from raw.orders)", "no_such(n)"]
""",
    )
    records = [{"n": 1, "code": 1}, {"n": "many"}, {"n": -1}, {"code": "a"}, {"n": 1, "other": None}, {}]
    assert set(reasons(store, records)) == {1, 2, 3, 4}
    assert len(store.project().screen("raw.events", records, notify=False).not_checked) == 2


def test_an_arrow_table_is_judged_as_its_rows_are(events):
    rows = [
        {"id": 1, "status": "open", "amount": 1.5, "sent_at": datetime(2026, 1, 1), "address": {"city": "a"}},
        {"id": None, "status": "lost", "amount": -1.0, "sent_at": None, "address": {"city": None}},
    ]
    table = pyarrow.Table.from_pylist(rows)
    result = events.project().screen("raw.events", table, notify=False)
    assert result.accepted.to_pylist() == rows[:1]
    assert [(each.record, each.reasons) for each in result.rejected] == [(rows[1], reasons(events, rows)[1])]
    assert reasons(events, pyarrow.table({"id": ["1", None]})) == {
        0: ["id is not of type integer"],
        1: ["id is required, but is NULL"],
    }
    assert reasons(events, table.slice(0, 0)) == reasons(events, []) == {}


def test_a_slip_in_the_call_is_named(events):
    with pytest.raises(semantic.InvalidError, match=r"raw\.events"):
        events.project().screen("raw.event", [])
    with pytest.raises(semantic.InvalidError, match="a dict is not a batch"):
        events.project().screen("raw.events", {"id": 1})


_RULES = {
    "a": (
        "integer",
        ["required: true", "enum: [1, 2]", "constraints: ['between 0 and 2']"],
        [0, 1, 2, 3, -1],
    ),
    "b": (
        "varchar",
        ["required: true", "enum: [x, y]", "pattern: '^[a-z]$'", "format: hostname"],
        ["x", "Y", "", "it's"],
    ),
    "c": (
        "double",
        ["constraints: ['>= 0']", "enum: [1.50]", "required: true"],
        [1.5, -0.5, 0.0, float("nan")],
    ),
    "d": ("date", ["constraints: [\"> '2026-01-01'\"]", "required: true"], ["2026-01-01", "2026-01-02"]),
}


@pytest.mark.parametrize("seed", range(8))
def test_it_rejects_exactly_the_rows_that_check_counts(store, seed):
    chance = random.Random(seed)
    scopes = ["", "", "where: a > 0, ", "where: \"b = 'x'\", "]
    terms = {
        name: chance.choice(scopes) + ", ".join([f"type: {kind}", *chance.sample(rules, chance.randrange(3))])
        for name, (kind, rules, _) in _RULES.items()
    }
    fields = [f"{{name: {name}, {written}}}" for name, written in terms.items()]
    conditions = chance.sample(["a > c", "length(b) < 3", "a is not null or d is null"], chance.randrange(2))
    store.write(
        "contracts/t.yml", f"dataset: raw.t\nschema: [{', '.join(fields)}]\nconditions: {conditions}\n"
    )
    records = [
        {"n": n}
        | {name: chance.choice([None, *each[2]]) for name, each in _RULES.items() if chance.random() < 0.9}
        for n in range(150)
    ]
    store.write("t.jsonl", "\n".join(map(json.dumps, records)))
    types = {"n": "integer"} | {name: each[0] for name, each in _RULES.items()}
    store.sql(f"create table raw.t as from read_json('t.jsonl', columns = {types})")

    findings = store.check("raw.t").findings
    counted = [{row[0] for row in store.sql(each.observed["sql"])} for each in findings]
    result = store.project().screen("raw.t", records, notify=False)
    assert [len(each) for each in counted] == [each.observed["rows"] for each in findings]
    assert {each.index: len(each.reasons) for each in result.rejected} == {
        n: sum(n in each for each in counted) for n in set().union(*counted)
    }
    assert result.accepted and result.rejected


def screened(workspace, file, **options):
    done = workspace.run(f"screen raw.events {file} --accepted good --rejected bad --no-notify", **options)
    return done, [json.loads(line) for line in workspace.read("bad").splitlines()]


def test_json_lines_keep_their_text_and_a_broken_line_is_rejected(events):
    good = b'{"id": 1,  "amount": 1.10}\r\n'
    (events.root / "in.jsonl").write_bytes(
        b"\xef\xbb\xbf" + good + b'{"id": \n\n{"id": "\xff"}\n{"id": null}'
    )
    done, bad = screened(events, "in.jsonl")
    assert (done.exit_code, (events.root / "good").read_bytes()) == (1, good)
    assert [each["line"] for each in bad] == [2, 4, 5]
    assert bad[2] == {"record": {"id": None}, "reasons": ["id is required, but is NULL"], "line": 5}
    assert "Accepted 1 record, and rejected 3." in done.stdout
    assert "Not checked: `unique` of raw.events.id" in done.stdout


def test_a_spreadsheets_file_is_read_by_the_contracts_types(events):
    events.write(
        "in.csv", "ID;amount;is_test\r\n1;12,50;TRUE\r\n2;$3;\r\n3\r\n1.5;;\r\n4;N/A;false\r\n", "utf-16"
    )
    _, bad = screened(events, "in.csv")
    assert events.read("good") == "ID;amount;is_test\n1;12,50;TRUE\n4;N/A;false\n"
    assert [each["line"] for each in bad] == [3, 4, 5]


def test_parquet_an_array_and_standard_input(events):
    duckdb.sql("from values (1, date '2026-01-01'), (null, date '2026-01-02') t(id, day)").write_parquet(
        "in.pq"
    )
    assert screened(events, "in.pq")[1][0]["record"] == {"id": None, "day": "2026-01-02"}
    assert duckdb.read_parquet("good").fetchall() == [(1, date(2026, 1, 1))]
    events.write("in.json", '[ {"id": 1.0} , {}, {"id": 2}]')
    assert (len(screened(events, "in.json")[1]), events.read("good")) == (1, '[{"id": 1.0},\n{"id": 2}]\n')
    done, bad = screened(events, "-", input='{"id": 1}\n')
    assert (done.exit_code, bad, events.read("good")) == (0, [], '{"id": 1}\n')


def test_it_never_writes_over_its_input(events):
    events.write("good", '{"id": null}\n')
    assert events.run("screen raw.events good --accepted good --rejected bad").exit_code == 2
    assert events.read("good") == '{"id": null}\n'
