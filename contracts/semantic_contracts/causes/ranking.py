"""Ranks what changed on a broken metric's lineage. Only a breach pays for these queries."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from semantic_contracts.causes.columns import table_suspects
from semantic_contracts.causes.joins import join_suspects
from semantic_contracts.causes.segments import find_segment
from semantic_contracts.causes.suspect import Suspect
from semantic_contracts.causes.windows import Window, log_ratio
from semantic_contracts.findings import Detail, Finding, Kind, Status
from semantic_contracts.measure.planner import Measured
from semantic_contracts.measure.profiles import Profile
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move
from semantic_contracts.rules.lineage.change import changes_to, headline
from semantic_contracts.wording import json_value
from semantic_lineage.analysis.changes import Change
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName

_MOST_CAUSES = 3
_TO_NOTHING = log_ratio(0, 1)
_MOST_SEGMENT_SEARCHES = 5
_RETYPED = 0.5
_WEIGHTS = {
    Kind.SCHEMA: 1.0,
    Kind.LINEAGE_CHANGE: 0.88,
    Kind.SEMANTIC_DRIFT: 0.7,
    Kind.VALUE_SET: 0.3,
    Kind.FRESHNESS: 0.45,
}


@dataclass
class Investigation:
    context: Context
    profiles: Mapping[str, Profile]
    measured: Measured
    findings: Sequence[Finding]
    _suspects: dict[object, list[Suspect]] = field(default_factory=dict)
    _searched: set[str] = field(default_factory=set)

    def explained(self, finding: Finding, move: Move) -> Finding:
        metric = finding.subject
        size = (
            _TO_NOTHING
            if move.value is None or move.expected is None
            else max(log_ratio(move.value, move.expected), 0.05)
        )
        suspects = list(self._in_the_data(metric, Window.of(self.context, move.period)))
        suspects += self._among_findings(metric, {suspect.thinned for suspect in suspects})
        suspects += self._among_edits(metric)
        ranked: dict[str, Suspect] = {}
        for suspect in sorted(suspects, key=lambda suspect: -suspect.score(size)):
            if not ranked or suspect.score(size) >= 0.4:
                ranked.setdefault(str(suspect.subject), suspect)
        likeliest = list(ranked.values())[:_MOST_CAUSES]

        details = [
            Detail("cause" if n == 0 else "also", suspect.evidence) for n, suspect in enumerate(likeliest)
        ]
        details = details or [Detail("cause", "nothing on its lineage stands out")]
        observed = dict(finding.observed)
        self._searched.add(metric)
        if (
            move.period
            and len(self._searched) <= _MOST_SEGMENT_SEARCHES
            and (segment := find_segment(self.context, metric, move.period, self.measured))
        ):
            details.append(Detail("segment", str(segment)))
            observed["segment"] = {
                segment.dimension: json_value(segment.label),
                "value": segment.value,
                "usual": segment.usual,
            }
        remedy = finding.hint if "semantic accept" in finding.hint else ""
        return replace(
            finding,
            causes=tuple(str(suspect.subject) for suspect in likeliest),
            details=(*finding.details, *details),
            observed=observed,
            paths=self.context.metrics.paths(likeliest[0].subject, [metric]) if likeliest else {},
            hint=f"Start with {likeliest[0].subject}. {remedy}".strip() if likeliest else finding.hint,
        )

    def _in_the_data(self, metric: str, window: Window) -> Iterator[Suspect]:
        trace = self.context.metrics.trace(metric)
        for table in sorted(trace.tables & self.profiles.keys()):
            if (table, window) not in self._suspects:
                self._suspects[table, window] = table_suspects(self.profiles[table], window, self.measured)
            own = self._suspects[table, window]
            yield from (
                each
                for each in own
                if not isinstance(each.subject, ColumnName) or each.subject in trace.sources
            )
        for pair in self.context.metrics.assumptions.joins.get(metric, ()):
            key = frozenset(pair), window
            if key not in self._suspects:
                self._suspects[key] = list(
                    join_suspects(self.context, pair, self.profiles, window, self.measured)
                )
            yield from self._suspects[key]

    def _among_edits(self, metric: str) -> Iterator[Suspect]:
        """An approval says that an edit was meant. Only a passing run says that it did no harm."""
        for change in self._edits(metric):
            weight = _RETYPED if change.aspect == "type" else _WEIGHTS[Kind.LINEAGE_CHANGE]
            yield Suspect(change.subject, headline(change), weight)

    def _edits(self, metric: str) -> list[Change]:
        metrics = self.context.metrics
        before = self.context.passed.get(metric) or self.context.approved.get(metric)
        try:
            if before is None or before.trace(metric).unresolved or metrics.trace(metric).unresolved:
                return []
            return changes_to(metric, metrics.contracts[metric].group_by, before, metrics.definitions)
        except EvaluationError:
            return []

    def _among_findings(self, metric: str, thinned: set[str]) -> Iterator[Suspect]:
        tables = self.context.metrics.trace(metric).tables
        for finding in self.findings:
            # A stale table may be within this metric's own limit, and still be why it moved.
            is_upstream = metric in finding.metrics or (
                finding.kind == Kind.FRESHNESS and finding.subject in tables
            )
            if (
                not is_upstream
                or finding.level == Status.ERROR
                or finding.kind
                in (
                    *Kind.of_values(),
                    Kind.LINEAGE_CHANGE,
                    Kind.LINEAGE_MISMATCH,
                    Kind.DEPRECATION,
                    Kind.RETENTION,
                    Kind.PII,
                )
            ):
                continue
            weight = _WEIGHTS.get(finding.kind, 0.5)
            if finding.observed.get("renamed") or (
                finding.kind == Kind.FRESHNESS and finding.subject in thinned
            ):
                weight = 0.93
            elif finding.observed.get("collapsed") or finding.observed.get("new"):
                weight = 0.8
            yield Suspect(finding.subject, finding.message, weight)
