"""Lineage against what DuckDB does. `LINEAGE_QUERIES=5000 pytest` runs the same tests at length."""

import os
import re
from collections import Counter
from itertools import product
from random import Random

import duckdb
import pytest
import sqlglot

from semantic_lineage.analysis.changes import changes
from semantic_lineage.core.models import Model, Models
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage

from .random_queries import COLUMNS, TABLES, random_query

QUERIES = int(os.environ.get("LINEAGE_QUERIES", "60"))
SCHEMAS = {table: dict.fromkeys(COLUMNS, "INTEGER") for table in TABLES}
SWAPS = (
    *(("a", "b", "c"), ("x", "y"), ("t", "u", "v"), ("1", "2"), ("inner", "left", "right", "full")),
    *(("sum", "min", "max"), ("semi", "anti"), ("union", "except"), (">", "<", "=", "<>"), ("+", "-")),
    *(("and", "or"), ("desc", "asc"), ("not", ""), ("distinct", ""), ("all", "")),
)


@pytest.fixture(scope="module")
def warehouse():
    """Schema `raw` holds the data, and `changed` has one table for each column with that column redrawn."""
    random = Random(0)

    def cell():
        return random.choice(["0", "1", "1", "2", "2", "3", "4", "null"])

    def create(name, rows):
        values = ", ".join(f"({', '.join(row.values())})" for row in rows)
        connection.execute(f"create table {name} as from (values {values}) v (a, b, c)")

    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("create schema raw; create schema changed")
        for table in TABLES:
            rows = [{column: cell() for column in COLUMNS} for _ in range(9)]
            create(table, rows)
            for column in COLUMNS:
                create(changed(table, column), [row | {column: cell()} for row in rows])
        yield connection


def changed(table, column):
    return f"changed.{table.removeprefix('raw.')}_{column}"


def outputs(warehouse, sql):
    """Each column's values in any order, or None where DuckDB refuses the query."""
    try:
        rows = warehouse.execute(f"select a, b, c from ({sql})").fetchall()
    except duckdb.Error:
        return None
    return {column: Counter(row[position] for row in rows) for position, column in enumerate(COLUMNS)}


def lineage_of(sql):
    return Lineage(Models([Model("m", sql, "m.sql")], "duckdb"), SCHEMAS)


def test_every_output_that_moves_lists_the_column_that_was_changed(warehouse, record_property):
    ran = moves = 0
    for seed in range(QUERIES):
        sql = random_query(Random(seed))
        if not (before := outputs(warehouse, sql)):
            continue
        ran += 1
        lineage = lineage_of(sql)
        assert not lineage.unresolved(), sql
        assert not lineage.missing("m"), sql
        for table, column in product([table for table in TABLES if table in sql], COLUMNS):
            after = outputs(warehouse, sql.replace(table, changed(table, column))) or before
            for output in (each for each in COLUMNS if after[each] != before[each]):
                moves += 1
                assert ColumnName(table, column) in lineage.sources(ColumnName("m", output)), (output, sql)
    record_property("queries, moves", (ran, moves))
    assert ran > 0.9 * QUERIES
    assert moves > ran


def edited(sql, random):
    """The query with one word swapped for another of its kind."""
    words = re.findall(r"\w+|<>|.", sql)
    swaps = [(i, kind) for i, word in enumerate(words) for kind in SWAPS if word in kind]
    position, kind = random.choice(swaps)
    words[position] = random.choice([word for word in kind if word != words[position]])
    return "".join(words)


def test_every_edit_that_moves_an_output_is_a_change(warehouse, record_property):
    def trace(lineage, output):
        return lineage.trace("metric", sqlglot.parse_one(f"select {output} from _ref.m"))

    moves = 0
    for seed in range(QUERIES):
        random = Random(seed)
        sql = random_query(random)
        if "recursive" in sql:  # an edit could make it run for ever
            continue
        before, old = outputs(warehouse, sql), lineage_of(sql)
        for other in (edited(sql, random) for _ in range(3 if before else 0)):
            after, new = outputs(warehouse, other) or before, lineage_of(other)
            for output in (each for each in COLUMNS if after[each] != before[each]):
                moves += 1
                found = changes(trace(old, output), trace(new, output))
                assert found, (output, sql, other)
                assert all(change.old != change.new for change in found), (output, sql, other)
    record_property("moves", moves)
    assert moves > QUERIES / 2
