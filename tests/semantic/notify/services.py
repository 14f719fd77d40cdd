"""Stand-ins on loopback that enforce what each service documents, and a real SMTP server."""

import base64
import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

ROUTING_KEY = "secret-routing-key".ljust(32, "0")
PASSWORD = "secret-password"


def slack(service, content):
    payload = json.loads(content)
    if not 0 < len(payload.get("text", "")) <= 4000:
        return 400, "no_text"
    limits = {"header": 150, "section": 3000, "context": 3000}
    for block in payload["blocks"]:
        if block["type"] == "rich_text":
            parts = [part for section in block["elements"] for part in section["elements"]]
            if not all(
                part["text"] and (part["type"] == "text" or len(part["url"]) <= 3000) for part in parts
            ):
                return 400, "invalid_blocks"
            continue
        for text in [block["text"]] if "text" in block else block.get("elements", []):
            if not 0 < len(text["text"]) <= limits[block["type"]]:
                return 400, "invalid_blocks"
    return (200, "ok") if len(payload["blocks"]) <= 50 else (400, "invalid_blocks")


def teams(service, content):
    if len(content) > 28_000:
        return 413, ""
    payload = json.loads(content)
    (attachment,) = payload["attachments"]
    kinds = payload["type"], attachment["contentType"], attachment["content"]["type"]
    return 202 if kinds == ("message", "application/vnd.microsoft.card.adaptive", "AdaptiveCard") else 400, ""


def pagerduty(service, content):
    event = json.loads(content)
    if len(content) > 512_000 or event["routing_key"] != ROUTING_KEY or len(event["dedup_key"]) > 255:
        return 400, ""
    if event["event_action"] == "resolve":
        service.incidents.pop(event["dedup_key"], None)
        return 202, ""
    payload = event["payload"]
    is_known = payload["severity"] in ("critical", "error", "warning", "info")
    if not (is_known and payload["source"] and 0 < len(payload["summary"]) <= 1024):
        return 400, ""
    service.incidents[event["dedup_key"]] = payload
    return 202, ""


def webhook(service, content):
    return 204, ""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, content = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        service.requests.append((dict(self.headers), content))
        service.on_request()
        status, text, headers = (service.script and service.script.pop(0)) or (
            *service.rules(service, content),
            {},
        )
        if status < 300:
            service.accepted.append(json.loads(content) if content.startswith(b"{") else content)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    """`script` holds the next replies as (status, text, headers), or None to follow the rules."""

    def __init__(self, rules, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}/secret-path"
        self.rules, self.on_request = rules, lambda: None
        self.script, self.requests, self.accepted, self.incidents = [], [], [], {}


def server_context(authority, name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


@contextmanager
def trickling(opening):
    """A server that never finishes its first line. Gives its port, and an event set on hanging up."""
    hung_up = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(opening)
            while not hung_up.wait(0.05):
                connection.sendall(b"x")
        hung_up.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], hung_up
        hung_up.set()


class Mailbox:
    def __init__(self):
        self.mails, self.recipients, self.replies = [], [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def auth_XOAUTH2(self, server, arguments):
        proof = base64.b64decode(arguments[1]).decode()
        return AuthResult(success=proof == f"user=alerts\x01auth=Bearer {PASSWORD}\x01\x01", handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients.append(envelope.rcpt_tos)
        return "250 OK"


@contextmanager
def mail_server(security, context=None):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "tls": {"ssl_context": context, "auth_require_tls": False},
        "none": {},
    }[security]

    def authenticate(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    mailbox = Mailbox()
    mailbox.port = port
    controller = Controller(
        mailbox, "127.0.0.1", port, server_hostname="mail.test", authenticator=authenticate, **options
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


def slack_lines(payload):
    """As a reader sees them."""
    lines = []
    for block in payload["blocks"]:
        if block["type"] == "rich_text":
            lines.append("".join(part["text"] for part in block["elements"][0]["elements"]))
        elif "text" in block:
            lines += block["text"]["text"].split("\n")
    return lines


def slack_links(payload):
    sections = (block["elements"][0] for block in payload["blocks"] if block["type"] == "rich_text")
    return {part["text"]: part["url"] for each in sections for part in each["elements"] if "url" in part}
