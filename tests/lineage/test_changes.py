from dataclasses import astuple
from pathlib import Path
from unittest.mock import ANY

import pytest
import yaml

from semantic_lineage.analysis.changes import Change, changes

CASES = yaml.safe_load((Path(__file__).parent / "edits.yml").read_text())


def apply(shop, edits):
    for name, *edit in edits:
        if name == "metric":
            shop.metric = shop.metric.replace(*edit)
        elif len(edit) == 1:
            shop.models[name] = edit[0]
        else:
            assert edit[0] in shop.models[name]
            shop.models[name] = shop.models[name].replace(*edit)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_edit_is_blamed_where_it_was_made(shop, case):
    apply(shop, case.get("given", []))
    old = shop.trace()
    apply(shop, case["edits"])
    new = shop.trace()
    expected = [tuple(ANY if part is None else part for part in blame) for blame in case.get("blames", [])]
    found = changes(old, new)
    assert [astuple(change)[:4] for change in found] == expected
    assert all(change.old != change.new for change in found)
    assert (old.fingerprint == new.fingerprint) == (not expected)


def test_a_type_counts_by_its_meaning_and_only_on_the_path(shop):
    old = shop.trace()
    shop.schemas["raw.orders"] |= {"amount": "DOUBLE", "discount": "numeric(12, 2)", "note": "INTEGER"}
    new = shop.trace()
    assert changes(old, new) == [Change("raw.orders.amount", "type", "DECIMAL(12,2)", "DOUBLE", "raw.orders")]
    assert old.fingerprint == new.fingerprint


@pytest.mark.parametrize("staging", ["amount - discount as net", "*, amount - discount as net"])
@pytest.mark.parametrize("column", ["net", "discount"])
def test_a_dropped_source_column_is_one_change(shop, staging, column):
    shop.models["stg_orders"] = f"select {staging}, user_id as buyer, discount as rebate from raw.orders"
    shop.models["fct"] = "select * from _ref.stg_users u join _ref.stg_orders o on u.user_id = o.buyer"
    shop.metric = f"select sum({column if '*' in staging else 'rebate'}) from _ref.fct"
    old = shop.trace()
    del shop.schemas["raw.orders"]["discount"]
    expected = Change("raw.orders.discount", "presence", "DECIMAL(12,2)", "", "raw.orders")
    assert changes(old, shop.trace(formerly=old.sources)) == [expected]


def test_a_new_source_column_under_a_star_matters_only_where_whole_rows_are_compared(shop):
    def added(staging):
        shop.models["stg_users"] = staging
        shop.schemas["raw.users"].pop("phone", None)
        old = shop.trace()
        shop.schemas["raw.users"]["phone"] = "VARCHAR"
        return changes(old, shop.trace())

    assert added("select * from raw.users") == []
    [change] = added("select distinct * from raw.users")
    assert (change.subject, "phone" in change.old, "phone" in change.new) == ("stg_users", False, True)
