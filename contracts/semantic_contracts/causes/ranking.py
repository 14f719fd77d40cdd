"""Ranks what may have moved a metric by the share of the move that goes with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from semantic_contracts.causes.edits import edits
from semantic_contracts.causes.segments import find_segments
from semantic_contracts.causes.suspect import Suspect, share_of
from semantic_contracts.causes.tables import faults, honest_changes
from semantic_contracts.findings import Detail, Finding, Kind, Status, Symptom, is_within
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Planner, Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move, Verdict
from semantic_contracts.rules.drift.remedy import undoing
from semantic_contracts.watch.effects import Effect, timeless, value_in
from semantic_contracts.watch.watch import Watch
from semantic_contracts.wording import json_value
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

_MOST_CAUSES = 3
_MOST_SEGMENT_SEARCHES = 5
_LEAST_SHARE = 0.15
_MOST_OF_IT = 0.5
_LIKELY = 0.7


def explain_moves(
    context: Context,
    planner: Planner,
    watched: Mapping[str, Watch],
    findings: Mapping[str, Finding],
    verdicts: Mapping[str, Verdict],
) -> dict[str, Finding]:
    """The finding of each verdict, by id, with its likeliest causes. Only a breach pays for these queries."""
    searched = list(dict.fromkeys(findings[id].subject for id in verdicts))[:_MOST_SEGMENT_SEARCHES]
    search = Search(context, watched, list(findings.values()))
    judges = [
        partial(search.explained, findings[id], verdict, findings[id].subject in searched)
        for id, verdict in verdicts.items()
    ]
    return dict(zip(verdicts, planner.settle(judges), strict=True))


@dataclass
class Search:
    context: Context
    watched: Mapping[str, Watch]
    findings: Sequence[Finding] = ()

    def explained(self, finding: Finding, verdict: Verdict, by_segment: bool, results: Results) -> Finding:
        assert verdict.move
        metric, move = finding.subject, verdict.move
        evidence = [suspect.evidence for suspect in self.ranked(metric, move, results)[:_MOST_CAUSES]]
        causes, observed = tuple(each.subject for each in evidence), dict(finding.observed)
        details = [Detail("also" if place else "cause", each.text) for place, each in enumerate(evidence)]
        details = details or [Detail("cause", "nothing on its lineage stands out")]
        for segment in (
            find_segments(self.context, metric, move.period, results)[:1]
            if move.period and by_segment
            else ()
        ):
            # Where the past was rewritten too, a fall below the contract can be a rise against that past.
            if ((segment.value or 0) - segment.usual) * ((move.value or 0) - (move.expected or 0)) < 0:
                continue
            evidence.append(segment.evidence)
            details.append(Detail("segment", segment.evidence.text))
            label = {segment.dimension: json_value(segment.label)}
            observed["segment"] = {**label, "value": segment.value, "usual": segment.usual}
        return replace(
            finding,
            causes=causes,
            evidence=tuple(evidence),
            details=(*finding.details, *details),
            observed=observed,
            paths=self.context.metrics.paths(causes[0], [metric]) if causes else {},
            hint=f"Start with {causes[0]}. {verdict.remedy}".strip() if causes else finding.hint,
        )

    def ranked(self, metric: str, move: Move, results: Results) -> list[Suspect]:
        """One for each subject. What was undone and made no difference is no cause."""
        context = self.context
        marks = list(faults(context, self.watched, metric, move, results))
        suspects = [
            *self._among_findings(metric, move, marks, results),
            *marks,
            *edits(context, metric, move, results),
        ]
        reported = {finding.subject for finding in self.findings if finding.level != Status.ERROR}
        suspects = [each._replace(is_finding=each.subject in reported) for each in suspects]
        if not any((each.explains or 0) >= _MOST_OF_IT for each in suspects):
            suspects += honest_changes(context, self.watched, metric, move, results)
        is_explained = any((each.explains or 0) >= _MOST_OF_IT for each in suspects)
        kept = [
            each
            for each in suspects
            if (
                each.explains >= _LEAST_SHARE
                if each.explains is not None
                else each.weight >= _LIKELY or not is_explained
            )
        ]
        ranked: dict[str, Suspect] = {}
        for suspect in sorted(kept, key=_rank, reverse=True):
            ranked.setdefault(suspect.subject, suspect)
        return list(ranked.values())

    def _among_findings(
        self, metric: str, move: Move, marks: Sequence[Suspect], results: Results
    ) -> Iterator[Suspect]:
        tables = self.context.metrics.trace(metric).tables
        for finding in self.findings:
            symptom, weight = finding.kind.traits.symptom, finding.kind.traits.weight
            # A stale table may be within this metric's own limit, and still be why it moved.
            is_late = symptom == Symptom.STALE_SOURCE
            is_upstream = metric in finding.metrics or (is_late and finding.subject in tables)
            if not (weight and is_upstream) or finding.level == Status.ERROR or finding.is_edit:
                continue
            shares = (
                each.explains for each in marks if _is_behind(finding, each) and each.explains is not None
            )
            explains = max(shares, default=None)
            if explains is None and "renamed" in finding.observed:
                explains = share_of(move, self._without_rename(finding, metric, move, results))
            is_shown = finding.shows(Symptom.VALUE_CHANGE) or finding.shows(Symptom.SHARE)
            weight = max(weight, 0.9 if is_shown else 0, 0.65 if explains else 0)
            yield Suspect(finding.subject, symptom, finding.message, explains, weight)

    def _without_rename(self, finding: Finding, metric: str, move: Move, results: Results) -> Effect | None:
        assert finding.about
        context, column = self.context, ColumnName(finding.about.table, finding.about.column)
        with passed_over(EvaluationError):
            undone = timeless(context).overriding(
                column.table, undoing(context, column, finding.observed["renamed"])
            )
            needs = [MetricValues(metric, context.layer, move.period, view=view) for view in (None, undone)]
            results.require(needs)
            return Effect(*(value_in(need, results) for need in needs))
        return None


def _is_behind(finding: Finding, mark: Suspect) -> bool:
    """Whether the finding reports the fault that left this mark."""
    if finding.kind == Kind.FRESHNESS:
        is_unmatched = mark.symptom == Symptom.LOST_MATCHES and mark.joined_to == finding.subject
        return is_unmatched or (
            mark.subject == finding.subject and mark.symptom in (Symptom.MISSING_ROWS, Symptom.STALE_BUILD)
        )
    if finding.kind == Kind.UNIQUE and mark.symptom == Symptom.DUPLICATES:
        return is_within(finding.subject, mark.subject)
    return mark.subject == finding.subject or any(each.text == mark.text for each in finding.evidence)


def _rank(suspect: Suspect) -> tuple[float, float]:
    """Shares that are nearly alike count as one. What cannot be undone stands below what explains most."""
    share = suspect.weight * _MOST_OF_IT if suspect.explains is None else suspect.explains
    return round(share * 5), suspect.weight
