"""A project of 40 metrics over built models, whose warehouse grows by a day at a time."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import duckdb
import yaml

EVENTS_A_DAY = 27_400
_TODAY = date(2026, 3, 31)
_LOOKUPS = {"users": ("user_id", 20_000), "products": ("product_id", 500)}
# For each table: how many events there are to each of its rows, its lookup, and its categories.
_FACTS: dict[str, tuple[int, str, dict[str, list[str]]]] = {
    "events": (
        1,
        "users",
        {"kind": ["view", "click", "search", "cart", "buy"], "device": ["web", "ios", "tv"]},
    ),
    "orders": (10, "products", {"status": ["paid", "shipped", "open", "void"], "device": ["web", "ios"]}),
    "payments": (10, "users", {"method": ["card", "wallet", "invoice"]}),
}


def now(days_on: int) -> str:
    return f"{_TODAY + timedelta(days_on)}T06:00:00Z"


def write_project(folder: Path, days: int) -> None:
    (folder / "models").mkdir(parents=True)
    (folder / "semantic.yml").write_text("warehouse: duckdb:///warehouse.duckdb\nmodels: built\n")
    for table in _FACTS:
        (folder / f"models/fct_{table}.sql").write_text(_model(table))
    tables = [{"name": name} for name in (*_FACTS, *_LOOKUPS)]
    document = {
        "sources": [{"name": "raw", "loaded_at_field": "_loaded_at", "tables": tables}],
        **_semantics(),
    }
    (folder / "models/semantic.yml").write_text(yaml.safe_dump(document))
    load(folder, -days, 0)


def load(folder: Path, first: int, end: int) -> None:
    """The days from `first` up to `end`, counted from today."""
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        warehouse.execute("create schema if not exists raw")
        for name, (key, rows) in _LOOKUPS.items():
            warehouse.execute(f"""create or replace table raw.{name} as
                select range::int as {key}, 'group ' || range % 4 as segment,
                    timestamp '{_TODAY + timedelta(end)} 02:00' as _loaded_at from range({rows})""")
        for table, (ratio, lookup, categories) in _FACTS.items():
            daily, (key, keys) = EVENTS_A_DAY // ratio, _LOOKUPS[lookup]
            labels = (
                f"{values}[1 + (hash(i, '{name}') % {len(values)})::int] as {name}"
                for name, values in categories.items()
            )
            rows = f"""select i + 1000000000 as {table[:-1]}_id, (hash(i) % {keys})::int as {key},
                    {", ".join(labels)}, (1 + hash(i, 'size') % 600)::int as size,
                    timestamp '{_TODAY}' + to_seconds(floor(i * 86400 / {daily})::bigint) as happened_at,
                    happened_at::date + interval 26 hours as _loaded_at
                from range({first * daily}, {end * daily}) as t(i)"""
            built = f"from ({_model(table)}) where happened_at >= '{_TODAY + timedelta(first)}'"
            for name, query in ((f"raw.{table}", rows), (f"fct_{table}", built)):
                warehouse.execute(f"create table if not exists {name} as from ({query}) limit 0")
                warehouse.execute(f"insert into {name} {query}")


def _model(table: str) -> str:
    _, lookup, categories = _FACTS[table]
    columns = ", ".join((f"{table[:-1]}_id", *categories, "size", "happened_at", "segment"))
    return f"select {columns} from raw.{table} join raw.{lookup} using ({_LOOKUPS[lookup][0]})"


def _semantics() -> dict[str, Any]:
    models, metrics = [], []
    for table, (_, _, categories) in _FACTS.items():
        time = {"name": "happened_at", "type": "time", "type_params": {"time_granularity": "day"}}
        measures = {f"{table}_rows": "1", f"{table}_size": "size"}
        models.append(
            {
                "name": table,
                "model": f"ref('fct_{table}')",
                "defaults": {"agg_time_dimension": "happened_at"},
                "entities": [{"name": table[:-1], "type": "primary", "expr": f"{table[:-1]}_id"}],
                "dimensions": [time, *({"name": name, "type": "categorical"} for name in categories)],
                "measures": [{"name": name, "agg": "sum", "expr": sql} for name, sql in measures.items()],
            }
        )
        column, values = next(iter(categories.items()))
        filters = {"all": []} | {
            value: [f"{{{{ Dimension('{table[:-1]}__{name}') }}}} = '{value}'"]
            for name in categories
            for value in categories[name]
        }
        metrics += [
            {
                "name": f"{measure}_{name}",
                "type": "simple",
                "type_params": {"measure": measure},
                "filter": list(condition),
                "contracts": {
                    "source_columns": [
                        {"table": f"raw.{table}", "column": column, "expected_values": list(values)}
                    ]
                    * (name in values),
                    "value_range": {"min": 1, "grain": "day"},
                    "max_change": {"percent": 75},
                    "anomaly": {"grain": "day"},
                    "freshness_sla_hours": 24,
                },
            }
            for name, condition in filters.items()
            for measure in measures
        ]
    return {"semantic_models": models, "metrics": metrics}
