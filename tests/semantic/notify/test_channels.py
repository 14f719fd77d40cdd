import base64
import json
import re

import pytest
from standardwebhooks import Webhook

from semantic.notify.delivery import send_test
from semantic.project.owners import Owner
from semantic_contracts.findings import Kind
from tests.semantic.notify import services
from tests.semantic.notify.messages import HOSTILE, again, finding, tell
from tests.semantic.notify.services import ROUTING_KEY

chats = pytest.mark.parametrize("channel", ["slack", "teams"])


@pytest.fixture
def chat(serve, channel):
    return serve(getattr(services, channel))


@pytest.fixture
def pager(serve):
    service = serve(services.pagerduty)
    service.channels = {"pagerduty": {"routing_key": ROUTING_KEY, "url": service.url}}
    return service


def shown(service):
    return json.dumps(service.accepted[-1], ensure_ascii=False)


@chats
def test_the_cause_comes_before_the_metric_that_it_broke(store, chat, channel):
    store.write("semantic.yml", store.read("semantic.yml").replace("webhook:", f"{channel}:"))
    store.sql("update raw.orders set order_status = 'approved' where order_status = 'confirmed'")
    store.run("check --now 2026-03-31T12:00:00Z", HOOK_URL=chat.url)
    text = next(text for text in map(json.dumps, chat.accepted) if "For growth" in text)
    assert text.index("Value set") < text.rindex("'approved'") < text.index("Value range")


@chats
def test_a_lineage_change_gives_old_new_every_path_and_the_command(outbox, chat, channel):
    paths = {metric: ["raw.orders.amount", "fct.amount", metric] for metric in ("revenue", "margin")}
    command = "semantic approve revenue margin --by NAME"
    change = finding(kind=Kind.LINEAGE_CHANGE, expected="DECIMAL", seen="DOUBLE", paths=paths, hint=command)
    tell(outbox, {channel: chat.url}, [change])
    assert re.search(f"Was.*DECIMAL.*Now.*DOUBLE.*amount → revenue.*amount → margin.*{command}", shown(chat))


@chats
@pytest.mark.parametrize("text", ["short", "&" * 10_000, "😀" * 10_000], ids=["short", "entities", "emoji"])
def test_any_amount_of_news_fits_and_says_what_is_left_out(outbox, chat, channel, text):
    opened = [finding(n, message=text, seen=text, hint=text) for n in range(300)]
    (message,) = tell(outbox, {channel: chat.url}, opened, [finding(n) for n in range(300, 307)])
    assert message.status == "sent"
    told = shown(chat).count("Value set")
    assert told and f"Left out for length: {300 - told} more incidents and 2 more resolutions" in shown(chat)


@chats
def test_values_stay_text(outbox, chat, channel):
    tell(outbox, {channel: chat.url}, [finding(message=HOSTILE, seen=HOSTILE, metrics=(HOSTILE,))])
    live = {"slack": r'[<>]|"type": "mrkdwn"', "teams": r'<at>|<img|\{\{|"TextBlock"'}[channel]
    assert not re.search(rf"{live}|@here|://|www\.|\u202e", shown(chat))


@chats
def test_digests_and_resolutions_are_named(outbox, chat, channel):
    tell(outbox, {channel: chat.url}, [], [finding()])
    assert "The problem with raw.orders.column_0 is mended" in shown(chat)
    tell(outbox, {channel: chat.url}, digest="weekly")
    assert "Weekly digest: 1 opened, 0 resolved" in shown(chat)


@pytest.mark.parametrize(("text", "said"), [("no_service", " (no_service)"), ("no /secret-path", "")])
def test_only_slacks_own_error_codes_are_repeated(outbox, serve, text, said):
    slack = serve(services.slack)
    slack.script = [(404, text, {})]
    (message,) = tell(outbox, {"slack": slack.url})
    assert (message.status, message.error) == ("refused", f"it answered HTTP 404{said}")


@pytest.mark.parametrize("project", ["shop", "ø" * 300], ids=["short", "long"])
def test_a_resolve_closes_the_incident_of_its_own_source(outbox, pager, project):
    for target in ("prod", "dev"):
        tell(outbox, pager.channels, [finding(0), finding(1, message="😀" * 9999)], source=project + target)
    assert len(pager.incidents) == 4
    tell(outbox, pager.channels, [], [finding(0)], source=project + "dev")
    assert len(pager.incidents) == 3 and pager.accepted[2]["dedup_key"] not in pager.incidents


def test_pagerduty_resumes_where_it_was_stopped(outbox, pager):
    pager.script = [None, None, *[(429, "", {})] * 3]
    assert tell(outbox, pager.channels, [finding(n) for n in range(5)])[0].status == "waiting"
    assert again(outbox, pager.channels)[0].status == "sent"
    assert len(pager.accepted) == len(pager.incidents) == 5


def test_a_test_tries_every_channel_and_leaves_no_incident(serve, pager):
    slack, teams = serve(services.slack), serve(services.teams)
    teams.script = [(404, "", {})]
    owner = Owner.model_validate({"slack": slack.url, "teams": teams.url, **pager.channels})
    results = [(message.channel, message.status) for message in send_test("growth", owner, None, "shop")]
    assert results == [("slack", "sent"), ("teams", "refused"), ("pagerduty", "sent")]
    assert [event["event_action"] for event in pager.accepted] == ["trigger", "resolve"]
    assert not pager.incidents


def test_a_test_incident_that_stays_open_is_reported(pager):
    pager.script = [None, (400, "", {})]
    (message,) = send_test("growth", Owner.model_validate(pager.channels), None, "shop")
    assert "resolve the test incident yourself" in message.error


def test_a_webhook_verifies_under_either_secret_of_a_rotation(outbox, serve):
    hook = serve(services.webhook)
    secrets = ["whsec_" + base64.b64encode(bytes(range(size))).decode() for size in (24, 32)]
    tell(outbox, {"webhook": {"url": hook.url, "secret": secrets}}, [finding(message="blåbær")])
    ((headers, content),) = hook.requests
    for secret in secrets:
        assert Webhook(secret).verify(content, headers)["opened"][0]["message"] == "blåbær"


@pytest.mark.parametrize("secret", ["${NO_SUCH_SECRET}", "hunter2!"])
def test_a_webhook_without_its_secret_waits_rather_than_go_unsigned(outbox, serve, secret):
    hook, slack = serve(services.webhook), serve(services.slack)
    results = tell(outbox, {"slack": slack.url, "webhook": {"url": hook.url, "secret": secret}})
    assert [message.status for message in results] == ["sent", "waiting"]
    assert not hook.requests and "hunter2" not in results[1].error


def test_a_webhook_gets_every_finding_in_bodies_of_a_bounded_size_and_none_twice(outbox, serve):
    hook = serve(services.webhook)
    hook.script = [None, (500, "", {}), (500, "", {}), (500, "", {})]
    assert tell(outbox, {"webhook": hook.url}, [finding(n) for n in range(2000)])[0].status == "waiting"
    assert again(outbox, {"webhook": hook.url})[0].status == "sent"
    assert max(len(content) for _, content in hook.requests) < 210_000
    assert [each["part"] for each in hook.accepted] == list(range(1, hook.accepted[0]["parts"] + 1))
    assert len({each["id"] for each in hook.accepted}) == len(hook.accepted)
    for key in ("opened", "incidents"):
        ids = [entry["id"] for each in hook.accepted for entry in each[key]]
        assert len(ids) == len(set(ids)) == 2000
