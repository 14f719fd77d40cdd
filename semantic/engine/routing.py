"""Who hears of a finding, and when."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from semantic.engine.selection import metrics_matching, selector_words
from semantic.project.manifest import Manifest
from semantic.project.settings import Subscription
from semantic.results.incidents import causes_first
from semantic.state.store import Store
from semantic_contracts.findings import Finding
from semantic_contracts.model.state import Step, Transition
from semantic_metrics.spec.grains import Grain, shift, truncate

_DIGEST_GRAINS = {"daily": Grain.DAY, "weekly": Grain.WEEK}


@dataclass(frozen=True)
class Routing:
    """A listener is an owner's name, followed for a digest by a line break and its cadence."""

    manifest: Manifest

    def listeners(self, finding: Finding) -> list[str]:
        if not self.manifest.sends_messages:
            return []
        wanting = [each for each in self.manifest.settings.subscriptions if self._wants(each, finding)]
        at_once = dict.fromkeys([*finding.owners, *(each.owner for each in wanting if not each.digest)])
        later = dict.fromkeys(f"{each.owner}\n{each.digest}" for each in wanting if each.owner not in at_once)
        return [name for name in (*at_once, *later) if name.partition("\n")[0] in self.manifest.recipients]

    def passes_to_resolve(self, finding: Finding) -> int:
        contracts = (self.manifest.contracts.get(metric) for metric in finding.metrics)
        own = [contract.resolve_after for contract in contracts if contract and contract.resolve_after]
        return max(own, default=self.manifest.settings.resolve_after)

    def _wants(self, subscription: Subscription, finding: Finding) -> bool:
        if subscription.kinds and finding.kind not in subscription.kinds:
            return False
        words = selector_words(subscription.select)
        return not words or any(self._selects(word, finding) for word in words)

    def _selects(self, word: str, finding: Finding) -> bool:
        """A table selects what is wrong in it and what it broke, not all that befalls its metrics."""
        if metrics := metrics_matching(word, self.manifest, None):
            return not metrics.isdisjoint(finding.metrics)
        table = self.manifest.tables.name_of(word.rpartition(":")[2])
        subjects = (finding.subject, *finding.causes[:1])
        return any(fnmatchcase(subject, table) or fnmatchcase(subject, f"{table}.*") for subject in subjects)


def post(
    store: Store, manifest: Manifest, transitions: Iterable[Transition], now: datetime, *, pages: bool = True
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

    for name, owner in manifest.recipients.items():
        news, (cadence, digest) = by_listener[name], due.get(name, ("", []))
        # Only a pager hears of a retirement, since its incident would otherwise never end.
        told = [each for each in news if each.step != Step.RETIRED]
        usual = tuple(channel for channel in owner.channels if channel not in owner.incident_channels)
        if digest or told:
            label = {"digest": cadence} if not told else {}
            store.outbox.add(name, usual, _body(manifest, [*digest, *told]) | label)
        if news and pages:
            store.outbox.add(name, owner.incident_channels, _body(manifest, news))


def _body(manifest: Manifest, news: Sequence[Transition]) -> dict[str, Any]:
    opened = causes_first([each.finding for each in news if not each.step.is_end])
    ended = sorted((each.finding for each in news if each.step.is_end), key=lambda finding: finding.order)
    return {
        "source": manifest.scope_name,
        "opened": [finding.to_json() for finding in opened],
        "resolved": [finding.to_json() for finding in ended],
    }
