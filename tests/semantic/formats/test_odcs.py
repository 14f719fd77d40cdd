import json
import random
from textwrap import indent

import duckdb
import pytest
import sqlglot
import yaml

from semantic.formats.odcs import read_odcs, reader
from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.spec.serialize import document_of
from tests.support.workspace import FIXTURES

HEAD = """\
apiVersion: {api}
kind: DataContract
id: shop
version: 1.2.0
status: active
servers: [{{server: prod, type: duckdb, database: shop.duckdb, schema: raw}}]
schema:
  - name: orders
"""


def document(table="", rest="", api="v3.1.0"):
    return HEAD.format(api=api) + indent(table, "    ") + "\n" + rest


def read(text):
    problems = []
    return read_odcs(parse_yaml(text, "shop.yaml", problems)[0], problems), list(map(str, problems))


def contract(*args, **options):
    contracts, problems = read(document(*args, **options))
    assert problems == []
    return contracts[0]


def column(keys, api="v3.1.0"):
    return contract(f"properties:\n  - {{name: a, {keys}}}", api=api)


def invalid(arguments, limit="mustBe: 0"):
    return f"quality: [{{metric: invalidValues, arguments: {{{arguments}}}, {limit}}}]"


@pytest.mark.parametrize(
    ("api", "keys", "expected"),
    [
        ("v3.1.0", "logicalType: number, physicalType: 'DECIMAL(9,2)'", {"type": "decimal(9,2)"}),
        ("v3.1.0", "logicalType: timestamp, logicalTypeOptions: {timezone: true}", {"type": "timestamptz"}),
        ("v3.1.0", "physicalName: b, primaryKey: true", {"name": "b", "required": "true", "unique": "true"}),
        ("v3.1.0", invalid("validValues: [NO, 010, 1.50]"), {"enum": ["NO", "010", "1.50"]}),
        ("v3.1.0", invalid("pattern: ^x", "mustBeLessThan: 5"), {"tolerance": "4", "pattern": "^x"}),
        ("v3.2.0", "enum: [{value: NO}], deprecated: true", {"enum": ["NO"], "deprecated": "true"}),
        ("v3.0.2", "quality: [{rule: validValues, validValues: [x]}]", {"enum": ["x"]}),
        (
            "v3.0.2",
            "logicalType: integer, logicalTypeOptions: {minimum: 0, exclusiveMinimum: true, maximum: 9}",
            {"constraints": ["> 0", "<= 9"]},
        ),
        (
            "v3.1.0",
            "logicalType: string, logicalTypeOptions: {maxLength: 8, format: email}",
            {"constraints": ["length(a) <= 8"], "format": "email"},
        ),
        (
            "v3.1.0",
            "quality: [{metric: nullValues, mustBeLessOrEqualTo: 0.5, unit: percent}]",
            {"required": "true", "tolerance": "0.5%"},
        ),
        (
            "v3.1.0",
            "relationships: [{to: 'u.yaml#/schema/users/properties/id'}]",
            {"references": "raw.users.id"},
        ),
        ("v3.1.0", "classification: restricted", {"pii_classification": "sensitive_attribute"}),
        ("v3.1.0", "businessName: Amount", {"meta": {"businessName": "Amount"}}),
    ],
)
def test_a_property_becomes_a_field(api, keys, expected):
    field = document_of(column(keys, api).fields[0])
    assert {key: field.get(key) for key in expected} == expected


def test_the_table_takes_its_name_owners_and_guarantees():
    found = contract(
        "physicalName: orders_v2\n"
        "properties: [{name: b, primaryKey: true, primaryKeyPosition: 2},\n"
        "  {name: a, primaryKey: true, primaryKeyPosition: 1}]\n"
        "quality: [{metric: rowCount, mustBeGreaterThan: 10, severity: error}]",
        "team: {name: shop, members: [{username: ann, role: Owner}, {username: bo}]}\n"
        "slaProperties:\n"
        "  - {property: retention, value: P2Y}\n"
        "  - {property: latency, value: 4, unit: h, element: orders.loaded}\n",
    )
    assert (found.dataset, found.owner, found.loaded_at_field) == ("raw.orders_v2", ("shop", "ann"), "loaded")
    assert document_of(found.guarantees) == {
        "freshness": "4 hours",
        "retention": "2 years",
        "uniqueness": ["a", "b"],
        "row_count": {"min": "11"},
    }
    assert found.severity == {"volume": "fail"}
    assert str(found.guarantees.location("freshness")) == "shop.yaml:16"


