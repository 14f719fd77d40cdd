"""The smaller workloads: many metrics over one model, and the tests' dbt shop."""

import csv
import shutil
from contextlib import chdir
from decimal import Decimal
from pathlib import Path

import duckdb
import yaml

from benchmarks.speed.tables import write_tables

_SHOP = Path(__file__).parents[2] / "tests/fixtures/shop"
_CHANNELS, _CURRENCIES = ("web", "ios", "android", "store"), ("USD", "EUR", "GBP", "NZD")
_FILTERS = [f"{{{{ Dimension('order__channel') }}}} = '{name}'" for name in _CHANNELS]
_FILTERS += [f"{{{{ Dimension('order__currency') }}}} = '{name}'" for name in _CURRENCIES]
_MEASURED = ("amount", "quantity", "discount", "shipping_fee")


def write_metrics(folder: Path, metrics: int, rows: int = 10**7, has_set: bool = False) -> None:
    """Filtered sums, each with a range and perhaps with the same value set."""
    write_tables(folder, rows)
    shutil.rmtree(folder / "contracts")
    (folder / "models").mkdir()
    (folder / "models/fct_orders.sql").write_text("select * from raw.orders where quantity > 0")
    model = {
        "name": "orders",
        "model": "ref('fct_orders')",
        "defaults": {"agg_time_dimension": "loaded_at"},
        "entities": [{"name": "order", "type": "primary", "expr": "order_id"}],
        "dimensions": [
            {"name": "loaded_at", "type": "time", "type_params": {"time_granularity": "day"}},
            *({"name": name, "type": "categorical"} for name in ("channel", "currency")),
        ],
        "measures": [{"name": f"total_{name}", "agg": "sum", "expr": name} for name in _MEASURED],
    }
    declared = [
        {
            "name": f"metric_{n}",
            "type": "simple",
            "type_params": {"measure": f"total_{_MEASURED[n // len(_FILTERS) % len(_MEASURED)]}"},
            "filter": _FILTERS[n % len(_FILTERS)],
            "contracts": {"value_range": {"min": 1}, "source_columns": [_value_set(n)] * has_set},
        }
        for n in range(metrics)
    ]
    (folder / "models/semantic.yml").write_text(
        yaml.safe_dump({"semantic_models": [model], "metrics": declared})
    )


def _value_set(metric: int) -> dict[str, object]:
    column, values = (
        ("channel", _CHANNELS) if metric % len(_FILTERS) < len(_CHANNELS) else ("currency", _CURRENCIES)
    )
    return {"table": "raw.orders", "column": column, "expected_values": list(values)}


def write_large_schema(folder: Path) -> None:
    """A schema.yml of 10 MB, as dbt's codegen writes for wide sources."""
    write_metrics(folder, 1, 10**4)
    columns = "".join(
        f"          - name: column_{n}\n            data_type: text\n            description: Column {n}.\n"
        for n in range(100)
    )
    tables = "".join(f"      - name: table_{n}\n        columns:\n{columns}" for n in range(1120))
    (folder / "models/schema.yml").write_text(f"sources:\n  - name: wide\n    tables:\n{tables}")


def write_shop(folder: Path) -> None:
    shutil.copytree(_SHOP, folder)
    with chdir(folder), duckdb.connect("warehouse.duckdb") as warehouse:
        warehouse.execute(Path("load.sql").read_text())


def shop_revenue(folder: Path) -> float:
    with (folder / "data/raw.orders.csv").open() as file:
        return float(sum(Decimal(order["amount"] or 0) for order in csv.DictReader(file)))
