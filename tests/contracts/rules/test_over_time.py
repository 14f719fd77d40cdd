import pytest

METRICS = "metrics/metrics.yml"
ANOMALY, MAX_CHANGE = ("anomaly", "revenue"), ("max_change", "revenue")
BOTH = "anomaly: {grain: day}\n          max_change: {percent: 30}"


@pytest.fixture
def watched(store):
    store.edit(METRICS, "value_range: {min: 2000, max: 6000, grain: day}", BOTH)
    return store


def checks(workspace, **options):
    report = workspace.check("revenue", kinds=["anomaly", "max_change"], **options)
    return {check.kind: check for check in report.checks}


def test_an_ordinary_day_passes_on_one_query(watched):
    report = watched.check("revenue", kinds=["anomaly", "max_change"])
    assert [check.status for check in report.checks] == ["pass", "pass"]
    assert report.metrics["revenue"].value > 0
    assert report.run.queries == watched.check("revenue", kinds="anomaly").run.queries


def test_a_jump_shows_the_band_and_the_day_before(watched):
    watched.sql("update raw.orders set amount = amount * 1.45 where ordered_at >= '2026-03-30'")
    found = watched.findings()
    band = found[ANOMALY].observed
    assert band["low"] < band["expected"] < band["high"] < band["value"]
    assert band["period"] == "2026-03-30"
    assert found[MAX_CHANGE].observed["change_percent"] == pytest.approx(45, abs=8)


def test_a_missing_day_is_a_breach_unless_it_may_still_load(watched, state):
    watched.sql("delete from raw.orders where ordered_at >= '2026-03-30'")
    for now in ("2026-03-31T12:00:00Z", "2026-04-02T12:00:00Z"):
        assert all("has no value" in check.message for check in checks(watched, now=now).values())
    watched.edit(METRICS, "anomaly: {grain: day}", "anomaly: {settle: 13 hours}")
    assert checks(watched)["anomaly"].message == "2026-03-30 cannot be judged now"
    state.lose()
    assert checks(watched)["anomaly"].status == "pass"


def test_a_young_metric_is_skipped_with_the_reason(watched):
    watched.sql("delete from raw.orders where ordered_at < '2026-03-30'")
    found = checks(watched)
    assert {check.status for check in found.values()} == {"skipped"}
    assert "too little history" in found["anomaly"].message


@pytest.mark.parametrize(("before", "after", "status"), [(10, 13, "pass"), (10, 6, "warn"), (0, 1, "warn")])
def test_the_limit_is_included_and_any_move_from_zero_breaks_it(watched, before, after, status):
    watched.sql(f"update raw.orders set discount = 0, amount = {before}, user_id = 1")
    watched.sql(f"update raw.orders set amount = {after} where ordered_at >= '2026-03-30'")
    assert checks(watched)["max_change"].status == status


def test_each_grain_of_a_list_is_its_own_finding(watched):
    watched.edit(METRICS, "{percent: 30}", "[{percent: 30}, {percent: 30, grain: week}]")
    watched.sql("update raw.orders set amount = amount * 3 where ordered_at::date != '2026-03-29'")
    watched.sql("update raw.orders set amount = amount * 3 where ordered_at >= '2026-03-23'")
    assert len({finding.id for finding in watched.check(kinds="max_change").findings}) == 2
