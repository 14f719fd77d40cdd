"""E-mail through the project's SMTP server."""

import json
import smtplib
import socket
import ssl
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from email import policy
from email.message import EmailMessage
from email.utils import formataddr, formatdate
from urllib.parse import urlencode

from semantic.io.http import read_body, request
from semantic.io.network import NetworkError, connection_failure, cut_at, seconds_until
from semantic.notify.errors import BusyError, DeliveryError, RefusedError, undelivered
from semantic.notify.mail_content import content
from semantic.notify.message import BREAK
from semantic.project.owners import OAuth, Smtp, is_email_address
from semantic.project.settings import expand
from semantic.state.outbox import QueuedMessage
from semantic_contracts.wording import counted

_LONGEST_TOKEN = 100_000
_SEVEN_BIT = policy.SMTP.clone(cte_type="7bit")


def send(message: QueuedMessage, addresses: Sequence[str], smtp: Smtp | None, deadline: float) -> None:
    if smtp is None:
        raise DeliveryError("`smtp:` is not set in semantic.yml")
    host, username, password = (expand(text or "") for text in (smtp.host, smtp.username, smtp.password))
    recipients = list(dict.fromkeys(part.strip() for text in addresses for part in expand(text).split(",")))
    sender = expand(smtp.sender).strip() if smtp.sender else _default_sender(username)
    if not all(map(is_email_address, [sender, *recipients])):
        raise DeliveryError("its sender or a recipient is not an e-mail address")
    if not (username + password).isascii():
        raise DeliveryError("its username and password must be ASCII")
    mail = _mail(message, sender, recipients)
    token = _access_token(smtp.oauth, deadline) if smtp.oauth else ""
    try:
        with ExitStack() as cleanup, closing(_Client(host.strip(), smtp, deadline, cleanup)) as client:
            if smtp.security_in_use == "starttls":
                client.starttls(context=ssl.create_default_context())
            if token:
                client.ehlo_or_helo_if_needed()
                # A challenge holds the reason for a refusal, and wants an empty answer.
                proof = f"user={username}\x01auth=Bearer {token}\x01\x01"
                client.auth("XOAUTH2", lambda challenge=None: proof if challenge is None else "")
            elif username:
                client.login(username, password)
            _hand_over(client, sender, recipients, mail)
    except smtplib.SMTPNotSupportedError:
        raise DeliveryError("the server does not offer the STARTTLS or login that `smtp:` asks for") from None
    except smtplib.SMTPAuthenticationError as error:
        raise _failure(error.smtp_code, " to the login") from None
    except OSError as error:
        # A reply that the deadline cut short has no code.
        if isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 400:
            raise _failure(error.smtp_code) from None
        raise undelivered(connection_failure(error, deadline)) from None


def _access_token(oauth: OAuth, deadline: float) -> str:
    form = {key: expand(getattr(oauth, key)) for key in ("client_id", "client_secret", "scope")}
    content = urlencode({"grant_type": "client_credentials", **form}).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    try:
        with request(expand(oauth.token_url).strip(), content, headers, deadline) as reply:
            if not reply.is_success:
                is_final = reply.status_code < 500 and reply.status_code != 429
                raise (RefusedError if is_final else BusyError)(
                    f"its `token_url` answered HTTP {reply.status_code}"
                )
            return str(json.loads(read_body(reply, _LONGEST_TOKEN, deadline))["access_token"])
    except NetworkError as error:
        raise undelivered(error) from None
    except (ValueError, LookupError, TypeError):
        raise DeliveryError("its `token_url` gave no access token") from None


class _Client(smtplib.SMTP):
    def __init__(self, host: str, smtp: Smtp, deadline: float, cleanup: ExitStack) -> None:
        self._deadline, self._cleanup = deadline, cleanup
        self._starts_encrypted = smtp.security_in_use == "tls"
        # Left to itself, smtplib asks DNS for this machine's name, which can take longer than we have.
        super().__init__(host, smtp.port_in_use, local_hostname=socket.gethostname())

    def _get_socket(self, host: str, port: int, _timeout: object) -> socket.socket:
        connection = socket.create_connection((host, port), seconds_until(self._deadline))
        self._cleanup.enter_context(cut_at(self._deadline, self._cleanup.enter_context(connection)))
        if self._starts_encrypted:
            return ssl.create_default_context().wrap_socket(connection, server_hostname=host)
        return connection


def _hand_over(client: smtplib.SMTP, sender: str, recipients: Sequence[str], mail: bytes) -> None:
    """Unlike `sendmail`, it waits for a recipient who is only deferred, rather than dropping them."""
    client.ehlo_or_helo_if_needed()
    if (code := client.mail(sender)[0]) != 250:
        raise _failure(code, " to the sender")
    refusals = [code for recipient in recipients if (code := client.rcpt(recipient)[0]) not in (250, 251)]
    if refusals and (min(refusals) < 500 or len(refusals) == len(recipients)):
        raise _failure(min(refusals), " to a recipient")
    if (code := client.data(mail)[0]) != 250:
        raise _failure(code)
    # It is delivered, however the goodbye goes.
    with suppress(OSError):
        client.quit()
    if refusals:
        raise _failure(refusals[0], f" to {counted(len(refusals), 'recipient')}; the others have the message")


def _failure(code: int, occasion: str = "") -> DeliveryError:
    return (RefusedError if code >= 500 else BusyError)(f"it answered SMTP {code}{occasion}")


def _default_sender(username: str) -> str:
    return username if is_email_address(username) else f"metric-contracts@{socket.gethostname()}"


def _mail(message: QueuedMessage, sender: str, recipients: Sequence[str]) -> bytes:
    subject, text, html = content(message.body)
    mail = EmailMessage(_SEVEN_BIT)
    # The library decodes an encoded word in a header, line breaks and all.
    mail["Subject"] = subject.replace("=?", f"={BREAK}?")
    mail["From"] = formataddr(("Metric contracts", sender))
    mail["To"] = ", ".join(recipients)
    mail["Date"] = formatdate(usegmt=True)
    mail["Message-ID"] = f"<{message.id}@{sender.rpartition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(text)
    mail.add_alternative(html, subtype="html")
    return mail.as_bytes()
