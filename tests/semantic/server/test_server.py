"""Who may see and do what, over real HTTP."""

import base64
import html
import json
import re
import socket
import threading
import time
from contextlib import ExitStack
from datetime import timedelta

import httpx
import pytest
import uvicorn

from semantic.notify.links import Signer
from semantic.server.access import Access
from semantic.server.app import create_app
from tests.support.site import SECRET, running_server

PAGES = ("", "metrics/revenue", "incidents/x", "lineage", "lineage/raw.orders", "contracts", "subscriptions")
FORMS = ("approve", "accept", "mute", "subscribe", "why")
EMPTY_DAY = "delete from raw.orders where ordered_at >= '2026-03-30' and ordered_at < '2026-03-31'"
RENAME = "update raw.orders set order_status = 'approved' where order_status = 'confirmed'"
LATER = "2026-03-31T12:10:00Z"


class Site:
    def __init__(self, store, url, stack):
        self.store, self.url, self._stack = store, url, stack

    def client(self, **options):
        client = httpx.Client(
            base_url=self.url, follow_redirects=True, trust_env=False, timeout=30, **options
        )
        return self._stack.enter_context(client)

    def link(self, owner):
        return self.store.run(["serve", "--link", owner]).output.strip()

    def signed_in(self, owner):
        client = self.client()
        client.get(self.link(owner)).raise_for_status()
        return client


@pytest.fixture
def site(store, monkeypatch):
    monkeypatch.setenv("SEMANTIC_SECRET", SECRET)
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    store.edit("semantic.yml", "finance: {", "finance: {members: [cfo@example.com], ")
    store.append("semantic.yml", f"report_url: {url}\n")
    store.check(now="2026-03-31T11:30:00Z")
    app = create_app(store.project(), Access(Signer(SECRET, "store"), "X-Email"))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    with ExitStack() as stack:
        yield Site(store, url, stack)
    server.should_exit = True


def form(client, page, route):
    """The hidden fields of the first such form on the page."""
    text = re.search(rf'action="[./]*{route}">(.*?)</form>', client.get(page).text, re.DOTALL)[1]
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', text):
        fields.setdefault(name, []).append(html.unescape(value))
    return fields


def incident_page(store):
    return f"incidents/{store.project().status().incidents[0].id}"


def events(store, metric):
    return store.json(f"history {metric}")["metrics"][metric]["events"]


def test_nothing_answers_a_stranger(site):
    client = site.client()
    asked = [*PAGES, "api/metrics/revenue", "api/openapi.json", "docs", "?page=contracts"]
    answers = [*map(client.get, asked), *map(client.post, FORMS)]
    assert {each.status_code for each in answers} == {401}
    assert not any("Revenue" in each.text for each in answers)


def test_every_page_answers_an_owner_and_a_get_changes_nothing(site, state):
    before, client = state.stored_bytes(), site.signed_in("finance")
    assert {client.get(page).status_code for page in PAGES} == {200}
    assert {client.get(route).status_code for route in FORMS} == {404}
    assert state.stored_bytes() == before
    assert "frame-ancestors 'none'" in client.get("").headers["content-security-policy"]


def test_an_expired_altered_or_another_owners_link_is_refused(site):
    signer, week = Signer(SECRET, "store"), timedelta(days=7)
    good = signer.token("link", {"owner": "finance"}, week)
    as_growth = json.dumps([{"owner": "growth"}, time.time() + 999]).encode()
    for token in (
        signer.token("link", {"owner": "finance"}, -timedelta(seconds=1)),
        good[:-1] + "01"[good[-1] == "0"],
        good.partition(".")[0],
        f"{good}é",
        f"{base64.urlsafe_b64encode(as_growth).decode()}.{good.partition('.')[2]}",
        Signer("another secret", "store").token("link", {"owner": "finance"}, week),
        Signer(SECRET, "another project").token("link", {"owner": "finance"}, week),
        signer.token("link", {"owner": "a team that has gone"}, week),
        signer.token("api", {"owner": "finance"}, week),
    ):
        client = site.client()
        assert (client.get("", params={"token": token}).status_code, client.get("").status_code) == (403, 401)
    growth = site.link("growth") + "&page=metrics/revenue"
    assert site.client().get(growth).status_code == 403
    assert site.client().get("", params={"token": good, "page": "//example.com"}).url == site.url


def test_an_alerts_link_leads_to_its_incident_and_the_state_holds_no_token(site, store, inbox, state):
    store.sql(EMPTY_DAY)
    store.check()
    [incident] = inbox.take()["finance"]["incidents"]
    page = site.client().get(incident["url"])
    assert page.url == f"{site.url}incidents/{incident['id']}"
    assert incident["summary"]["headline"] in page.text
    assert b"token=" not in state.stored_bytes()


