import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import httpx
import pytest
import trustme

from semantic.notify.delivery import deliver
from semantic.project.owners import Owner, Smtp
from tests.semantic.notify import services
from tests.semantic.notify.messages import again, finding, queue, tell
from tests.support.workspace import NOW


@pytest.fixture
def hook(serve):
    service = serve(services.webhook)
    service.channels = {"webhook": service.url}
    return service


def test_a_hiccup_is_retried_within_the_run(outbox, hook):
    hook.script = [(503, "", {}), (429, "", {"Retry-After": "0.01"})]
    (message,) = tell(outbox, hook.channels)
    assert (message.status, message.attempts, len(hook.accepted)) == ("sent", 3, 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_the_whole_channel_across_runs(outbox, hook, monkeypatch, as_date):
    now = time.time()
    hook.script = [(429, "", {"Retry-After": formatdate(now + 600, usegmt=True) if as_date else "600"})]
    tell(outbox, hook.channels)
    held = tell(outbox, hook.channels, [], [finding()])
    assert len(hook.requests) == 1
    assert ["asked for a pause" in message.error for message in held] == [True, True]

    monkeypatch.setattr(time, "time", lambda: now + 900)
    again(outbox, hook.channels)
    assert [len(body["opened"]) for body in hook.accepted] == [1, 0]


@pytest.mark.parametrize("retry_after", ["soon", "-5", "nan", ""])
def test_an_unreadable_retry_after_holds_nothing(outbox, hook, retry_after):
    hook.script = [(503, "", {"Retry-After": retry_after})] * 3
    assert tell(outbox, hook.channels)[0].error == "it answered HTTP 503"
    assert again(outbox, hook.channels)[0].status == "sent"


@pytest.mark.parametrize(
    ("scheme", "opening"), [("http", b"HTTP/1.1 "), ("https", b"\x16\x03\x03\x30\x00"), ("smtp", b"220-")]
)
def test_a_trickling_server_is_cut_off(outbox, scheme, opening):
    with services.trickling(opening) as (port, hung_up):
        url = f"{scheme}://127.0.0.1:{port}"
        channels = {"email": "a@example.com"} if scheme == "smtp" else {"webhook": url}
        smtp = Smtp.model_validate({"host": "127.0.0.1", "port": port, "from": "m@example.com"})
        (message,) = tell(outbox, channels, smtp=smtp, seconds=1)
        assert (message.status, message.error) == ("waiting", "it did not answer in time")
        assert hung_up.wait(60)
    assert outbox.claim(60)


def test_a_receiver_that_takes_five_seconds_gets_its_message_once(outbox, serve):
    slow = serve(services.webhook)
    slow.on_request = lambda: time.sleep(5)
    queue(outbox, ["webhook"], [finding()])
    [message] = deliver(outbox, {"growth": Owner(webhook=slow.url)}, None)
    assert (message.status, len(slow.requests)) == ("sent", 1)


def test_no_channel_waits_for_another(outbox, serve, hook):
    slack, both_asked = serve(services.slack), threading.Barrier(2, timeout=30)
    slack.on_request = hook.on_request = both_asked.wait
    assert [m.status for m in tell(outbox, {"slack": slack.url, **hook.channels})] == ["sent", "sent"]


def test_https_is_verified(outbox, serve, authority):
    trusted, unknown = (
        serve(services.webhook, services.server_context(ca)) for ca in (authority, trustme.CA())
    )
    assert "certificate is not trusted" in tell(outbox, {"webhook": unknown.url})[0].error
    assert again(outbox, {"webhook": trusted.url})[0].status == "sent"


def test_a_host_program_logs_its_own_requests_and_none_of_ours(outbox, hook, caplog):
    caplog.set_level("DEBUG")
    hook.script = [(307, "", {"Location": hook.url})]
    assert tell(outbox, hook.channels)[0].error == "it answered HTTP 307"
    assert again(outbox, hook.channels)[0].status == "sent"
    assert len(hook.requests) == 2
    assert not any(secret in caplog.text for secret in ("secret-path", "127.0.0.1"))
    httpx.post(hook.url, json={})
    assert {"httpx", "httpcore.connection"} <= {record.name for record in caplog.records}


def test_a_proxy_is_used_unless_the_host_is_exempt(outbox, serve, hook, monkeypatch):
    proxy = serve(services.webhook)
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.server_port}")
    for exempt, expected in (("127.0.0.1", (1, 0)), ("other.test", (1, 1))):
        monkeypatch.setenv("no_proxy", exempt)
        tell(outbox, hook.channels)
        assert (len(hook.accepted), len(proxy.accepted)) == expected


def test_a_trickling_proxy_is_cut_off(outbox, hook, monkeypatch):
    with services.trickling(b"HTTP/1.1 ") as (port, hung_up):
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "other.test")
        (message,) = tell(outbox, {"webhook": hook.url.replace("http", "https")}, seconds=1)
        assert message.error == "it did not answer in time"
        assert hung_up.wait(60)


def test_a_refused_connection_is_retried_within_the_run(outbox):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (message,) = tell(outbox, {"webhook": f"http://127.0.0.1:{deaf.getsockname()[1]}/secret-path"})
    assert (message.attempts, message.error) == (3, "it could not be reached: Connection refused")


def test_concurrent_runs_send_each_message_once_and_in_order(store, outbox, inbox):
    for number in range(10):
        queue(outbox, ("webhook",), [finding(number)])
    projects = [store.project() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda project: project.notify(), projects))
    projects[0].notify()
    assert [body["opened"][0]["id"] for body in inbox.messages] == [f"id{number}" for number in range(10)]


def test_a_crashed_runs_claim_expires(outbox, hook, monkeypatch):
    queue(outbox, ("webhook",), [finding()])
    (claimed,) = outbox.claim(60)
    assert again(outbox, hook.channels) == []
    monkeypatch.setattr(time, "time", lambda: claimed.not_before + 1)
    again(outbox, hook.channels)
    assert [body["id"] for body in hook.accepted] == [claimed.id]


def test_a_run_that_outlived_its_claim_frees_no_other(outbox):
    queue(outbox, ("webhook",), [finding()])
    (late,) = outbox.claim(-1)
    assert outbox.claim(60)
    outbox.release(replace(late, error="it answered HTTP 503"))
    assert outbox.claim(60) == []


def test_a_quiet_check_imports_no_channel(store):
    code = (
        f"import sys, semantic; semantic.Project.load('.').check(now='{NOW}');"
        "print(*(name for name in sys.modules if name.startswith('semantic.notify.')))"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(imported) <= {"semantic.notify.delivery"}


def test_a_retried_alert_does_not_follow_its_own_resolution(outbox, hook):
    hook.script = [(400, "", {})] * 2
    tell(outbox, hook.channels, [finding(1)])
    tell(outbox, hook.channels, [finding(2), finding(3)])
    tell(outbox, hook.channels, [], [finding(1), finding(2)])
    outbox.requeue_refused()
    again(outbox, hook.channels)
    assert [[found["id"] for found in body["opened"]] for body in hook.accepted] == [[], ["id3"]]
    assert outbox.undelivered() == []
