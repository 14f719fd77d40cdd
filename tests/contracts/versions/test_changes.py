from itertools import pairwise

import pytest
import sqlglot
import yaml

from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.rules.compatibility.matching import names_value
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.serialize import as_written
from semantic_contracts.versions.loosening import field_loosenings, table_loosenings
from semantic_contracts.versions.revision import Revision
from semantic_contracts.versions.semver import Bump, Version
from semantic_contracts.versions.widening import holds


def load(text):
    return DatasetContract.model_validate(parse_yaml(text, "contract.yml", [])[0])


def contract(fields="", rest=""):
    return load(f"dataset: t\nschema: [{fields}]\n{rest}")


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("", "{name: a}", ""),
        ("", "{name: a, required: true}", "backward"),
        ("", "{name: a, required: true, default: x}", ""),
        ("", "{name: a, required: true, default: null}", "backward"),
        ("{name: a}", "", ""),
        ("{name: a, required: true}", "", "forward"),
        ("{name: a}", "{name: a, required: true}", "backward"),
        ("{name: a, required: true}", "{name: a}", "forward"),
        ("{name: a, type: int}", "{name: A, type: INTEGER}", ""),
        ("{name: a, type: int}", "{name: a, type: bigint}", "forward"),
        ("{name: a, type: int}", "{name: a, type: text}", "backward forward"),
        ("{name: a, enum: [x, y]}", "{name: a, enum: [y, x, null]}", ""),
        ("{name: a, enum: [x, y]}", "{name: a, enum: [x]}", "backward"),
        ("{name: a, enum: [x]}", "{name: a, enum: [x, y]}", "forward"),
        ("{name: a}", "{name: a, enum: [x]}", "backward"),
        ("{name: note, type: text}", "{name: comment, type: string}", "backward forward"),
        ("{name: note}, {name: b}", "{name: b}, {name: order_note}", "backward forward"),
        ("{name: note}, {name: b}", "{name: b}, {name: promo}", ""),
        ("{name: note, type: text}", "{name: score, type: int}", ""),
        ("{name: a, number: 1}", "{name: z, number: 1, unique: true}", "backward forward"),
        ("{name: note, number: 1}", "{name: notes, number: 2}", ""),
        ("{name: a, number: 1}", "{name: a, number: 2}", "backward forward"),
        ("", "{name: a, fields: [{name: b, required: true}]}", ""),
        ("{name: a, fields: [{name: b}]}", "{name: a, fields: [{name: b, required: true}]}", "backward"),
    ],
)
def test_each_mode_breaks_as_its_table_says(old, new, breaks):
    modes = ("backward", "forward", "full", "none")
    broken = [m for m in modes if Revision("t", contract(old, f"compatibility: {m}"), contract(new)).breaking]
    assert broken == ([*breaks.split(), "full"] if breaks else [])


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("decimal(9,2)", "NUMERIC(9, 2)", "same"),
        ("int8", "long", "same"),
        ("string", "varchar", "same"),
        ("bool", "boolean", "same"),
        ("datetime", "timestamp", "same"),
        ("double precision", "float8", "same"),
        ("object", "struct", "same"),
        ("array<int>", "integer[]", "same"),
        ("decimal(9,2)", "decimal(12,2)", "wider"),
        ("decimal(9,2)", "number", "wider"),
        ("varchar(10)", "varchar(20)", "wider"),
        ("varchar(10)", "text", "wider"),
        ("float", "double", "wider"),
        ("int", "double", "wider"),
        ("int", "decimal(12,2)", "wider"),
        ("int[]", "bigint[]", "wider"),
        ("struct(a int)", "struct(a bigint, b text)", "wider"),
        ("decimal(9,2)", "decimal(9,0)", "other"),
        ("decimal(9,2)", "decimal(9,4)", "other"),
        ("bigint", "double", "other"),
        ("int", "ubigint", "other"),
        ("timestamp", "timestamptz", "other"),
        ("date", "timestamp", "other"),
    ],
)
def test_types_are_compared_by_the_values_that_they_hold(old, new, verdict):
    assert (holds(new, old), holds(old, new)) == (verdict != "other", verdict == "same")


