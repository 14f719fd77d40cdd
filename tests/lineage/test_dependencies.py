from pathlib import Path

import pytest
import yaml

from semantic_lineage.core.models import Model, Models
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage

KEY = yaml.safe_load((Path(__file__).parent / "dependencies.yml").read_text())
CASES = KEY["cases"] | yaml.safe_load((Path(__file__).parent / "constructs.yml").read_text())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_column_lists_all_that_can_move_it_and_nothing_else(case):
    models = Models([Model("m", case["sql"], "m.sql")], case.get("dialect", "duckdb"))
    lineage = Lineage(models, KEY["schemas"])
    assert not lineage.unresolved()
    assert not lineage.missing("m")
    assert [name.lower() for name in lineage.columns("m")] == [name.lower() for name in case["columns"]]
    for column, listed in case["columns"].items():
        found = {str(source).lower() for source in lineage.sources(ColumnName("m", column))}
        required = {f"raw.{name}".lower() for name in listed if not name.startswith("~")}
        allowed = {f"raw.{name.removeprefix('~')}".lower() for name in listed}
        assert required <= found <= allowed, column
