import json

import pytest

HEADER = "sku,On_Hand,unit_cost,counted,_loaded_at\n"
FULL = HEADER + "a,1000,12.5,2026-03-30,2026-03-31 11:00:00\n"
BLANK_COST = FULL.replace("12.5", "N/A")


@pytest.fixture
def stock(store):
    store.sql("drop table raw.inventory")
    store.append("semantic.yml", "files: {raw.inventory: data/stock.*}\n")
    store.edit("models/fct_stock.sql", "date '2026-03-31'", "counted + interval 1 day")
    return store


def found(store):
    return {(each.kind.value, each.level.value, each.subject) for each in store.check().findings}


@pytest.mark.parametrize(
    ("emptied", "also"), [(HEADER, {("freshness", "warn", "raw.inventory")}), (BLANK_COST, set())]
)
def test_a_column_without_values_keeps_its_type(stock, emptied, also):
    stock.write("data/stock.csv", FULL)
    assert found(stock) == set()
    stock.write("data/stock.csv", emptied)
    assert found(stock) == found(stock) == {("value_range", "fail", "stock_value"), *also}
    stock.write("data/stock.csv", FULL)
    assert found(stock) == set()


def test_a_json_column_of_nulls_keeps_its_type(stock):
    row = {"sku": "a", "on_hand": 1000, "unit_cost": 12.5, "counted": "2026-03-30"}
    row["_loaded_at"] = "2026-03-31 11:00:00"
    stock.write("data/stock.json", json.dumps([row]))
    assert found(stock) == set()
    stock.write("data/stock.json", json.dumps([row | {"unit_cost": None}]))
    assert found(stock) == {("value_range", "fail", "stock_value")}


def test_values_of_another_type_are_still_a_change(stock):
    stock.write("data/stock.csv", FULL)
    stock.check()
    stock.write("data/stock.csv", FULL.replace("12.5", "13"))
    assert found(stock) == {("lineage_change", "warn", "raw.inventory.unit_cost")}


@pytest.mark.parametrize("declared_in", ["contract", "source"])
def test_a_file_that_starts_empty_takes_the_declared_types(stock, declared_in):
    types = {"on_hand": "integer", "unit_cost": "number", "counted": "date", "_loaded_at": "timestamp"}
    key = "type" if declared_in == "contract" else "data_type"
    columns = json.dumps([{"name": name, key: kind} for name, kind in types.items()])
    if declared_in == "contract":
        stock.write("contracts/inventory.yml", f"dataset: raw.inventory\nowner: data\nschema: {columns}\n")
    else:
        stock.edit(
            "models/sources.yml", "name: inventory\n", f"name: inventory\n        columns: {columns}\n"
        )
    stock.write("data/stock.csv", HEADER)
    assert stock.json("query stock_value")["rows"] == [[None]]
    assert found(stock) == {("value_range", "fail", "stock_value"), ("freshness", "warn", "raw.inventory")}
    stock.write("data/stock.csv", FULL)
    assert found(stock) == set()
