import pytest

from tests.semantic.project.dbt.conftest import copy_of, ledger, shop  # noqa: F401


@pytest.fixture
def table(store):
    """Puts `rows` in `raw.t (c)`, with `rules` on its column."""

    def create(type, rows, rules):
        store.sql(f"create table raw.t as select unnest([{rows}])::{type} as c")
        store.write("contracts/t.yml", f"dataset: raw.t\nowner: data\nschema:\n  - {{name: c, {rules}}}\n")

    return create
