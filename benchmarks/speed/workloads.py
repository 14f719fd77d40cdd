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
_FILTERS = [
    f"{{{{ Dimension('order__channel') }}}} = '{name}'" for name in ("web", "ios", "android", "store")
]
_FILTERS += [f"{{{{ Dimension('order__currency') }}}} = '{name}'" for name in ("USD", "EUR", "GBP", "NZD")]
_MEASURED = ("amount", "quantity", "discount", "shipping_fee")


def write_metrics(folder: Path, metrics: int) -> None:
    """Filtered sums over 10 million rows, each with a range."""
    write_tables(folder, 10**7)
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
            "type_params": {"measure": f"total_{_MEASURED[n // len(_FILTERS)]}"},
            "filter": _FILTERS[n % len(_FILTERS)],
            "contracts": {"value_range": {"min": 1}},
        }
        for n in range(metrics)
    ]
    (folder / "models/semantic.yml").write_text(
        yaml.safe_dump({"semantic_models": [model], "metrics": declared})
    )


def write_shop(folder: Path) -> None:
    shutil.copytree(_SHOP, folder)
    with chdir(folder), duckdb.connect("warehouse.duckdb") as warehouse:
        warehouse.execute(Path("load.sql").read_text())


def shop_revenue(folder: Path) -> float:
    with (folder / "data/raw.orders.csv").open() as file:
        return float(sum(Decimal(order["amount"] or 0) for order in csv.DictReader(file)))
