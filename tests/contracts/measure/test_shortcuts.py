"""The forms that are chosen for DuckDB's stored tables give what the plain forms give on a view."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.workspace import Workspace

CONTRACT = """
dataset: raw.{name}
loaded_at_field: loaded_at
schema:
  - {{name: id, unique: true, required: true, references: raw.{name}_parents.id}}
  - {{name: amount, constraints: [">= -1", "< 64"]}}
"""
EDGES = [-(2**63), -65, -64, -1, 0, 63, 64, 2**31, 2**63 - 1]
KEYS = st.lists(st.none() | st.integers(-70, 130) | st.sampled_from(EDGES), max_size=25)
AMOUNTS = st.sampled_from(["null", "'nan'", "'-inf'", "-1", "-1.5", "0", "64"])


def values(items):
    return "unnest([" + ", ".join("null" if item is None else f"'{item}'" for item in items) + "]::varchar[])"


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path)
    project.write("semantic.yml", "warehouse: duckdb:///warehouse.duckdb")
    for name in ("stored", "viewed"):
        project.write(f"contracts/{name}.yml", CONTRACT.format(name=name))
    return project


def load(project, children, parents, amounts, parent_type):
    project.sql(f"""create schema if not exists raw;
        create or replace table raw.stored as select {values(children)}::bigint as id,
            unnest([{", ".join(f"{each}::double" for each in amounts)}]) as amount, now() as loaded_at;
        create or replace table raw.stored_parents as
            select try_cast({values(parents)} as {parent_type}) as id;
        create or replace view raw.viewed as from raw.stored;
        create or replace view raw.viewed_parents as from raw.stored_parents""")


@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    KEYS, KEYS, st.lists(AMOUNTS, min_size=1, max_size=5), st.sampled_from(["bigint", "integer", "tinyint"])
)
def test_they_find_the_same(project, children, parents, amounts, parent_type):
    load(project, children, parents, amounts, parent_type)
    found = {"stored": {}, "viewed": {}}
    for finding in project.check().findings:
        _, table, column = finding.subject.split(".")
        found[table][finding.kind, column] = finding.level, {**finding.observed, "sql": ""}
    assert found["stored"] == found["viewed"]
    keys = [key for key in children if key is not None]
    assert found["stored"].get(("unique", "id"), (0, {"rows": 0}))[1]["rows"] == len(keys) - len(set(keys))


def test_only_stored_tables_get_them(project):
    load(project, [1], [1], ["0"], "bigint")
    queries = project.project().explain()
    assert ["BIT_OR" in sql for sql in queries if '"stored"' in sql].count(True) == 2
    assert not [sql for sql in queries if '"viewed"' in sql and "BIT_OR" in sql]
