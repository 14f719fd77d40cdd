"""Who hears of a finding, and when."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from semantic.engine.selection import is_wanted
from semantic.project.manifest import Manifest
from semantic.project.settings import Subscription
from semantic.state.store import Store
from semantic_contracts.findings import Finding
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

    if not (by_listener or due):  # As in most runs, which then need not load the wording.
        return
    from semantic.engine.bodies import Bodies
    from semantic.engine.owner_view import Summariser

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
