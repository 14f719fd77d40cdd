"""Who hears of a finding, and when."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property

from semantic.engine.selection import metrics_matching, selector_words
from semantic.project.manifest import Manifest
from semantic.project.settings import Subscription
from semantic.results.stories import causes_first
from semantic.state.store import State
from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.incidents import News
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.rules.base import RuleKey
from semantic_metrics.spec.grains import Grain, shift, truncate

_DIGEST_GRAINS = {"daily": Grain.DAY, "weekly": Grain.WEEK}


@dataclass(frozen=True)
class Routing:
    """A listener is an owner's name, followed for a digest by a line break and its cadence."""

    manifest: Manifest
    metrics: MetricGraph
    evaluation: Evaluation
    is_whole: bool
    """The run had every rule of the project."""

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
        # An approval or a revert is deliberate, and does not flap.
        return (
            1
            if finding.kind == Kind.LINEAGE_CHANGE
            else max(own, default=self.manifest.settings.resolve_after)
        )

    def is_deleted(self, rule: RuleKey) -> bool:
        return self.is_whole and rule.metric not in self._in_doubt

    @cached_property
    def _in_doubt(self) -> set[str]:
        """Such a metric's rules may be absent only because its lineage is unknown."""
        outcomes = self.evaluation.outcomes.items()
        return {
            key.metric
            for key, status in outcomes
            if key.kind == Kind.LINEAGE_CHANGE and status == Status.ERROR
        }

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


def post(state: State, manifest: Manifest, news: Mapping[str, News], now: datetime) -> None:
    """Queue one message for each owner who has news, or a digest that is due."""
    due = state.digests.take_due(now)
    at_once = {}
    for listener, told in news.items():
        name, _, cadence = listener.partition("\n")
        if cadence:
            grain, local = _DIGEST_GRAINS[cadence], now.astimezone(manifest.zone).replace(tzinfo=None)
            state.digests.add(
                name, cadence, told, shift(truncate(local, grain), grain, 1).replace(tzinfo=manifest.zone)
            )
        else:
            at_once[name] = told

    for name, owner in manifest.recipients.items():
        told, (cadence, digest) = at_once.get(name, News()), due.get(name, ("", News()))
        usual = tuple(channel for channel in owner.channels if channel not in owner.incident_channels)
        is_digest = {"digest": cadence} if cadence and not (told.opened or told.resolved) else {}
        for channels, opened, resolved, extra in (
            (usual, digest.opened + told.opened, digest.resolved + told.resolved, is_digest),
            (owner.incident_channels, told.opened, told.resolved + told.retired, {}),
        ):
            if opened or resolved:
                body = {
                    "source": manifest.scope_name,
                    "opened": [finding.to_json() for finding in causes_first(opened)],
                    "resolved": [finding.to_json() for finding in sorted(resolved, key=lambda f: f.order)],
                }
                state.outbox.add(name, channels, body | extra)
