import pytest

EMPTY, STOCKED = "update raw.inventory set on_hand = 0", "update raw.inventory set on_hand = 30"


def told(store, inbox, **options):
    store.check(kinds=["value_range", "value_set", "lineage_change"], **options)
    return {owner: (len(m["opened"]), len(m["resolved"])) for owner, m in inbox.take().items()}


@pytest.mark.parametrize(
    ("subscription", "hears"),
    [
        ("", True),
        ("select: stock_*", True),
        ("select: [raw.inventory]", True),
        ("select: [raw.orders, revenue]", False),
        ("select: ['owner:supply'], kinds: [freshness]", False),
    ],
)
def test_a_subscriber_hears_what_it_selects(store, inbox, subscription, hears):
    store.append("semantic.yml", f"subscriptions: [{{owner: data, {subscription}}}]\n")
    store.check()
    store.sql(EMPTY)
    assert ("data" in told(store, inbox)) == hears
    store.sql(STOCKED)
    assert ("data" in told(store, inbox)) == hears


def test_a_lineage_report_has_old_new_path_and_command(store, inbox):
    store.project().subscribe("data", "revenue", kinds="lineage_change")
    store.check()
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    store.check()
    [finding] = inbox.take()["data"]["opened"]
    assert (finding["observed"]["old"], finding["observed"]["new"]) == ("amount - discount", "amount")
    assert finding["paths"]["revenue"] == ["stg_orders.net_amount", "fct_orders.net_amount", "revenue"]
    assert "semantic approve revenue --by" in finding["hint"]


@pytest.mark.parametrize(
    ("cadence", "due"), [("daily", "2026-04-01T00:00Z"), ("weekly", "2026-04-06T00:00Z")]
)
def test_a_digest_collects_until_it_is_due(store, inbox, cadence, due):
    store.project().subscribe("data", digest=cadence)
    store.sql(EMPTY)
    assert set(told(store, inbox)) == {"supply"}
    store.sql(f"{STOCKED}; update raw.orders set order_status = 'lost' where order_id = 16")
    assert "data" not in told(store, inbox)
    assert store.project().notify(now="2026-03-31T23:59Z") == []
    store.project().notify(now=due)
    digest = inbox.take()["data"]
    assert (digest["digest"], len(digest["opened"]), len(digest["resolved"])) == (cadence, 1, 1)
    assert store.project().notify(now="2026-05-01") == []


@pytest.mark.parametrize(
    "existing",
    [
        "",
        "subscriptions:  # none yet\n",
        "subscriptions: []\n",
        "subscriptions:\n- owner: growth  # all\nresolve_after: 1\n",
    ],
)
def test_subscribing_keeps_the_file_as_it_is(store, existing):
    store.append("semantic.yml", f"# Our team\n{existing}")
    before = store.read("semantic.yml")
    assert (
        "Subscribed"
        in store.run("subscribe data --select raw.orders --select owner:finance --kind freshness").stdout
    )
    assert (
        "already"
        in store.run("subscribe data --select owner:finance --select raw.orders --kind freshness").stdout
    )
    assert all(word in store.read("semantic.yml") for word in before.replace("[]", "").split())
    assert store.run("subscribe dat").exit_code == store.run("subscribe data --select revenu").exit_code == 2


@pytest.mark.parametrize("file", ["semantic.yml", "contracts/stock.yml"])
def test_a_borderline_value_does_not_flap(store, inbox, file):
    store.append(file, "resolve_after: 2\n" if file == "semantic.yml" else "    resolve_after: 2\n")
    heard = []
    for sql in (EMPTY, STOCKED, EMPTY, STOCKED, STOCKED):
        store.sql(sql)
        heard.append(told(store, inbox).get("supply"))
    assert heard == [(1, 0), None, None, None, (0, 1)]


def test_a_muted_problem_is_reported_and_unsent_until_the_mute_ends(store, inbox):
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    [finding] = store.check().findings
    inbox.take()
    assert store.run(f"mute {finding.id} --until 2026-03-31T13:00Z --reason known").exit_code == 0
    store.sql("update raw.orders set order_status = 'held' where order_id = 17")
    assert "muted     until 2026-03-31 13:00 UTC" in store.run("check --now 2026-03-31T12:30Z").stdout
    assert inbox.take() == {}
    assert set(told(store, inbox, now="2026-03-31T13:30Z")) == {"growth", "finance"}


def test_only_the_listed_targets_send_and_each_has_its_own_findings(store, inbox):
    outputs = "{type: duckdb, path: warehouse.duckdb}"
    store.write("dbt_project.yml", "name: store\nprofile: store\n")
    store.write("profiles.yml", f"store: {{target: dev, outputs: {{dev: {outputs}, prod: {outputs}}}}}")
    store.append("semantic.yml", "notify_targets: [prod]\nmodels: virtual\n")

    def check(target):
        store.project(target=target).check(now="2026-03-31T12:00Z")
        return list(inbox.take())

    store.sql(EMPTY)
    assert (check("dev"), check("prod")) == ([], ["supply"])
    store.sql(STOCKED)
    assert (check("dev"), check("prod")) == ([], ["supply"])


def test_a_channel_can_be_tried(store, inbox):
    assert store.run("notify --test growth").stdout == "webhook: sent\n"
    inbox.status = 404
    assert store.run("notify --test growth").exit_code == 3
    assert store.run("notify --test grwth").exit_code == 2


def test_a_digest_goes_by_the_runs_clock_and_one_in_the_future_does_not_put_it_off(store, inbox):
    def digests(now):
        store.check("stock_value", now=now, kinds="value_range")
        return "data" in inbox.take()

    store.append("semantic.yml", "subscriptions: [{owner: data, digest: daily}]\n")
    store.sql(EMPTY)
    assert [digests("9000-03-01T10:00Z"), digests("9000-03-01T11:00Z")] == [False, False]
    store.sql(STOCKED)
    assert [digests("2026-03-31T12:00Z"), digests("2026-04-01T12:00Z")] == [False, True]
