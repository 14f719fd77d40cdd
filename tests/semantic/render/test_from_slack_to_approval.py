"""An owner with no terminal follows an alert's link to `semantic serve`, and approves a change."""

import pytest

from tests.semantic.notify import services
from tests.support.inbox import serving
from tests.support.site import SECRET, running_server

pytestmark = pytest.mark.browser


def by_keyboard(page, button):
    for _ in range(30):
        page.keyboard.press("Tab")
        if button.evaluate("button => button === document.activeElement"):
            return page.keyboard.press("Enter")
    pytest.fail("Tab never reached the button")


@pytest.mark.parametrize("way", ["mouse", "keyboard", "touch"])
def test_the_next_check_honours_the_approval(store, browse, monkeypatch, way):
    monkeypatch.setenv("SEMANTIC_SECRET", SECRET)
    store.edit("semantic.yml", "finance: {webhook:", "finance: {slack:")
    store.check(now="2026-03-31T11:30:00Z")
    with running_server(store.root) as own_link, serving(services.Service(services.slack)) as slack:
        monkeypatch.setenv("HOOK_URL", slack.url)
        store.append("semantic.yml", f"report_url: {own_link.partition('?')[0]}\n")
        store.edit("models/stg_orders.sql", "amount - discount", "amount")
        assert store.check().metrics["revenue"].needs_review
        [message] = slack.accepted

        page = browse(services.slack_links(message)["Open this incident"], on_phone=way == "touch")
        assert page.inner_text("h1") == "A change to Revenue needs approval" and "token" not in page.url
        assert "discount" in page.inner_text(".edit del >> nth=-1")
        assert "February 2026\t107,628" in page.inner_text(".effect")
        button = page.get_by_role("button", name="Approve for Revenue")
        {"mouse": button.click, "touch": button.tap, "keyboard": lambda: by_keyboard(page, button)}[way]()
        assert "Your approval is recorded" in page.inner_text(".notice")

        assert store.check(now="2026-03-31T12:10:00Z").status == "pass"
        assert "was approved" in slack.accepted[-1]["text"] and "undone" not in slack.accepted[-1]["text"]
        page.get_by_text("See what is open").click()
        page.get_by_text("Revenue").click()
        assert "Finance approved the change to stg_orders.net_amount" in page.inner_text(".events")
