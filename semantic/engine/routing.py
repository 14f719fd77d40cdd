"""Who hears of a finding, and when."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from semantic.engine.owner_view import OwnerView, Summariser, is_wanted
from semantic.project.manifest import Manifest
from semantic.project.settings import Subscription
from semantic.results.incidents import Incident, causes_first, incidents
from semantic.results.summaries import ending_of
from semantic.state.store import Store
from semantic_contracts.findings import Finding, Kind
from semantic_contracts.json_codec import to_json
from semantic_contracts.model.state import RunState, Step, Transition
from semantic_metrics.spec.grains import Grain, shift, truncate

_DIGEST_GRAINS = {"daily": Grain.DAY, "weekly": Grain.WEEK}


@dataclass(frozen=True)
class Routing:
    """A listener is an owner's name, followed for a digest by a line break and its cadence."""

    manifest: Manifest
    subscriptions: Sequence[Subscription]

    @classmethod
    def of(cls, manifest: Manifest, store: Store) -> Self:
        return cls(manifest, [*manifest.settings.subscriptions, *store.actions.subscriptions()])

    def listeners(self, finding: Finding) -> list[str]:
        if not self.manifest.sends_messages:
            return []
        wanting = [each for each in self.subscriptions if is_wanted(each, finding, self.manifest)]
        at_once = dict.fromkeys([*finding.owners, *(each.owner for each in wanting if not each.digest)])
        later = dict.fromkeys(f"{each.owner}\n{each.digest}" for each in wanting if each.owner not in at_once)
        return [name for name in (*at_once, *later) if name.partition("\n")[0] in self.manifest.recipients]

    def passes_to_resolve(self, finding: Finding) -> int:
        contracts = (self.manifest.contracts.get(metric) for metric in finding.metrics)
        own = [contract.resolve_after for contract in contracts if contract and contract.resolve_after]
        return max(own, default=self.manifest.settings.resolve_after)


def post(
    store: Store,
    manifest: Manifest,
    state: RunState,
    transitions: Iterable[Transition],
    now: datetime,
    *,
    pages: bool = True,
) -> None:
    """Queue one message for each owner who has news, or a digest that is due."""
    due, by_listener = store.digests.take_due(now), defaultdict(list)
    for transition in transitions:
        for listener in transition.listeners:
            by_listener[listener].append(transition)
    local = now.astimezone(manifest.zone).replace(tzinfo=None)
    for listener, news in by_listener.items():
        name, _, cadence = listener.partition("\n")
        if grain := _DIGEST_GRAINS.get(cadence):
            next_period = shift(truncate(local, grain), grain, 1).replace(tzinfo=manifest.zone)
            store.digests.add(name, cadence, news, next_period)

    bodies = Bodies(Summariser(manifest, state, store.ledger, now), Routing.of(manifest, store).subscriptions)
    for name, owner in manifest.recipients.items():
        news, (cadence, digest) = by_listener[name], due.get(name, ("", []))
        # Only a pager hears of a retirement, since its incident would otherwise never end.
        told = [each for each in news if each.step != Step.RETIRED]
        usual = tuple(channel for channel in owner.channels if channel not in owner.incident_channels)
        if usual and (digest or told):
            label = {"digest": cadence} if not told else {}
            store.outbox.add(name, usual, bodies.body(name, [*digest, *told]) | label)
        if news and pages and owner.incident_channels:
            store.outbox.add(name, owner.incident_channels, bodies.body(name, news))


@dataclass(frozen=True)
class Bodies:
    """What is queued. Each channel renders it in its own way when it is sent."""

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
            "endings": {each.id: ending_of(each, self.summariser.labels) for each in ended},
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
