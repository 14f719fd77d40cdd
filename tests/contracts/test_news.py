"""Owners hear once when a problem opens, again if it changes in substance, and once when it is resolved."""

STOCK = "contracts/stock.yml"


def told(store, inbox, *select, **options):
    store.check(*select, **options)
    return {
        owner: (sorted(f["kind"] for f in message["opened"]), sorted(f["kind"] for f in message["resolved"]))
        for owner, message in inbox.take().items()
    }


def test_a_drifting_value_is_one_alert(store, inbox):
    store.sql("update raw.inventory set on_hand = 2")
    assert told(store, inbox) == {"supply": (["value_range"], [])}
    store.sql("update raw.inventory set on_hand = 1")
    assert told(store, inbox) == {}


def test_another_unknown_value_is_news_and_more_rows_are_not(store, inbox):
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    assert set(told(store, inbox)) == {"growth", "finance"}
    store.sql("update raw.orders set order_status = 'lost' where order_id = 17")
    assert told(store, inbox) == {}
    store.sql("update raw.orders set order_status = 'held' where order_status = 'lost'")
    assert set(told(store, inbox)) == {"growth", "finance"}


def test_a_higher_level_is_news_and_a_lower_one_is_not(store, inbox):
    store.sql("update raw.inventory set _loaded_at = '2026-01-01'")
    assert told(store, inbox) == {"supply": (["freshness"], [])}
    store.append(STOCK, "    severity: {freshness: fail}\n")
    assert told(store, inbox) == {"supply": (["freshness"], [])}
    store.edit(STOCK, "freshness: fail", "freshness: warn")
    assert told(store, inbox) == {}


def test_a_deleted_rule_retires_its_finding(store, inbox):
    store.sql("update raw.inventory set on_hand = 0")
    told(store, inbox)
    kept = store.read(STOCK)
    store.edit(STOCK, "value_range: {min: 10000, max: 100000}", "")
    assert told(store, inbox) == {}
    store.write(STOCK, kept)
    assert told(store, inbox) == {"supply": (["value_range"], [])}


def test_a_run_that_did_not_look_resolves_nothing(store, inbox):
    store.sql("update raw.users set _loaded_at = '2026-03-31 06:00:00'")
    assert told(store, inbox) == {"growth": (["freshness"], [])}
    assert told(store, inbox, "revenue") == {}
    assert told(store, inbox, kinds="value_range") == {}
    assert told(store, inbox) == {}


def test_a_model_that_breaks_for_a_while_loses_no_finding_and_no_baseline(store, inbox):
    store.sql("update raw.inventory set _loaded_at = '2026-01-01'")
    told(store, inbox)
    sql = store.read("models/fct_stock.sql")
    store.write("models/fct_stock.sql", "selec from")
    assert told(store, inbox)["supply"][1] == []
    store.write("models/fct_stock.sql", sql.replace("on_hand * unit_cost", "on_hand * unit_cost + 1"))
    assert told(store, inbox)["supply"][0] == ["lineage_change"]


def test_a_warehouse_that_is_gone_is_one_finding_until_it_is_back(store, inbox):
    warehouse = store.root / "warehouse.duckdb"
    warehouse.rename(store.root / "moved")
    assert told(store, inbox, "revenue") == {"finance": (["schema"], [])}
    (store.root / "moved").rename(warehouse)
    assert told(store, inbox) == {"finance": ([], ["schema"])}


def test_an_owner_who_gets_a_channel_hears_what_is_still_open(store, inbox):
    settings = store.read("semantic.yml")
    store.edit("semantic.yml", 'supply: {webhook: "${HOOK_URL}"}', "supply:")
    store.sql("update raw.inventory set on_hand = 0")
    assert told(store, inbox) == {}
    store.write("semantic.yml", settings)
    assert set(told(store, inbox)) == {"supply"}


def test_owners_may_be_several_or_the_default(store, inbox):
    store.sql("update raw.inventory set on_hand = 0")
    store.edit(STOCK, "owner: supply", "owner: [supply, finance]")
    assert set(told(store, inbox)) == {"supply", "finance"}
    store.edit(STOCK, "    owner: [supply, finance]\n", "")
    assert set(told(store, inbox)) == {"data"}


def test_a_shared_finding_ends_and_returns_for_each_owner_alone(store, inbox):
    def loaded(at):
        store.sql(f"update raw.orders set _loaded_at = '{at}'")
        return told(store, inbox)

    assert set(loaded("2026-03-29")) == {"growth", "finance"}
    assert loaded("2026-03-31 05:00") == {"finance": ([], ["freshness"])}
    assert loaded("2026-03-29") == {"finance": (["freshness"], [])}


def test_a_common_new_value_is_news_among_many_rare_ones(store, inbox):
    store.sql("update raw.orders set order_status = order_id where order_id < 25")
    told(store, inbox)
    store.sql("update raw.orders set order_status = 'approved' where order_id between 100 and 400")
    assert set(told(store, inbox)) == {"growth", "finance"}


def test_a_misspelt_owner_is_pointed_out(store):
    store.edit(STOCK, "owner: supply", "owner: suply")
    store.sql("update raw.inventory set on_hand = 0")
    [notification] = store.check().notifications
    assert (notification.status, notification.error) == ("unreachable", "did you mean `supply`?")
