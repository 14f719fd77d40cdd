import json

import pytest
import trustme

from semantic.project.owners import Owner, Smtp, find_recipients
from tests.semantic.notify.messages import HOSTILE, again, finding, tell
from tests.semantic.notify.services import PASSWORD, mail_server, server_context

GROWTH = {"email": "growth@example.com"}
TWO = {"email": ["a@example.com", "b@example.com"]}
LOGIN = {"username": "alerts", "password": PASSWORD}
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


def smtp(mailbox, **settings):
    return Smtp.model_validate(
        {"host": "127.0.0.1", "port": mailbox.port, "from": "m@example.com", **settings}
    )


@pytest.fixture
def plain():
    with mail_server("none") as mailbox:
        mailbox.smtp = smtp(mailbox, security="none")
        yield mailbox


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_goes_encrypted_as_text_and_html(outbox, authority, security):
    with mail_server(security, server_context(authority)) as mailbox:
        (message,) = tell(outbox, GROWTH, smtp=smtp(mailbox, security=security, **LOGIN))
    (mail,) = mailbox.mails
    assert (
        mail["Subject"] == "[shop:prod] The data behind metric_0 has a problem"
        and message.id in mail["Message-ID"]
    )
    assert all("column_0 holds" in mail.get_body(kind).get_content() for kind in (["plain"], ["html"]))


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("fault", ["issuer", "name"])
def test_certificates_are_verified(outbox, authority, security, fault):
    context = server_context(trustme.CA()) if fault == "issuer" else server_context(authority, "other.test")
    with mail_server(security, context) as mailbox:
        (message,) = tell(outbox, GROWTH, smtp=smtp(mailbox, security=security, **LOGIN))
    assert message.status == "waiting" and "certificate is not trusted" in message.error


def test_a_token_takes_the_place_of_a_password(outbox, authority, serve):
    issuer = serve(lambda *_: (200, json.dumps({"access_token": PASSWORD})))
    oauth = {"token_url": issuer.url, "client_id": "app", "client_secret": "a&b"}
    with mail_server("starttls", server_context(authority)) as mailbox:
        (message,) = tell(outbox, GROWTH, smtp=smtp(mailbox, username="alerts", oauth=oauth))
    assert (message.status, len(mailbox.mails)) == ("sent", 1)
    assert b"grant_type=client_credentials&client_id=app&client_secret=a%26b" in issuer.accepted[0]


def test_it_never_falls_back_to_plain_text(outbox, plain):
    assert "STARTTLS" in tell(outbox, GROWTH, smtp=smtp(plain))[0].error
    assert not plain.mails


def test_a_wrong_password_is_final(outbox, authority):
    with mail_server("starttls", server_context(authority)) as mailbox:
        (message,) = tell(outbox, GROWTH, smtp=smtp(mailbox, username="alerts", password="wrong"))
    assert (message.status, message.error) == ("refused", "it answered SMTP 535 to the login")


def test_a_deferred_recipient_is_waited_for_and_nobody_gets_two(outbox, plain):
    plain.replies["b@example.com"] = "451 greylisted"
    assert tell(outbox, TWO, smtp=plain.smtp)[0].status == "waiting"
    plain.replies.clear()
    again(outbox, TWO, plain.smtp)
    assert plain.recipients == [TWO["email"]]


def test_an_unknown_recipient_does_not_silence_the_others(outbox, plain):
    plain.replies["b@example.com"] = "550 no such user"
    assert tell(outbox, TWO, smtp=plain.smtp)[0].status == "refused"
    assert plain.recipients == [["a@example.com"]]


@pytest.mark.parametrize("name", ["=?utf-8?q?=0D=0ABcc:_x?=", "a\r\nBcc: x"])
def test_values_add_no_header_and_no_markup(outbox, plain, name):
    hostile = finding(message=HOSTILE, seen=HOSTILE, hint=f"`{HOSTILE}`", metrics=(name,))
    tell(outbox, GROWTH, [hostile], smtp=plain.smtp)
    (mail,) = plain.mails
    html = mail.get_body(["html"]).get_content()
    assert "Bcc" not in mail and "\n" not in mail["Subject"]
    assert "<img" not in html and "://" not in html


def test_a_long_mail_stays_below_the_size_that_gmail_cuts(outbox, plain):
    tell(outbox, GROWTH, [finding(n, message="<" * 5000) for n in range(500)], smtp=plain.smtp)
    html = plain.mails[0].get_body(["html"]).get_content()
    assert len(html.encode()) < 102_000 and "Left out for length" in html


def test_mail_waits_for_a_server_to_be_set(outbox):
    (message,) = tell(outbox, GROWTH)
    assert (message.status, message.error) == ("waiting", "`smtp:` is not set in semantic.yml")


def test_addresses_and_dbt_groups_are_reached_once_there_is_a_server():
    declared = {"growth": Owner(slack="${URL}"), "finance": Owner()}
    named = {"al@example.com": None, "finance": "f@example.com", "growth": "g@example.com", "data": None}
    assert list(find_recipients(declared, None, named)) == ["growth"]
    found = find_recipients(declared, Smtp(host="127.0.0.1"), named)
    assert {name: owner.email for name, owner in found.items()} == {
        "growth": (),
        "finance": ("f@example.com",),
        "al@example.com": ("al@example.com",),
    }


@pytest.mark.parametrize(
    ("settings", "problem"),
    [("username: a, password: hunter2, security: none", "unencrypted"), ("password: hunter2", "needs both")],
)
def test_an_unsafe_or_partial_login_is_invalid(store, settings, problem):
    store.append("semantic.yml", f"smtp: {{host: 127.0.0.1, {settings}}}\n")
    (found,) = store.problems()
    assert problem in found and "hunter2" not in found
