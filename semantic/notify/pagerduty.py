"""PagerDuty's Events API v2: an alert for each finding, which ends when the finding does."""

from collections.abc import Mapping
from typing import Any

from semantic.notify.errors import DeliveryError
from semantic.notify.links import link_in
from semantic.notify.message import AMPLE, entry, incidents_in, inert
from semantic.notify.posting import encoded, post
from semantic.project.owners import PagerDuty
from semantic.project.settings import expand
from semantic.results.details import finding_details
from semantic.state.outbox import QueuedMessage
from semantic_contracts.findings import Finding, Status, digest
from semantic_contracts.wording import listed

_KEY_LENGTH = 255
_SUMMARY_BYTES = 1024
_MOST_DETAILS = 100
_SEVERITIES = {Status.FAIL: "critical", Status.ERROR: "error", Status.WARN: "warning"}


def send(message: QueuedMessage, service: PagerDuty, deadline: float) -> None:
    routing_key = expand(service.routing_key).strip()
    unsent = {"opened": list(message.body["opened"]), "resolved": list(message.body["resolved"])}
    incidents = {id: each for each in incidents_in(message.body) for id in each["findings"]}
    for news, findings in unsent.items():
        while findings:
            finding = Finding.from_json(findings[0])
            event: dict[str, Any] = {"event_action": "resolve"}
            if news == "opened":
                event = _trigger(finding, incidents[finding.id], message.body)
            keys = {"routing_key": routing_key, "dedup_key": _dedup_key(finding, message.body)}
            try:
                post(service.url, encoded(event | keys), deadline)
            except DeliveryError as error:
                # Starting over each time, a long message would never get past the rate limit.
                error.unsent = {**message.body, **unsent}
                raise
            del findings[0]


def _dedup_key(finding: Finding, body: Mapping[str, Any]) -> str:
    """With the owner, because a finding can be over for one owner of a service and not for another."""
    key = f"{body.get('source', '')}/{body['owner']}/{finding.id}"
    if len(key.encode()) <= _KEY_LENGTH:
        return key
    return f"{key.encode()[: _KEY_LENGTH - 20].decode(errors='ignore')}/{digest(key)}"


def _trigger(finding: Finding, incident: Mapping[str, Any], body: Mapping[str, Any]) -> dict[str, Any]:
    told = entry(finding, finding_details(finding, ()), AMPLE)
    details = {
        "Finding": finding.id,
        "Metrics": inert(listed(finding.metrics, AMPLE.names), AMPLE.characters),
    }
    for label, text in told.details[:_MOST_DETAILS]:
        details[label] = f"{details[label]}\n{text}" if label in details else text
    url = link_in(body, f"incidents/{incident['id']}")
    source = body.get("source") or "metric-contracts"
    affected = f" (affects {listed(finding.metrics, 3)})" if set(finding.metrics) - {finding.subject} else ""
    summary = inert(f"[{source}] {finding.message}{affected}", 900)
    return {
        "event_action": "trigger",
        "client": "metric-contracts",
        "links": [{"href": url, "text": "Open this incident"}] if url else [],
        "payload": {
            "summary": summary.encode()[:_SUMMARY_BYTES].decode(errors="ignore"),
            "source": inert(source, 200),
            "severity": "info" if body.get("test") else _SEVERITIES[finding.level],
            "component": inert(finding.subject, 200),
            "group": inert(incident["subject"], 200),
            "class": finding.kind.value,
            "custom_details": details,
        },
    }