def test_versions_sort_by_number_and_a_pre_release_comes_first():
    written = ["1.9", "1.10.0", "2.0.0-rc.2", "2.0.0-rc.10", "v2"]
    assert all(Version.parse(one) < Version.parse(other) for one, other in pairwise(written))
    assert Version.parse("2.1") == Version.parse("v2.1.0+build")


@pytest.mark.parametrize(
    ("new", "bump"),
    [
        ("owner: x", Bump.NONE),
        ("description: x", Bump.PATCH),
        ("unique: true", Bump.MINOR),
        ("required: true", Bump.MAJOR),
    ],
)
def test_the_bump_that_a_change_needs(new, bump):
    assert Revision("t", contract("{name: a}"), contract(f"{{name: a, {new}}}")).needed_bump == bump


def test_retired_names_and_numbers_stay_retired():
    first = contract("{name: a, number: 1}, {name: b, number: 2}", "version: 1.0")
    second = contract("{name: a, number: 1}", "version: 1.1\nretired: [c]")
    third = contract("{name: a, number: 1}, {name: c, number: 3}, {name: d, number: 2}", "version: 1.2")
    revision = Revision("t", second, third, {Version.parse("1.0"): first})
    assert list(revision.reuses()) == [("c", "name"), ("d", "number, 2")]
    assert not list(Revision("t", None, first, {Version.parse("0.9"): first}).reuses())


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ("guarantees: {freshness: within 90 minutes}", "guarantees: {freshness: 2 hours}"),
        ("guarantees: {freshness: by 06:00 daily}", "guarantees: {freshness: by 08:00 daily}"),
        ("guarantees: {uniqueness: a is unique}", "guarantees: {uniqueness: [a, b]}"),
        ("guarantees: {row_count: {min: 5}}", "guarantees: {row_count: {min: 1}}"),
        ("conditions: [a < b]", ""),
        ("compatibility: full", "compatibility: backward"),
        ("", "severity: {unique: warn}"),
        ("", "window: 7 days"),
        ("consumers: [x]", ""),
    ],
)
def test_a_table_that_promises_less_is_told_from_one_that_promises_more(strict, loose):
    assert any(table_loosenings(contract(rest=strict), contract(rest=loose)))
    assert not any(table_loosenings(contract(rest=loose), contract(rest=strict)))


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ("unique: true", ""),
        ("constraints: '> 0'", "constraints: '>=0'"),
        ("", "tolerance: 1%"),
        ("pii_classification: financial", ""),
    ],
)
def test_so_is_a_field(strict, loose):
    strict, loose = (contract(f"{{name: a, {rule}}}").fields[0] for rule in (strict, loose))
    assert any(field_loosenings(strict, loose))
    assert not any(field_loosenings(loose, strict))


@pytest.mark.parametrize(
    ("test", "named", "other"),
    [
        ("lower(trim(value)) in ('web', 'app')", " WEB", "website"),
        ("value like 'web%'", "website", "app"),
        ("value = 2.0", "2", "3"),
        ("(case value when 'w' then 'web' else 'other' end) = 'web'", "w", "web"),
        ("reverse(value) = 'aba'", "aba", "x"),
    ],
)
def test_a_comparison_names_the_values_that_meet_it(test, named, other):
    assert [names_value(sqlglot.parse_one(test), value) for value in (named, other)] == [True, False]


def test_a_stored_contract_loads_as_the_same_contract():
    original = contract(
        "{name: a, default: null, enum: [NO, 010, 'null', null], tolerance: 0.1%, window: 7 days},"
        "{name: b, deprecated: true, tolerance: 0, fields: [{name: c, default: {}}]}",
        "guarantees: {row_count: {min: 0}, uniqueness: [[a, b]]}\nsign_offs: {2.0: x}\nmeta: {k: null}",
    )
    stored = load(yaml.safe_dump(as_written(original)))
    assert as_written(stored) == as_written(original)
    assert stored.fields[0].default and stored.fields[1].deprecated
    assert stored.fields[0].enum == ("NO", "010", "null", None)
