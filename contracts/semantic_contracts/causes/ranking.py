"""Ranks what changed on a broken metric's lineage. Only a breach pays for these queries."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from semantic_contracts.causes.columns import table_suspects
from semantic_contracts.causes.joins import join_suspects
from semantic_contracts.causes.segments import find_segment
from semantic_contracts.causes.suspect import BrokenDays, Suspect, log_ratio
from semantic_contracts.findings import Detail, Evidence, Finding, Kind, Status, Symptom
from semantic_contracts.measure.planner import FurtherNeeds, Planner, Results
from semantic_contracts.measure.profiles import Profile
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.lineage.change import changes_to, headline
from semantic_contracts.wording import json_value
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_MOST_CAUSES = 3
_TO_NOTHING = log_ratio(0, 1)
_MOST_SEGMENT_SEARCHES = 5
_RETYPED, _SHIFTED, _CERTAIN = 0.5, 0.8, 0.93


def explain_moves(
    context: Context,
    planner: Planner,
    profiles: Mapping[str, Profile],
    findings: Mapping[str, Finding],
    verdicts: Mapping[str, Verdict],
) -> dict[str, Finding]:
    """The finding of each verdict, by id, with its likeliest causes."""
    searched = list(dict.fromkeys(findings[id].subject for id in verdicts))[:_MOST_SEGMENT_SEARCHES]
    search = _Search(context, profiles, list(findings.values()), searched)
    judges = [partial(search.explained, findings[id], verdict) for id, verdict in verdicts.items()]
    return dict(zip(verdicts, planner.settle(judges), strict=True))


@dataclass
class _Search:
    context: Context
    profiles: Mapping[str, Profile]
    findings: Sequence[Finding]
    by_segment: Sequence[str]
    """The metrics whose segments are searched too."""
    _suspects: dict[object, list[Suspect]] = field(default_factory=dict)
    _waiting: dict[object, FurtherNeeds] = field(default_factory=dict)

    def explained(self, finding: Finding, verdict: Verdict, results: Results) -> Finding:
        assert verdict.move
        metric, (period, value, expected) = finding.subject, verdict.move
        suspects = list(self._in_the_data(metric, BrokenDays.of(self.context, period), results))
        is_searched = metric in self.by_segment
        segment = find_segment(self.context, metric, period, results) if period and is_searched else None
        suspects += self._among_findings(metric, {suspect.thinned for suspect in suspects})
        suspects += self._among_edits(metric)

        size = _TO_NOTHING if value is None or expected is None else max(log_ratio(value, expected), 0.05)
        ranked: dict[str, Evidence] = {}
        for suspect in sorted(suspects, key=lambda suspect: -suspect.score(size)):
            if not ranked or suspect.score(size) >= 0.4:
                name = str(suspect.subject)
                ranked.setdefault(name, Evidence(name, suspect.symptom, suspect.evidence, suspect.is_finding))
        causes, evidence = tuple(ranked)[:_MOST_CAUSES], list(ranked.values())[:_MOST_CAUSES]
        details = [Detail("also" if place else "cause", each.text) for place, each in enumerate(evidence)]
        details = details or [Detail("cause", "nothing on its lineage stands out")]
        observed = dict(finding.observed)
        if segment:
            evidence.append(Evidence(segment.dimension, Symptom.SEGMENT, str(segment)))
            details.append(Detail("segment", str(segment)))
            label = {segment.dimension: json_value(segment.label)}
            observed["segment"] = {**label, "value": segment.value, "usual": segment.usual}
        remedy = verdict.remedy
        return replace(
            finding,
            causes=causes,
            evidence=tuple(evidence),
            details=(*finding.details, *details),
            observed=observed,
            paths=self.context.metrics.paths(causes[0], [metric]) if causes else {},
            hint=f"Start with {causes[0]}. {remedy}".strip() if causes else finding.hint,
        )

    def _in_the_data(self, metric: str, days: BrokenDays, results: Results) -> Iterator[Suspect]:
        trace = self.context.metrics.trace(metric)
        for table in sorted(trace.tables & self.profiles.keys()):
            own = self._shared((table, days), partial(table_suspects, self.profiles[table], days), results)
            yield from (each for each in own if each.subject == table or each.subject in trace.sources)
        for pair in self.context.metrics.assumptions.joins.get(metric, ()):
            search = partial(join_suspects, self.context, pair, self.profiles, days)
            yield from self._shared((frozenset(pair), days), search, results)

    def _shared(
        self, key: object, search: Callable[[Results], Iterable[Suspect]], results: Results
    ) -> list[Suspect]:
        """Many metrics read one table, which is searched once for all of them."""
        if key not in self._suspects:
            results.require(self._waiting[key].needs if key in self._waiting else ())
            try:
                self._suspects[key] = list(search(results))
            except FurtherNeeds as further:
                self._waiting[key] = further
                raise
        return self._suspects[key]

    def _among_edits(self, metric: str) -> list[Suspect]:
        """An approval says that an edit was meant. Only a passing run says that it did no harm."""
        metrics, traits = self.context.metrics, Kind.LINEAGE_CHANGE.traits
        before = self.context.passed.get(metric) or self.context.approved.get(metric)
        reported = {finding.subject for finding in self.findings if finding.is_edit}
        with passed_over(EvaluationError):
            if before and not (before.trace(metric).unresolved or metrics.trace(metric).unresolved):
                edits = changes_to(metric, metrics.contracts[metric].group_by, before, metrics.definitions)
                return [
                    Suspect(
                        each.subject,
                        traits.symptom,
                        headline(each),
                        _RETYPED if each.aspect == "type" else traits.weight,
                        is_finding=str(each.subject) in reported,
                    )
                    for each in edits
                ]
        return []

    def _among_findings(self, metric: str, thinned: set[str]) -> Iterator[Suspect]:
        tables = self.context.metrics.trace(metric).tables
        for finding in self.findings:
            symptom, weight = finding.kind.traits.symptom, finding.kind.traits.weight
            # A stale table may be within this metric's own limit, and still be why it moved.
            is_late = symptom == Symptom.STALE_SOURCE
            is_upstream = metric in finding.metrics or (is_late and finding.subject in tables)
            if weight and is_upstream and finding.level != Status.ERROR and not finding.is_edit:
                if finding.shows(Symptom.VALUE_CHANGE) or (is_late and finding.subject in thinned):
                    weight = _CERTAIN
                elif finding.shows(Symptom.SHARE):
                    weight = _SHIFTED
                yield Suspect(finding.subject, symptom, finding.message, weight, is_finding=True)