def test_a_tolerance_does_not_spread_to_the_other_rules_of_its_column():
    found = column("required: true, " + invalid("validValues: [x]", "mustBeLessThan: 3"))
    assert (found.fields[0].required, found.fields[0].tolerance, found.fields[0].enum) == (True, None, None)
    assert found.conditions[0].tolerance.rows == 2


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("metric: duplicateValues, mustBe: 1", True),
        ("metric: duplicateValues, mustBeGreaterThan: 25, unit: percent", False),
        ("metric: nullValues, mustNotBe: 1", False),
        ("metric: nullValues, mustBeBetween: [25, 30], unit: percent", True),
        ("metric: missingValues, arguments: {missingValues: [null, N/A]}, mustBe: 2", True),
        ("metric: invalidValues, arguments: {pattern: ^N}, mustBe: 2", True),
        ("type: sql, query: 'select count(*) from orders;', mustBeLessThan: 4", False),
        ("type: sql, query: 'select avg(length({property})) from {object}', mustBeGreaterThan: 1.6", True),
        ("type: sql, query: 'select count(*) > 9 from ${table}', mustBe: true", False),
    ],
)
def test_generated_queries_measure_what_the_rule_says(rule, holds):
    [condition] = column(f"quality: [{{{rule}}}]").conditions
    with duckdb.connect() as warehouse:
        warehouse.sql(
            "create schema raw; create table raw.orders as select unnest(['x', 'x', 'N/A', null]) a"
        )
        [query] = sqlglot.transpile(condition.query.replace("{{ this }}", "raw.orders"), "duckdb")
        assert condition.holds(warehouse.sql(query).fetchall()[0][0]) is holds


@pytest.mark.parametrize(
    ("table", "rest", "reason"),
    [
        ("quality: [{type: custom, engine: soda, implementation: x}]", "", "written for soda"),
        ("quality: [{type: text, description: Looks right}]", "", "prose"),
        ("properties: [{name: a, logicalType: array, items: {required: true}}]", "", "each element"),
        ("properties: [{name: a, physicalType: wibble}]", "", "wibble"),
        ("", "slaProperties: [{property: latency, value: soon}]", "length of time"),
        ("", "slaProperties: [{property: latency, value: 1, unit: d, element: other.at}]", "other.at"),
    ],
)
def test_what_cannot_be_tested_is_listed(table, rest, reason):
    [skipped] = contract(table, rest).unchecked
    assert reason in skipped.reason


@pytest.mark.parametrize(
    ("api", "line", "message"),
    [
        ("v3.1.0", "requierd: true", "unknown key `requierd` (did you mean `required`?)"),
        ("v3.0.2", "requierd: true", "did you mean `required`?"),
        ("v3.1.0", "required: maybe", "`required` must be true or false, not `maybe`"),
        ("v3.1.0", "logicalType: strng", "did you mean `string`?"),
        ("v3.1.0", "enum: [{value: x}]", "new in ODCS 3.2"),
        ("v3.1.0", "quality: [{metrc: nullValues, mustBe: 0}]", "did you mean `metric`"),
        ("v3.1.0", "quality: [{metric: nullValues}]", "exactly one of: mustBe,"),
        ("v3.1.0", "quality: [{metric: nullValues, mustBeLessThan: few}]", "must be a number"),
        ("v3.1.0", invalid("validValue: [x]"), "did you mean `validValues`?"),
        ("v3.1.0", invalid("pattern: '('"), "no regular expression"),
    ],
)
def test_a_mistake_is_reported_once_with_its_line(api, line, message):
    _, [problem] = read(document(f"properties:\n  - name: a\n    {line}", api=api))
    assert problem.startswith("shop.yaml:11: ")
    assert message in problem


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(reader, "find_spec", lambda name: None)
    assert "pip install 'jsonschema<5,>=4.18' 'open-data-contract-standard>=" in read(document())[1][0]


def _places(value):
    for key in list(value if isinstance(value, dict) else range(len(value))):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


@pytest.mark.parametrize("api", ["v3.0.2", "v3.2.0"])
def test_a_damaged_document_gives_problems_and_no_traceback(api):
    whole = document(
        "properties:\n"
        "  - {name: a, logicalType: object, logicalTypeOptions: {required: [b]}, properties: [{name: b}]}\n"
        "  - {name: c, logicalType: integer, primaryKey: true, logicalTypeOptions: {minimum: 1}}\n"
        f"  - {{name: d, relationships: [{{to: orders.c}}], {invalid('validValues: [x]')}}}\n"
        "relationships: [{from: [orders.c, orders.d], to: [other.c, other.d]}]\n"
        "quality: [{type: sql, query: select 1, mustBeBetween: [1, 2]}]",
        "team: [{username: ann}]\nslaProperties: [{property: latency, value: 1, unit: d, element: c}]",
        api,
    )
    assert read(whole)[1] == []
    chance, sound = random.Random(api), json.dumps(yaml.safe_load(whole))
    for _ in range(100):
        damaged = json.loads(sound)
        holder, key = chance.choice(list(_places(damaged)))
        holder[key] = chance.choice([None, "", "text", "string", -1, [], [[]], ["x"], {}, {"x": None}])
        if chance.random() < 0.2:
            del holder[key]
        read(json.dumps(damaged))


def test_floating_point_noise_does_not_break_a_multiple():
    [rule] = column("logicalType: number, logicalTypeOptions: {multipleOf: 0.01}").fields[0].constraints
    rows = duckdb.sql(f"select {rule} from (select unnest([4135.6, 0.3, 0.305]::double[]) a)").fetchall()
    assert rows == [(True,), (True,), (False,)]


def test_generated_sql_is_spelt_as_the_first_release_spelt_it():
    contracts, problems = read((FIXTURES / "odcs/generated_sql.odcs.yaml").read_text("utf-8"))
    released = parse_yaml((FIXTURES / "odcs/generated_sql.imported.yml").read_text("utf-8"), "a.yml", [])
    assert (list(map(document_of, contracts)), problems) == (released, [])
