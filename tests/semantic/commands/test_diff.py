import pytest

METRICS, STAGING = "metrics/metrics.yml", "models/stg_orders.sql"


@pytest.fixture
def store(store):
    store.commit("models", "metrics", "contracts", "semantic.yml")
    return store


def test_a_git_ref_is_compared_without_touching_the_work_tree_or_the_state(store, inbox):
    store.edit(STAGING, "amount - discount", "amount")
    before = store.git("status", "--porcelain")
    [finding] = store.project().diff("main").findings
    assert (finding.expected, finding.seen, str(finding.location)) == (
        "amount - discount",
        "amount",
        f"{STAGING}:7",
    )
    assert (store.git("status", "--porcelain"), inbox.messages) == (before, [])


def test_a_diff_needs_no_warehouse(store):
    (store.root / "warehouse.duckdb").unlink()
    store.edit("models/stg_users.sql", "where not is_test", "")
    assert [finding.subject for finding in store.project().diff("main").findings] == ["stg_users"]
    assert store.project().diff("main", values=True).exit_code() == 3


def test_reading_a_column_that_the_source_lacks_fails(store):
    store.edit(STAGING, "amount - discount", "amount - rebate")
    report = store.project().diff("main", values=True)
    assert (report.exit_code(), report.findings[0].subject) == (1, "raw.orders.rebate")
    assert report.metrics["revenue"].note == "after: raw.orders.rebate is missing"


def test_a_removed_column_is_missing_from_its_own_model_and_not_from_one_behind_a_star(store):
    model = "select orders.*, status = 'confirmed' as is_confirmed, 'DE' as country from stg_orders as orders"
    store.write("models/fct_orders.sql", model)
    store.commit("models")
    store.edit("models/fct_orders.sql", "status = 'confirmed' as is_confirmed, ", "")
    store.edit(STAGING, "amount - discount as net_amount,", "")
    missing = {each.subject for each in store.project().diff("main").findings if each.kind == "schema"}
    assert missing == {"fct_orders.is_confirmed", "stg_orders.net_amount"}


def test_a_column_that_was_missing_already_is_not_the_changes_doing(store):
    store.sql("alter table raw.orders drop column discount")
    assert store.project().diff("main").findings == []


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("min: 0.40", "min: 0.30", "the range 0.4 to 0.95 over all data is now 0.3 to 0.95 over all data"),
        ("alert_on_breach: true", "alert_on_breach: false", "without alerts"),
        ("refunded]", "refunded, approved]", "raw.orders.order_status: it now also allows 'approved'"),
        ("      freshness_sla_hours: 4\n", "", "the freshness limit of 4 hours was removed"),
        (
            "hours: 4\n",
            "hours: 4\n      freshness_exceptions: {raw.users: 8}\n",
            "on raw.users is now 8 hours",
        ),
        ("hours: 4\n", "hours: 4\n      severity: {contract_change: off}\n", "went from warn to off"),
        ("owner: growth", "owner: data", "growth no longer owns it"),
    ],
)
def test_a_loosened_contract_is_reported_to_its_owner(store, old, new, says):
    store.edit(METRICS, old, new)
    report = store.project().diff("main")
    [finding] = report.findings
    assert (finding.kind, finding.owners[0]) == ("contract_change", "growth")
    assert says in finding.message
    assert not report.metrics["order_confirmation_rate"].needs_review


def test_a_tightened_contract_is_no_news(store):
    store.edit(METRICS, "min: 0.40", "min: 0.50")
    store.edit(METRICS, "[pending, ", "[")
    assert store.project().diff("main").findings == []


def test_a_renamed_metric_is_one_removed_and_one_new(store):
    store.edit(METRICS, "name: web_orders", "name: online_orders")
    report = store.project().diff("main", values=True)
    assert [(f.message, f.owners) for f in report.findings] == [("web_orders was removed", ("marketing",))]
    assert (report.metrics["online_orders"].before, report.metrics["online_orders"].after > 0) == (None, True)


def test_markdown_and_annotations_keep_users_text_as_text(store):
    store.edit("models/fct_orders.sql", "'confirmed'", "'`@team` <b>100%</b>'")
    comment = store.run("diff --against main --values --format markdown").stdout
    assert "| order_confirmation_rate | 0.5989 | 0 | -0.5989 (-100.00%) |" in comment
    assert "- **now:** `` orders.status = '`@team` <b>100%</b>' ``" in comment
    [line] = store.run("diff --against main --format github").stdout.splitlines()
    assert line.startswith(
        "::warning file=store/models/fct_orders.sql,line=9,title=lineage_change%3A fct_orders"
    )
    assert "100%25" in line


def test_an_unknown_ref_is_a_bad_call(store):
    assert store.run("diff --against=--output=x").exit_code == 2
    assert "neither a folder nor a git ref" in store.run("diff --against nowhere").stderr
