"""The report's overview and its metrics' pages, as an owner uses them."""

import re

import pytest

pytestmark = pytest.mark.browser
RENAME = """update raw.orders set order_status = 'approved'
    where order_status = 'confirmed' and ordered_at >= '{}'"""
MARKUP = "</script><img src=x onerror=alert(1)>"
EARLIER = "2026-03-31T11:30:00Z"


@pytest.fixture
def broken(store):
    store.check(now=EARLIER)
    store.sql(RENAME.format("2026-02-01"))
    store.check()
    return store


def text(page, selector=""):
    return " ".join(page.locator(f".page:visible {selector}").first.inner_text().split())


def texts(page, selector):
    page.locator(f".page:visible {selector}").first.wait_for(state="attached")
    return [" ".join(each.split()) for each in page.locator(f".page:visible {selector}").all_text_contents()]


def choose(page, name):
    page.locator(".page:visible").get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("on_phone", [False, True])
def test_the_first_screen_says_what_is_wrong_since_when_and_who_must_act(broken, visit, on_phone):
    broken.append("semantic.yml", "responder: data\n")
    broken.check()
    page = visit(broken, on_phone=on_phone)
    assert text(page, "h1") == "2 of 5 metrics need attention"
    for part in (
        "Rate and Revenue are wrong",
        "minimum of 40%",
        "1 February 2026, 58 days ago",
        "up to data to mend",
    ):
        assert part in text(page, ".incident")
    card = page.locator(".page:visible .incident").bounding_box()
    assert card["y"] + card["height"] < page.viewport_size["height"]
    for address in (
        "",
        "metrics/revenue",
        "lineage",
        "contracts",
        f"incidents/{broken.check().incidents[0].id}",
    ):
        page.evaluate("address => location.hash = `/${address}`", address)
        page.locator(f'[id="/{address}"]').wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_an_owners_report_holds_nothing_that_is_only_anothers(broken, visit, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    broken.check()
    page = visit(broken, owner="growth")
    assert texts(page, ".metric .name") == ["Order Confirmation RateOwner: growth"]
    assert "1 February 2026" in text(page, ".incident")
    whole = re.sub(r"(?s)<script type=.module.>.*</script>", "", page.content())
    assert not re.search(r"revenue|finance|3,857|'confirmed', 'shipped'\)\s*<", whole, re.IGNORECASE)


def test_the_rate_over_all_data_is_not_the_days(store, visit):
    store.edit("metrics/metrics.yml", "      freshness_sla_hours: 4", "      max_change: {percent: 50}")
    store.check(now=EARLIER)
    store.sql(RENAME.format("2026-03-30"))
    store.check()
    page = visit(store, "#/metrics/order_confirmation_rate")
    assert re.fullmatch(r"0% on 30 March 2026 59.4% over all data", text(page, ".figures"))
    assert "Within 50% of the day before" in text(page, ".legend")
    assert texts(page, ".mark") == ["Broke: 30 Mar"]
    assert all(each.endswith("%") for each in texts(page, "text.y"))
    choose(page, "Over all data")
    assert re.search(r": 59.4%$", text(page, "output"))


def test_the_history_has_each_edit_with_its_old_and_new_sql(store, visit):
    store.check()
    store.edit("models/stg_orders.sql", "amount - discount", "amount + discount")
    store.check(now=None, kinds="lineage_change")
    store.project().approve("revenue", by="finance")
    store.edit("models/stg_orders.sql", "amount + discount", "amount * discount")
    store.check(now=None, kinds="lineage_change")
    page = visit(store, "#/metrics/revenue")
    assert texts(page, ".events small b") == ["Changed", "Approved", "Opened"]
    assert texts(page, ".events ins") == ["*", "+", "+"]
    assert re.search(
        r"Before \S*amount - \S*discount After \S*amount \+ ", text(page, ".events li:nth-child(2)")
    )


def test_a_check_of_one_kind_loses_no_value_and_adds_no_adherence(broken, visit):
    broken.check(kinds="freshness")
    page = visit(broken)
    assert "no value" not in text(page, ".rows") and "949" in text(page, ".rows")
    page.click("nav >> text=Contracts")
    assert page.locator(".bars > div").last.get_attribute("title").endswith("3 of 5 passed")


def test_metrics_that_later_checks_left_out_say_when_they_were_checked(store, visit):
    store.check()
    store.check("stock_value", now="2026-04-02T11:00:00Z")
    page = visit(store, owner="product")
    assert text(page, "h1") == "1 of 1 metric has not been checked lately"
    assert "Checked 31 March 2026, 12:00 UTC" in text(page, ".eyebrow")


def test_charts_and_verdicts_are_of_one_moment(store, visit):
    store.check()
    store.sql("update raw.orders set amount = amount * 100")
    page = visit(store, "#/metrics/revenue")
    assert (text(page, ".pill"), text(page, "output")) == ("Healthy", "Monday 30 March 2026: 3,857")


def test_an_opening_stays_where_it_was_however_many_checks_follow(broken, browse):
    for minute in (10, 20, 30):
        broken.check("revenue", now=f"2026-03-31T12:{minute}:00Z")
    page = browse(broken.project().report(runs=2).as_uri() + "#/metrics/revenue")
    assert set(texts(page, ".events small")) >= {"Opened 31 March 2026, 12:00 UTC"}
    assert not re.search(r"12:[123]0", text(page, ".events"))


def test_a_resolution_and_a_mute_show_as_such(broken, visit):
    [cause, *_] = broken.check().incidents[0].findings
    broken.project().mute(cause.id, until="3 days", reason="a backfill is running", by="data")
    assert re.search("Muted data muted .* a backfill is running", text(visit(broken), ".incident"))
    broken.sql("update raw.orders set order_status = 'confirmed' where order_status = 'approved'")
    broken.check(now="2026-03-31T12:10:00Z")
    assert "Revenue is back within its range." in text(visit(broken, "#/metrics/revenue"), ".events")


def test_every_page_has_an_address_that_works_in_an_open_tab(broken, visit):
    page, incident = visit(broken), broken.check().incidents[0]
    page.click(".page:visible .metric >> text=Revenue")
    page.wait_for_url("**#/metrics/revenue")
    page.go_back()
    page.evaluate("location.hash = 'metric-web_orders'")
    page.locator("h1:visible >> text=Web Orders").wait_for()
    assert "are wrong" in text(visit(broken, f"?page=incidents/{incident.id}"), "h1")
    assert text(visit(broken, "?page=incidents/ended"), "h1") == "This incident is not open"


def test_a_chart_has_axes_a_range_the_break_and_the_revisions(broken, visit):
    page = visit(broken, "#/metrics/revenue")
    assert len(texts(page, "text.x")) > 4 and texts(page, "text.y")[-1] == "6,000"
    assert texts(page, ".mark") == ["Broke: 1 Feb"]
    assert texts(page, ".legend span") == ["Allowed: 2,000 to 6,000", "Broken", "As first reported"]
    choose(page, "30 days")
    page.locator(".plot:visible").press("Home")
    page.keyboard.press("ArrowRight")
    assert re.fullmatch(r"Monday 2 March 2026: \d+, broken, first reported as [\d,]+", text(page, "output"))


def test_a_touch_reads_the_point_under_it(broken, visit):
    page = visit(broken, "#/metrics/revenue", on_phone=True)
    choose(page, "30 days")
    page.locator(".plot:visible").scroll_into_view_if_needed()
    dot = page.locator(".plot:visible circle.outside").nth(9).bounding_box()
    page.touchscreen.tap(dot["x"] + dot["width"] / 2, dot["y"])
    assert text(page, "output").startswith("Tuesday 10 March 2026")


def test_weeks_months_and_groups_are_drawn_as_such(store, visit):
    by_group = "{min: 9999, grain: day, group_by: [order__channel]}"
    ranges = f"[{{min: 1, grain: week}}, {by_group}, {{min: 9e4, grain: month}}]"
    store.edit("metrics/metrics.yml", "{min: 2000, max: 6000, grain: day}", ranges)
    store.sql("delete from raw.orders where ordered_at < '2025-12-20'")
    store.check()
    page = visit(store, "#/metrics/revenue")
    assert "Allowed for each channel: at least 9,999" in text(page, ".legend")
    assert re.search("broken, channel 'app': ", text(page, "output"))
    assert page.locator(".plot:visible circle.group").count() == 3
    choose(page, "By week")
    assert text(page, "output").startswith("Week of 23 March 2026")
    choose(page, "By month")
    page.locator(".plot:visible").press("Home")
    assert re.fullmatch(r"December 2025: [\d,]+, only part of this month has data", text(page, "output"))
    assert page.locator(".plot:visible circle.outside").count() == 0


@pytest.mark.parametrize("value", ["0", "-3e15", "1e-9"])
def test_a_flat_or_extreme_series_is_inside_its_chart(store, visit, value):
    store.edit("models/stg_orders.sql", "amount - discount", f"{value}::double")
    store.check("revenue")
    page = visit(store, "#/metrics/revenue")
    assert len(set(texts(page, "text.y"))) == len(texts(page, "text.y")) >= 2
    assert "NaN" not in page.locator(".plot:visible").inner_html()


def test_markup_stays_text_and_nested_meta_is_readable(store, visit):
    store.edit("metrics/metrics.yml", "label: Revenue", f"label: '{MARKUP}'")
    store.write("contracts/users.yml", "dataset: raw.users\nowner: data\nmeta: {access: {roles: [bi, ops]}}")
    store.sql(f"update raw.orders set order_status = '{MARKUP}' where order_id < 50")
    store.check()
    page = visit(store, "#/lineage/revenue")
    assert text(page, "h1") == MARKUP and page.locator("img").count() == 0
    page.click("nav >> text=Contracts")
    page.click("summary:visible >> text=version")
    assert re.search("Access . roles bi, ops", text(page, ".facts"))


def test_the_theme_outlasts_a_reload(broken, visit):
    page, background = visit(broken, color_scheme="dark"), "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(15, 18, 23)"
    page.click("#theme")
    page.reload()
    assert page.evaluate(background) == "rgb(246, 247, 249)"
