"""The scenarios, with PostgreSQL as the warehouse."""

import pytest

from tests.support.gaps import with_gaps
from tests.support.scenarios import SCENARIOS, play

pytestmark = pytest.mark.postgres

ABOUT_DUCKDB = {
    "core: a missing warehouse is an error and is not created",
    "inputs: a spreadsheet's CSV gives the same answer as a clean one",
    "inputs: a ragged CSV row is named, not swallowed",
    "pipelines: the pipeline may write to the warehouse, and its result is checked",
}
GAPS = {
    "personal: a new column is quarantined until it is classed": "`pii views --apply` needs DuckDB",
    "pipelines: a bad batch is judged by its metrics and kept out": "`promote` needs DuckDB",
}


@pytest.mark.parametrize(
    "steps", [with_gaps(steps, name, GAPS) for name, steps in SCENARIOS.items() if name not in ABOUT_DUCKDB]
)
def test_scenario(steps, pg_store, inbox, monkeypatch):
    play(steps, pg_store, inbox, monkeypatch)