def test_an_owner_cannot_act_on_anothers_metric(site, store):
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    store.sql(EMPTY_DAY)
    [broken] = [each for each in store.check().findings if each.kind == "value_range"]
    finance, growth = site.signed_in("finance"), site.signed_in("growth")
    theirs = form(finance, "metrics/revenue", "approve")
    own_token = {"form_token": form(growth, "subscriptions", "subscribe")["form_token"]}
    before = events(store, "revenue")
    for route, fields in (
        ("approve", theirs),
        ("approve", theirs | {"metric": "*"}),
        ("accept", {"finding": broken.id, "reason": "closed", "seen": "x"}),
        ("mute", {"finding": broken.id, "days": 3}),
        ("subscribe", {"owner": "finance", "selector": "raw.orders"}),
        ("why", {"metric": "revenue", "period": "2026-03-30"}),
    ):
        assert growth.post(route, data=fields | own_token).status_code == 403, route
    assert growth.get("metrics/revenue").status_code == growth.get("api/metrics/revenue").status_code == 403
    assert "revenue" not in growth.get("").text.lower()
    assert events(store, "revenue") == before


def test_a_form_from_another_site_is_refused(site, store):
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    store.check()
    finance = site.signed_in("finance")
    fields = form(finance, "metrics/revenue", "approve")
    other_session = form(site.signed_in("finance"), "metrics/revenue", "approve")
    assert finance.post("approve", data=fields | {"form_token": ""}).status_code == 403
    assert finance.post("approve", data=other_session).status_code == 403
    assert finance.post("approve", data=fields, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert store.project().status("revenue").metrics["revenue"].needs_review


def test_a_stale_page_cannot_approve_a_later_edit(site, store):
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    store.check()
    finance = site.signed_in("finance")
    stale = form(finance, "metrics/revenue", "approve")
    store.edit("models/stg_orders.sql", "amount as", "amount + 1 as")
    store.check(now=LATER)
    assert finance.post("approve", data=stale).status_code == 409
    assert store.check(now=LATER).metrics["revenue"].needs_review
    done = finance.post("approve", data=form(finance, "metrics/revenue", "approve"))
    assert "Your approval is recorded" in done.text
    assert not store.check(now=LATER).metrics["revenue"].needs_review


def test_all_of_an_incident_is_accepted_at_once_but_no_more_than_a_page_shows(site, store, monkeypatch):
    monkeypatch.delenv("SEMANTIC_WATCH")
    store.append(
        "metrics/metrics.yml",
        "  - {name: orders, type: simple, type_params: {measure: total_orders}, "
        "config: {meta: {owner: finance}}}\n",
    )
    store.check()
    store.sql("delete from raw.orders where ordered_at::date between '2026-01-05' and '2026-01-12'")
    [incident] = store.check(now=LATER).incidents
    assert "--incident" in store.project().report().read_text()
    assert "--incident" not in store.project().report(owner="finance").read_text()

    finance = site.signed_in("finance")
    fields = form(finance, incident_page(store), "accept")
    theirs = [each.id for each in incident.findings if "finance" in each.owners]
    assert fields["finding"] == theirs and 1 < len(theirs) < len(incident.findings)
    assert finance.post("accept", data=fields | {"reason": "a test load"}).status_code == 200
    left = {each.id for each in store.check(now=LATER).findings}
    assert left == {each.id for each in incident.findings} - set(theirs)


def test_a_day_is_accepted_with_a_reason_by_the_person_that_the_proxy_names(site, store):
    store.sql(EMPTY_DAY)
    store.check()
    person = site.client(headers={"X-Email": "CFO@example.com"})
    fields = form(person, incident_page(store), "accept")
    assert person.post("accept", data=fields | {"reason": " "}).status_code == 400
    assert person.post("accept", data=fields | {"reason": "closed", "seen": "earlier"}).status_code == 409
    assert person.post("accept", data=fields | {"reason": "the shop was closed"}).status_code == 200
    last = events(store, "revenue")[-1]
    assert (last["what"], last["by"], "the shop was closed" in last["text"]) == (
        "accepted",
        "CFO@example.com",
        True,
    )
    assert store.check(now=LATER).metrics["revenue"].status == "pass"
    assert site.client(headers={"X-Email": "visitor@example.com"}).get("").status_code == 403


def test_a_restatement_can_be_accepted(site, store, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    store.sql("update raw.orders set amount = amount * 1.3 where month(ordered_at) = 1")
    assert [each.kind for each in store.check("revenue").findings] == ["restatement"]
    finance = site.signed_in("finance")
    finance.post("accept", data=form(finance, incident_page(store), "accept") | {"reason": "a correction"})
    assert store.check("revenue", now=LATER).status == "pass"


def test_an_incidents_findings_are_accepted_together_or_not_at_all(site, store, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    store.edit("metrics/metrics.yml", "owner: marketing", "owner: finance")
    store.check()
    store.sql("delete from raw.orders where ordered_at::date between '2026-01-10' and '2026-01-20'")
    [incident] = store.check(["revenue", "web_orders"]).incidents
    assert len(incident.findings) == 2
    finance = site.signed_in("finance")
    fields = form(finance, incident_page(store), "accept") | {"reason": "test orders"}
    assert finance.post("accept", data=fields | {"seen": [fields["seen"][0], "earlier"]}).status_code == 409
    assert "accepted" not in [each["what"] for each in events(store, "revenue")]
    assert finance.post("accept", data=fields).status_code == 200
    assert store.check(["revenue", "web_orders"], now=LATER).status == "pass"


def test_one_owner_of_a_shared_finding_mutes_only_their_own_alerts_and_cannot_accept_it(site, store, inbox):
    store.sql(RENAME)
    shared = store.findings()["value_set", "raw.orders.order_status"]
    finance = site.signed_in("finance")
    fields = form(finance, incident_page(store), "mute")
    assert (
        finance.post("accept", data=fields | {"finding": shared.id, "reason": "x", "seen": "x"}).status_code
        == 403
    )
    page = finance.post("mute", data=fields | {"days": 3, "reason": "known"})
    assert re.search("Muted</dt><dd>finance muted .*: known", page.text)
    inbox.take()
    store.sql("update raw.orders set order_status = 'held' where order_status = 'pending'")
    store.check(now=LATER)
    assert "growth" in (heard := inbox.take()) and "finance" not in heard
    assert events(store, "revenue")[-1]["by"] == "finance"


@pytest.mark.parametrize("selector", ["metric:revenue", "raw.orders"])
def test_a_subscription_holds_until_it_is_ended(site, store, inbox, selector):
    supply = site.signed_in("supply")
    fields = form(supply, "subscriptions", "subscribe")
    assert supply.post("subscribe", data=fields | {"selector": "metric:nothing"}).status_code == 400
    assert "Added by supply" in supply.post("subscribe", data=fields | {"selector": selector}).text
    store.sql(RENAME)
    store.check()
    [incident] = inbox.take()["supply"]["incidents"]
    assert "Revenue" in site.client().get(incident["url"]).text
    supply.post("subscribe", data=fields | {"selector": selector, "action": "unsubscribed"})
    store.sql("update raw.orders set order_status = 'held' where order_status = 'pending'")
    store.check(now=LATER)
    assert "supply" not in inbox.take()


def test_a_removed_metric_is_approved_by_its_owner(site, store):
    store.write(
        "metrics/metrics.yml",
        re.sub(r"(?s)  - name: web_orders.*?\n\n", "", store.read("metrics/metrics.yml")),
    )
    store.check()
    marketing = site.signed_in("marketing")
    assert marketing.post("approve", data=form(marketing, incident_page(store), "approve")).status_code == 200
    assert store.check(now=LATER).status == "pass"


def test_why_looks_into_a_day(site):
    finance = site.signed_in("finance")
    fields = form(finance, "metrics/revenue", "why")
    assert "It was 3,857 on 2026-03-30" in finance.post("why", data=fields | {"period": "2026-03-30"}).text
    assert "is no day or month" in finance.post("why", data=fields | {"period": "soon"}).text


def test_a_read_only_token_gets_what_status_gives_and_nothing_else(site, store):
    token = store.run("serve --token dashboard").output.strip()
    program = site.client(headers={"Authorization": f"Bearer {token}"})
    assert program.get("api/metrics/revenue").json() == store.json("status revenue")
    assert program.get("api/metrics/revenue?max_age=1h").json()["status"] == "error"
    assert [program.get(f"api/metrics/{each}").status_code for each in ("*", "revenue?max_age=x")] == [
        404,
        400,
    ]
    assert {"/api/metrics/{name}", "/approve"} <= program.get("api/openapi.json").json()["paths"].keys()
    assert program.get("").status_code == program.post("approve").status_code == 401


def test_the_command_listens_on_loopback_and_prints_a_link_that_acts_for_all(store):
    store.check()
    with running_server(store.root, "--trusted-header", "X-Email") as link:
        assert link.startswith("http://127.0.0.1:")
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=30) as client:
            assert "All 5 metrics are healthy" in client.get(link).text
            assert client.get(link, headers={"Host": "another.example"}).status_code == 400
    assert "SEMANTIC_SECRET is not set" in store.run("serve --link finance").output
