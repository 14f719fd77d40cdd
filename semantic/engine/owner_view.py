"""What one owner gets to see of an incident, and how it is put to them."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise
from typing import Any

from semantic.engine.selection import is_wanted, metrics_matching, selector_words
from semantic.project.manifest import Manifest
from semantic.project.settings import Subscription
from semantic.results.incidents import Incident
from semantic.results.labels import Labels
from semantic.results.summaries import Circumstances, Summary, summarise
from semantic.state.ledger import Ledger
from semantic_contracts.findings import Finding, Kind
from semantic_contracts.model.state import RunState

_BY_METRIC = ("effects", "estimates", "restated")
_METRICS_LOOKED_UP = 3


@dataclass(frozen=True)
class OwnerView:
    manifest: Manifest
    owners: tuple[str, ...] = ()
    """With none, it is the whole project."""
    subscriptions: Sequence[Subscription] = ()
    """Anyone's. Their own add to what they see."""

    @cached_property
    def own_metrics(self) -> set[str]:
        owners = {
            **self.manifest.owners,
            **{name: each.owners for name, each in self.manifest.broken.items()},
        }
        return {name for name, names in owners.items() if self.is_among(names)}

    @cached_property
    def metrics(self) -> set[str]:
        words = (word for each in self._subscriptions for word in selector_words(each.select) or ["*"])
        return self.own_metrics.union(*(metrics_matching(word, self.manifest, None) for word in words))

    def is_among(self, owners: Iterable[str]) -> bool:
        return not self.owners or not set(self.owners).isdisjoint(owners)

    def menders(self, finding: Finding) -> list[str]:
        """Its responders and producers: those who hear of it other than as the owners of its metrics."""
        if not (finding.about and finding.about.table) or finding.kind == Kind.CONTRACT_CHANGE:
            return []
        manifest, table = self.manifest, finding.about.table
        named = {*manifest.responders.get(table, manifest.settings.responder)}
        named |= {*manifest.datasets[table].owner} if table in manifest.datasets else set()
        of_metrics = {owner for name in finding.metrics for owner in manifest.owners.get(name, ())}
        return [owner for owner in finding.owners if owner in named or owner not in of_metrics]

    def may_decide(self, finding: Finding) -> bool:
        """Accepting it speaks for each of its metrics, so one owner of several cannot."""
        is_theirs = self.is_among(finding.owners) and all(
            name in self.own_metrics or name not in self.manifest.owners for name in finding.metrics
        )
        return is_theirs or self.is_among(self.menders(finding))

    def of(self, incident: Incident) -> Incident | None:
        if not self.owners:
            return incident
        findings, blocked = (
            [seen for each in group if (seen := self.finding(each))]
            for group in (incident.findings, incident.blocked)
        )
        return (
            Incident(incident.subject, findings or blocked, blocked if findings else ())
            if findings or blocked
            else None
        )

    def finding(self, finding: Finding) -> Finding | None:
        """Without what concerns only other owners' metrics."""
        hidden = {
            name for name in finding.metrics if name not in self.metrics and name in self.manifest.owners
        }
        is_wanted_here = any(is_wanted(each, finding, self.manifest) for each in self._subscriptions)
        if len(hidden) == len(finding.metrics):
            return finding if self.is_among(finding.owners) or is_wanted_here else None
        if not hidden or self.is_among(self.menders(finding)):
            return finding
        return self._without(finding, hidden)

    def _without(self, finding: Finding, hidden: Set[str]) -> Finding:
        def is_shown(text: object) -> bool:
            return hidden.isdisjoint(re.findall(r"\w+", str(text)))

        metrics = tuple(name for name in finding.metrics if name not in hidden)
        owners = {
            *self.menders(finding),
            *(o for name in metrics for o in self.manifest.owners.get(name, ())),
        }
        others = {each.name for each in self.manifest.exposures if each.metrics and not each.tables}
        others -= {each.name for each in self.manifest.exposures if not each.metrics.isdisjoint(metrics)}
        return replace(
            finding,
            metrics=metrics,
            owners=tuple(owner for owner in finding.owners if owner in owners),
            observed=_observed_without(finding.observed, hidden),
            # A line to edit does not say whose filter it is.
            details=tuple(each for each in finding.details if each.label != "edit" and is_shown(each.text)),
            paths={name: path for name, path in finding.paths.items() if name not in hidden},
            exposures=tuple(name for name in finding.exposures if name not in others),
            location=finding.location if is_shown(finding.location) else None,
            hint=finding.hint if is_shown(finding.hint) else "",
        )

    @cached_property
    def _subscriptions(self) -> list[Subscription]:
        return [each for each in self.subscriptions if each.owner in self.owners]


def _observed_without(observed: Mapping[str, Any], hidden: Set[str]) -> dict[str, Any]:
    kept = dict(observed)
    for key in kept.keys() & _BY_METRIC:
        kept[key] = {name: each for name, each in kept[key].items() if name not in hidden}
    return kept | ({"fault": _observed_without(kept["fault"], hidden)} if "fault" in kept else {})


@dataclass(frozen=True)
class Summariser:
    manifest: Manifest
    state: RunState
    ledger: Ledger
    now: datetime

    @cached_property
    def labels(self) -> Labels:
        return Labels.of(self.manifest, self.state.baselines.metrics)

    def summary(self, whole: Incident, seen: Incident, reader: str = "") -> Summary:
        """`seen` is the part of it that the reader gets."""
        manifest, still_open = self.manifest, self.state.open_findings
        opened = (still_open[each.id].opened_at for each in seen.findings if each.id in still_open)
        found = min(opened, default=self.now)
        menders = OwnerView(manifest).menders(whole.findings[0])
        owners = (owner for name in seen.metrics for owner in manifest.owners.get(name, ()))
        known = Circumstances(
            reader=reader,
            began=self.began(whole, found),
            found=found.astimezone(manifest.zone),
            today=self.now.astimezone(manifest.zone).date(),
            owners=list(dict.fromkeys(owners)),
            menders={name: name in manifest.recipients and manifest.sends_messages for name in menders},
            records=self.state.baselines.metrics,
        )
        return summarise(seen, self.labels, known)

    def began(self, incident: Incident, found: datetime) -> date | None:
        """Where no rule can tell, the first day whose recorded value changed when it was found."""
        if incident.since:
            return datetime.fromisoformat(incident.since).date()
        if incident.findings[0].is_edit:
            return None
        today = found.date().isoformat()
        days = (
            day
            for metric in incident.metrics[:_METRICS_LOOKED_UP]
            for day, versions in self.ledger.days(metric).items()
            if any(at == today and _is_far(was, now) for (_, was), (at, now) in pairwise(versions))
        )
        return min(map(date.fromisoformat, days), default=None)


def _is_far(was: float | None, now: float | None) -> bool:
    """Further than late rows move a day."""
    return abs((now or 0) - (was or 0)) > 0.2 * abs(was or 0)
