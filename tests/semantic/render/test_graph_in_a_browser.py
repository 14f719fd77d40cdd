"""The report's lineage."""

import pytest

from benchmarks.speed import projects
from tests.support.workspace import Workspace

pytestmark = pytest.mark.browser
EDGES_BEHIND_BOXES = """() => {
    const boxes = [...document.querySelectorAll(".box")];
    const isBehind = ({x, y}) => boxes.some(({offsetLeft, offsetTop, offsetWidth, offsetHeight}) =>
        x > offsetLeft + 1 && x < offsetLeft + offsetWidth - 1
        && y > offsetTop && y < offsetTop + offsetHeight);
    return [...document.querySelectorAll(".canvas .edge")].filter((edge) =>
        [...Array(40).keys()].some((n) => isBehind(edge.getPointAtLength(edge.getTotalLength() * n / 40)))
    ).length;
}"""


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """600 models. The report is written once."""
    company = Workspace(tmp_path_factory.mktemp("company"))
    projects.write_project(company.root, domains=10)
    company.check("billing_tax_rate", now=projects.NOW, kinds="lineage_change")
    return company.project().report().as_uri()


def is_in_view(page):
    chosen, view = (page.locator(each).bounding_box() for each in (".box [aria-current]", ".viewport"))
    return all(
        0 <= chosen[at] - view[at] <= view[size] - chosen[size]
        for at, size in (("x", "width"), ("y", "height"))
    )


def test_paths_are_those_of_impact_and_no_edge_passes_behind_a_box(store, visit):
    store.check()
    page = visit(store, "#/lineage")
    page.fill("#lineage input", "raw.orders.user_id")
    page.keyboard.press("Enter")
    page.locator("h1:visible >> text=raw.orders.user_id").wait_for()
    chains = page.locator(".paths .code").all()
    shown = [
        [each.get_attribute("href").rpartition("/")[2] for each in chain.locator("a").all()]
        for chain in chains
    ]
    assert sorted(shown) == sorted(store.project().impact("raw.orders.user_id").paths.values())
    assert page.evaluate(EDGES_BEHIND_BOXES) == 0


def test_the_arrow_keys_follow_the_edges(store, visit):
    store.check()
    page = visit(store, "#/lineage/raw.orders.amount")
    page.focus(".box [aria-current]")
    visited = []
    for key in ("Right", "Right", "Right", "Left"):
        page.keyboard.press(f"Arrow{key}")
        visited.append(page.evaluate("document.activeElement.title"))
    assert visited == ["stg_orders", "fct_orders", "revenue", "fct_orders"]
    page.keyboard.press("Enter")
    page.wait_for_url("**#/lineage/fct_orders")


def test_600_models_stay_readable_and_can_be_panned_and_zoomed(company, browse):
    page = browse(company)
    assert page.inner_text("h1:visible") == "300 of 300 metrics need attention"  # Not checked is not healthy.
    page.click("text=Show all 300")
    assert page.locator(".metric:visible").count() == 300
    page.fill("[data-filter]", "travel tax")
    assert page.locator(".metric:visible").count() == 3

    page.evaluate("location.hash = '/lineage/billing.orders.status'")
    chosen = page.locator(".box [aria-current]")
    before = chosen.bounding_box()
    assert is_in_view(page) and before["height"] >= 20 and page.locator(".box").count() <= 20
    assert page.evaluate(EDGES_BEHIND_BOXES) == 0
    page.mouse.move(before["x"] + 5, before["y"] + 5)
    page.mouse.down()
    page.mouse.move(before["x"] + 105, before["y"] + 5, steps=4)
    page.mouse.up()
    assert round(chosen.bounding_box()["x"] - before["x"]) == 100
    page.click("[aria-label='Zoom in']")
    assert chosen.bounding_box()["height"] > before["height"]
    page.click(".tools >> text=Show more")
    assert page.locator(".box").count() > 20 and page.evaluate(EDGES_BEHIND_BOXES) == 0


def test_on_a_phone_a_tap_opens_just_the_match_and_lists_go_on(company, browse):
    page = browse(f"{company}#/lineage", on_phone=True)
    page.fill("#lineage input", "orders.status")
    assert page.locator("#matches li").count() == 10
    page.tap("#matches .show-more")
    assert page.locator("#matches li").count() > 10
    page.fill("#lineage input", "billing.orders.status")
    page.tap("#matches li")
    page.locator("h1:visible >> text=billing.orders.status").wait_for()
    assert page.url.endswith("#/lineage/billing.orders.status") and is_in_view(page)
    page.tap("#neighbourhood .paths + .show-more")
    assert page.locator(".paths:has(.code) li:visible").count() >= 10
