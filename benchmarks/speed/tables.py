"""Three tables with 41 checks, seven of which must fail, as our contracts and as Soda's."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import yaml

EXPECTED = {
    "orders.order_id unique": 3,
    "orders.user_id reference": 7,
    "orders.order_status value_set": 37,
    "orders.currency required": 11,
    "orders.amount constraint": 5,
    "users.plan value_set": 2,
    "inventory freshness": None,
}
"""The checks that fail, with their offending rows."""
_CENTURY_HOURS = 876_000


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    flags: str = ""
    values: tuple[str, ...] = ()
    bounds: tuple[int, ...] = ()
    sql: str = ""
    fault: str = ""
    """What its offending rows hold."""


_TIME = "timestamp '2026-01-01' - to_seconds(({rows} - i) * 7776000 // {rows})"
_STATUSES = ("pending", "confirmed", "shipped", "cancelled", "refunded")
TABLES = {
    "orders": [
        Field("order_id", "bigint", "required unique", sql="i + 1", fault="i"),
        Field("user_id", "bigint", "required reference", sql="1 + hash(i) % ({rows} // 10)", fault="-i"),
        Field("order_status", "varchar", "required", _STATUSES, fault="'approved'"),
        Field("channel", "varchar", "", ("web", "ios", "android", "store")),
        Field("currency", "varchar", "required", ("USD", "EUR", "GBP", "NZD"), fault="null"),
        Field("amount", "double", "required", bounds=(0, 5000), fault="-1"),
        Field("discount", "double", bounds=(0, 1)),
        Field("quantity", "integer", "required", bounds=(1, 50)),
        Field("shipping_fee", "double", bounds=(0, 100)),
        Field("loaded_at", "timestamp", "required", sql=_TIME),
    ],
    "users": [
        Field("user_id", "bigint", "required unique", sql="i + 1"),
        Field("email", "varchar", "required", sql="'user' || i || '@example.com'"),
        Field("country", "varchar", "", ("US", "DE", "GB", "NZ", "FR", "JP")),
        Field("plan", "varchar", "required", ("free", "plus", "pro"), fault="'legacy'"),
        Field("age", "integer", bounds=(13, 120)),
        Field("lifetime_value", "double", bounds=(0, 100_000)),
        Field("loaded_at", "timestamp", "required", sql=_TIME),
    ],
    "inventory": [
        Field("sku", "varchar", "required unique", sql="printf('SKU-%09d', i)"),
        Field("site", "varchar", "", ("east", "west", "north", "south")),
        Field("on_hand", "integer", "required", bounds=(0, 10_000)),
        Field("unit_cost", "double", bounds=(0, 2000)),
        Field("loaded_at", "timestamp", "required", sql=_TIME),
    ],
}


def write_tables(folder: Path, rows: int) -> None:
    """`rows` is that of `orders`. The others have a tenth as many."""
    for part in ("contracts", "soda"):
        (folder / part).mkdir(parents=True)
    (folder / "semantic.yml").write_text("warehouse: duckdb:///warehouse.duckdb\n")
    connection = {
        "database": "warehouse.duckdb",
        "read_only": True,
        "configuration": {"autoinstall_known_extensions": "false"},
    }
    (folder / "soda/source.yml").write_text(
        yaml.safe_dump({"type": "duckdb", "name": "warehouse", "connection": connection})
    )
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        warehouse.execute("create schema raw")
        for table, fields in TABLES.items():
            size, hours = (
                rows if table == "orders" else rows // 10,
                4 if table == "inventory" else _CENTURY_HOURS,
            )
            columns = ", ".join(_column(table, field, size) for field in fields)
            warehouse.execute(f"create table raw.{table} as select {columns} from range({size}) t(i)")
            (folder / f"contracts/{table}.yml").write_text(yaml.safe_dump(_our_contract(table, hours)))
            (folder / f"soda/{table}.yml").write_text(yaml.safe_dump(_soda_contract(table, hours)))


def _column(table: str, field: Field, rows: int) -> str:
    dice = f"(hash(i, '{field.name}') >> 1)::bigint"
    if field.values:
        sql = f"{list(field.values)}[1 + {dice} % {len(field.values)}]"
    elif field.bounds:
        sql = f"{field.bounds[0]} + {dice} % {(field.bounds[1] - field.bounds[0]) * 100} / 100"
    else:
        sql = field.sql.format(rows=rows)
    if field.fault:  # Spread out, so that skipping blocks gets no free ride.
        count = next(n for check, n in EXPECTED.items() if check.startswith(f"{table}.{field.name} "))
        is_faulty = f"i % {rows // count} = 20 and i < {rows // count * count}"
        sql = f"if({is_faulty}, {field.fault}, ({sql})::{field.type})"
    return f"({sql})::{field.type} as {field.name}"


def _our_contract(table: str, hours: int) -> dict:
    schema = []
    for field in TABLES[table]:
        rules = {
            "required": "required" in field.flags,
            "unique": "unique" in field.flags,
            "references": "reference" in field.flags and "raw.users.user_id",
            "enum": list(field.values),
            "constraints": [
                f"{sign} {bound}" for sign, bound in zip((">=", "<="), field.bounds, strict=False)
            ],
        }
        schema.append(
            {"name": field.name, "type": field.type} | {key: rule for key, rule in rules.items() if rule}
        )
    guarantees = {"freshness": f"{hours} hours", "row_count": {"min": 100}}
    return {
        "dataset": f"raw.{table}",
        "loaded_at_field": "loaded_at",
        "schema": schema,
        "guarantees": guarantees,
    }


def _soda_contract(table: str, hours: int) -> dict:
    columns = []
    for field in TABLES[table]:
        parent = {"dataset": "warehouse/raw/users", "column": "user_id"}
        checks = {
            "required": "required" in field.flags and ("missing", {}),
            "unique": "unique" in field.flags and ("duplicate", {}),
            "reference": "reference" in field.flags and ("invalid", {"valid_reference_data": parent}),
            "value_set": field.values and ("invalid", {"valid_values": list(field.values)}),
            "constraint": field.bounds
            and ("invalid", dict(zip(("valid_min", "valid_max"), field.bounds, strict=True))),
        }
        named = [{c[0]: {"name": f"{table}.{field.name} {kind}", **c[1]}} for kind, c in checks.items() if c]
        columns.append({"name": field.name, "data_type": field.type, "checks": named})
    fresh = {
        "name": f"{table} freshness",
        "column": "loaded_at",
        "threshold": {"unit": "hour", "must_be_less_than": hours},
    }
    checks = [
        {"schema": {}},
        {"row_count": {"threshold": {"must_be_greater_than": 99}}},
        {"freshness": fresh},
    ]
    return {"dataset": f"warehouse/raw/{table}", "columns": columns, "checks": checks}
