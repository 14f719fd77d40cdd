"""The body of a message as it is queued. Each channel renders it in its own way when it is sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from semantic.engine.owner_view import OwnerView, Summariser
from semantic.project.settings import Subscription
from semantic.results.incidents import Incident, causes_first, incidents
from semantic.results.summaries import ending_of
from semantic_contracts.findings import Finding, Kind
from semantic_contracts.json_codec import to_json
from semantic_contracts.model.state import Transition


@dataclass(frozen=True)
class Bodies:
    summariser: Summariser
    subscriptions: Sequence[Subscription]

    def body(self, owner: str, news: Sequence[Transition]) -> dict[str, Any]:
        manifest = self.summariser.manifest
        opened = causes_first([each.finding for each in news if not each.step.is_end])
        ended = sorted((each.finding for each in news if each.step.is_end), key=lambda finding: finding.order)
        return {
            "source": manifest.scope_name,
            "opened": [finding.to_json() for finding in opened],
            "resolved": [finding.to_json() for finding in ended],
            "incidents": list(self._incidents(owner, opened)),
            "endings": {each.id: ending_of(each, self.summariser.labels) for each in causes_first(ended)},
            "report_url": manifest.settings.report_url,
        }

    def _incidents(self, owner: str, opened: Sequence[Finding]) -> Iterator[dict[str, Any]]:
        """Grouped with all that is open, so that an incident has one id for everyone."""
        manifest, ids = self.summariser.manifest, {finding.id for finding in opened}
        view = OwnerView(manifest, (owner,), self.subscriptions)
        others = [each for each in opened if each.id not in self.summariser.state.open_findings]
        for whole in (*self._open, *incidents(others)):
            told = [each for each in (*whole.findings, *whole.blocked) if each.id in ids]
            if not told:
                continue
            seen = view.of(whole) or Incident(whole.subject, told)
            menders = view.menders(whole.findings[0])
            # With no page to go to, the owner needs the details to act, or to pass on.
            is_alone = whole.findings[0].is_edit or manifest.recipients.keys().isdisjoint(menders)
            is_technical = owner in menders or (is_alone and not manifest.settings.report_url)
            yield seen.to_json() | {
                "findings": [each.id for each in told],
                "summary": to_json(self.summariser.summary(whole, seen, owner)),
                "is_technical": is_technical or whole.findings[0].kind == Kind.CONTRACT_CHANGE,
            }

    @cached_property
    def _open(self) -> list[Incident]:
        findings = (known.finding for known in self.summariser.state.open_findings.values())
        return incidents(sorted(findings, key=lambda finding: finding.order))
