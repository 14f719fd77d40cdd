import pytest


@pytest.fixture
def breached(store):
    store.sql("update raw.inventory set on_hand = 0")
    return store


def test_a_message_is_retried_under_its_id_and_changes_no_status(breached, inbox):
    inbox.status = 503
    report = breached.check()
    assert (report.exit_code(), report.notifications[0].status) == (1, "waiting")
    assert "HTTP 503" in breached.run("status").output

    inbox.status = 200
    assert [sent.status for sent in breached.project().notify()] == ["sent"]
    assert breached.project().notify() == []
    assert len({body["id"] for _, body in inbox.attempts}) == 1


def test_a_resolution_never_overtakes_its_alert(breached, inbox):
    breached.check(notify=False)
    breached.sql("update raw.inventory set on_hand = 30")
    breached.check()
    assert [(len(sent["opened"]), len(sent["resolved"])) for sent in inbox.messages] == [(1, 0), (0, 1)]


def test_a_final_refusal_is_shown_and_not_retried(breached, inbox):
    inbox.status = 410
    breached.check()
    breached.check()
    assert len(inbox.attempts) == 1
    assert "refused: it answered HTTP 410" in breached.run("status").output
    inbox.status = 200
    breached.run("notify --retry")
    assert list(inbox.take()) == ["supply"]


def test_a_redirect_is_no_delivery(breached, inbox):
    inbox.status = 302
    assert breached.check().notifications[0].status == "waiting"


def test_an_unset_address_keeps_the_message(breached, inbox, monkeypatch):
    monkeypatch.delenv("HOOK_URL")
    assert "HOOK_URL is not set" in breached.check().notifications[0].error
    monkeypatch.setenv("HOOK_URL", inbox.url)
    breached.check()
    assert list(inbox.take()) == ["supply"]


def test_the_address_is_a_secret(breached, inbox, state):
    inbox.status = 500
    printed = breached.run("check").output
    stored = state.stored_bytes()
    assert "secret-path" not in printed and b"secret-path" not in stored
