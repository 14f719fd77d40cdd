"""The HTML report, as an owner uses it."""

import shutil

import pytest

from benchmarks.speed import projects
from tests.support.workspace import Workspace

pytestmark = pytest.mark.browser
RENAME = """update raw.orders set order_status = 'approved'
    where order_status = 'confirmed' and ordered_at >= '2026-02-01'"""
MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "these tests need Chromium on the PATH"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(chromium):
    """Every visit must end with no message on the console, no dialog and no request for another file."""
    pages, noise = [], []

    def open_report(project, owner=None, **settings):
        address, page = project.project().report(owner=owner).as_uri(), chromium.new_page(**settings)
        page.set_default_timeout(20_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(str(what)))
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert noise == []


@pytest.fixture
def broken(store):
    store.check(now="2026-03-31T11:30:00Z")
    store.sql(RENAME)
    store.check()
    return store


def node(page, name):
    return page.locator(f'.node[title="{name}"], .node[title^="{name} ("]')


def names(page, selector):
    return {
        title.partition(" (")[0]
        for title in page.locator(selector).evaluate_all("all => all.map(each => each.title)")
    }


def test_the_first_screen_says_what_is_broken_why_and_whose_it_is(broken, visit):
    page = visit(broken, viewport={"width": 1280, "height": 720})
    assert page.inner_text("h1") == "2 of 5 metrics need attention"
    incident = page.locator(".incident")
    assert incident.locator(".owner").all_inner_texts() == ["growth", "finance"]
    assert "'confirmed' was renamed to 'approved'" in incident.inner_text()
    assert incident.bounding_box()["y"] + incident.bounding_box()["height"] < 720

    page.click(".tile.broken")
    assert page.locator(".metric:visible").count() == 2
    page.click(".incident h3 a[href='#metric-revenue']")
    revenue = page.locator("#metric-revenue")
    assert revenue.locator(".band").get_attribute("d")
    revenue.locator(".chart").focus()
    assert revenue.locator("output").inner_text() == "2026-03-30: 949, outside"


def test_a_click_lights_up_what_depends_on_a_node(broken, visit):
    page = visit(broken)
    assert {"stg_orders.status", "revenue"} <= names(page, ".node.hurt")
    assert "web_orders" not in names(page, ".node.hurt")
    node(page, "raw.orders.channel").click()
    assert names(page, "[data-role=metric] .lit") == {"web_orders"}
    assert "raw.orders.channel reaches 1 metric" in page.inner_text("#selection")
    page.click("#focus")
    assert names(page, "[data-role=metric] .node") == {"web_orders"}


def test_the_graph_works_from_the_keyboard(broken, visit):
    page = visit(broken)
    page.focus("#node-search")
    page.keyboard.type("raw is_test")
    page.keyboard.press("Enter")
    assert names(page, "[data-role=metric] .lit") == set(broken.project().impact("raw.users.is_test").metrics)
    page.focus("#zoom-in")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.ariaPressed") == "true"
    assert not page.inner_text("#selection b").startswith("raw.")
    page.keyboard.press("Escape")
    assert page.locator(".node.lit").count() == 0


def test_markup_stays_text(store, visit):
    store.edit("metrics/metrics.yml", "label: Revenue", f"label: '{MARKUP}'")
    store.write(
        "contracts/users.yml", f"{{dataset: raw.users, owner: '<b>data</b>', meta: {{system: '{MARKUP}'}}}}"
    )
    store.sql(f"update raw.orders set order_status = '{MARKUP}' where order_id < 50")
    store.check()
    page = visit(store)
    assert f"'{MARKUP}'" in page.inner_text(".incident")
    assert node(page, "revenue").inner_text() == MARKUP
    assert MARKUP in page.text_content("#contracts")
    assert page.locator("img, .owner b").count() == 0


def test_an_owner_sees_only_their_own(broken, visit):
    page = visit(broken, owner="finance")
    assert page.inner_text("h1") == "1 of 1 metric needs attention"
    assert names(page, "[data-role=metric] .node") == {"revenue"}
    assert "stock" not in page.content()


def test_it_fits_a_phone_in_either_theme(broken, visit):
    page = visit(broken, viewport={"width": 360, "height": 740}, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(background) == "rgb(15, 18, 23)"
    page.click("#theme")
    assert page.evaluate(background) == "rgb(246, 247, 249)"


def test_600_models_are_explored_by_search_and_focus(tmp_path, visit):
    projects.write_project(tmp_path, domains=10)
    company = Workspace(tmp_path)
    company.check("billing_tax_rate", now=projects.NOW)
    page = visit(company)
    assert page.inner_text("h1") == "299 of 300 metrics need attention"  # Not checked is not healthy.
    assert page.locator(".card").count() < 20
    page.fill("#metric-search", "travel tax")
    assert page.locator(".metric:visible").count() == 3
    page.fill("#node-search", "billing.orders.status")
    page.click("#matches li")
    assert page.locator("[data-role=metric] .lit").count() == 10
    page.click("#show-all")
    assert page.locator(".card").count() > 600
