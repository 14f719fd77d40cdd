"""Findings and messages to send."""

from semantic.notify.delivery import deliver
from semantic.project.owners import Owner
from semantic_contracts.findings import Finding, Kind, Status

HOSTILE = (
    "<!channel> <@U1> @here <at>Al</at> [x](https://a.example) www.a.example <img src=x> "
    "{{DATE(2026-01-01T00:00:00Z)}} =?utf-8?q?=0D=0ABcc:_x?=\r\nBcc: b@a.example\u202e\ud800"
)


def finding(number=0, **fields):
    usual = {
        "id": f"id{number}",
        "kind": Kind.VALUE_SET,
        "level": Status.WARN,
        "subject": f"raw.orders.column_{number}",
        "message": f"column_{number} holds 'approved'",
        "metrics": (f"metric_{number}",),
    }
    return Finding(**usual | fields).to_json()


def queue(outbox, channels, opened=(), resolved=(), source="shop:prod", **more):
    outbox.add("growth", channels, {"source": source, "opened": opened, "resolved": resolved, **more})


def tell(outbox, channels, opened=None, resolved=(), smtp=None, seconds=60, **more):
    owner = Owner.model_validate(channels)
    queue(outbox, owner.channels, [finding()] if opened is None else opened, resolved, **more)
    return deliver(outbox, {"growth": owner}, smtp, seconds)


def again(outbox, channels, smtp=None):
    return deliver(outbox, {"growth": Owner.model_validate(channels)}, smtp, 60)
