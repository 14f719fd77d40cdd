"""All that the report says of one metric."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

from semantic.commands.history import Event, History
from semantic.commands.report.health import Health
from semantic.commands.report.trends import Trend, Trends
from semantic.project.manifest import Manifest
from semantic.results.impacts import change_named, impacts
from semantic.results.labels import Labels, period_named
from semantic.results.summaries import ending_of
from semantic.state.ledger import Versions
from semantic_contracts.findings import Finding, JudgedValue, Symptom
from semantic_contracts.model.ledger import MetricRecord, is_month
from semantic_contracts.spec.metric import MetricContract

_DAYS_IN_A_SPARKLINE = 30
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class MetricPanel:
    name: str
    manifest: Manifest
    labels: Labels
    health: Health
    checked_at: datetime | None
    findings: Sequence[Finding]
    record: MetricRecord | None
    days: Mapping[str, Versions]
    history: History
    days_forecast: int

    @property
    def label(self) -> str:
        return self.labels.label(self.name)

    @property
    def description(self) -> str:
        return self.manifest.layer.metrics[self.name].description or ""

    @property
    def owners(self) -> Sequence[str]:
        return self.manifest.owners[self.name]

    @property
    def contract(self) -> MetricContract:
        return self.manifest.contracts[self.name]

    @cached_property
    def latest(self) -> list[tuple[str, str]]:
        """Figures, each with its period: those that were last judged, and the ledger's last one."""
        readings = reversed(self.history.readings[self.name])
        found = {each.grain: each for each in next((each.values for each in readings if each.values), ())}
        if self.record and (days := self._recent_days):
            found.setdefault(
                "day", JudgedValue(days[-1], "day", str(self.record.read_on - timedelta(days=1)))
            )
        elif self.record and (month := max(filter(is_month, self.record.values), default=None)):
            found.setdefault("month", JudgedValue(self.record.values[month], "month", f"{month}-01"))
        in_order = sorted(found.values(), key=lambda each: each.value is None and not self.findings)
        return [
            (self.labels.figure(self.name, each.value), period_named(each.period, each.grain))
            for each in in_order
        ]

    @cached_property
    def sparkline(self) -> str:
        """An SVG path in a box of 100 by 100."""
        known = [value for value in self._recent_days if value is not None] or [0]
        low, span, path = min(known), max(known) - min(known), ""
        for place, value in enumerate(self._recent_days):
            if value is not None:
                pen = "L" if place and self._recent_days[place - 1] is not None else "M"
                height = 90 - 80 * (value - low) / span if span else 50
                path += f"{pen}{100 * place / (_DAYS_IN_A_SPARKLINE - 1):.0f} {height:.0f}"
        return path

    @cached_property
    def trends(self) -> list[Trend]:
        return self._trends.all()

    @cached_property
    def explanation(self) -> list[str]:
        """What `why` says of the last day, as far as the ledger and the findings know it."""
        said = impacts(self.findings, self.labels).get(self.name, [])[:2] or list(self._against_expected())
        evidence = [each for finding in self.findings for each in finding.evidence]
        is_explained = any(each.is_fault and (each.explains or 0) > _NEARLY_ALL for each in evidence)
        for each in evidence:
            if each.symptom == Symptom.SEGMENT:
                said += [each.text] * (not is_explained)
            elif each.symptom != Symptom.SHARE:
                is_partly = each.explains and each.explains < 1
                said.append(
                    each.text + (f", which explains {each.explains:.0%} of the move" if is_partly else "")
                )
        told = {each.text for each in evidence}
        others = (
            each for each in self.findings if each.is_edit or not (each.evidence or each.subject == self.name)
        )
        said += [each.message for each in others if each.message not in told]
        return list(dict.fromkeys(map(self.labels.in_words, said)))

    @cached_property
    def events(self) -> list[Event]:
        """Newest first, in an owner's words."""
        revised = (
            Event(each.at, "revised", f"{self._revised(each.month, each.was, each.now)}: {each.reason}")
            for each in self.history.revisions[self.name]
            if not (each.is_usual or each.through)
        )
        events = [
            *revised,
            *(replace(each, text=self._told(each)) for each in self.history.events[self.name]),
        ]
        return sorted(events, key=lambda event: event.at)[::-1]

    def _told(self, event: Event) -> str:
        if (finding := event.finding) is None:
            return self.labels.in_words(event.text)
        if event.what == "retired" and not finding.outcome:
            return f"The rule of this {finding.kind} finding was deleted"
        if event.what in ("resolved", "retired"):
            return ending_of(finding, self.labels)
        is_own = finding.subject == self.name and impacts([finding], self.labels).get(self.name)
        return is_own[0] if is_own else self.labels.in_words(finding.message)

    def _revised(self, month: date, was: float | None, now: float | None) -> str:
        return f"{month:%B %Y} went {change_named(self.name, was, now, self.labels)}"

    def _against_expected(self) -> Iterator[str]:
        if self.record and (expected := self._trends.expected_last) and self._recent_days:
            value, usual = (
                self.labels.figure(self.name, each) for each in (self._recent_days[-1], expected.expected)
            )
            when = period_named(str(self.record.read_on - timedelta(days=1)), "day")
            is_odd = not (self.findings or expected.holds(self._recent_days[-1] or 0))
            yield f"{self.label} was {value} {when}, and its history suggests about {usual}".replace(
                "was no", "had no", 1
            )
            yield from ["That is unusual, but no check found a fault behind it"] * is_odd

    @cached_property
    def _recent_days(self) -> list[float | None]:
        """Up to the last complete one. Empty for a metric that has none."""
        if self.record is None:
            return []
        days = (self.record.read_on - timedelta(days=back) for back in range(_DAYS_IN_A_SPARKLINE, 0, -1))
        values = [self.record.values.get(day.isoformat()) for day in days]
        return values if any(value is not None for value in values) else []

    @cached_property
    def _trends(self) -> Trends:
        return Trends(
            contract=self.contract,
            record=self.record,
            days=self.days,
            readings=self.history.readings[self.name],
            revisions=self.history.revisions[self.name],
            findings=self.findings,
            metric=self.name,
            labels=self.labels,
            days_forecast=self.days_forecast,
        )
