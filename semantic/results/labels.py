"""Metrics, tables, figures and dates, as a metric's owner knows them."""

import re
from calendar import month_name
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Self

from semantic.project.manifest import Manifest
from semantic_contracts.findings import Finding
from semantic_contracts.model.graph import Exposure
from semantic_contracts.model.ledger import MetricRecord, typical_month
from semantic_contracts.wording import counted, number

_NAME = re.compile(r"(?<![\w.'`/])\w+(?![\w/]|\.\w)")
_PLAIN_SCHEMAS = ("", "raw", "main", "public", "src", "source", "landing")
_DAY = re.compile(r"(?<= on )(\d{4})-(0\d|1[012])-(\d\d)\b")
_WORDS_FOR_A_RATE = re.compile(r"(?<![a-z])(rate|share|percent|percentage|pct|margin)(?![a-z])|%")
_WORDS_FOR_AN_AMOUNT = re.compile(r"(?<![a-z])(per|avg|average|mean|cost|price|value|cp[acm])(?![a-z])")


@dataclass(frozen=True)
class Labels:
    by_metric: Mapping[str, str] = field(default_factory=dict)
    rates: Set[str] = frozenset()
    """The metrics that are shown as percentages."""
    exposures: Mapping[str, Exposure] = field(default_factory=dict)

    @classmethod
    def of(cls, manifest: Manifest, records: Mapping[str, MetricRecord]) -> Self:
        return cls(
            {name: each.label or name for name, each in manifest.layer.metrics.items()},
            {name for name in manifest.contracts if _is_rate(manifest, name, records.get(name))},
            {each.name: each for each in manifest.exposures},
        )

    def label(self, metric: str) -> str:
        return self.by_metric.get(metric, metric)

    def named(self, metrics: list[str]) -> str:
        """As the subject of a sentence."""
        labels = list(map(self.label, metrics))
        if len(labels) > 3:
            labels = [*labels[:2], counted(len(labels) - 2, "more metric")]
        return joined(labels)

    def figure(self, metric: str, value: float | None) -> str:
        if value is None:
            return "no value"
        return f"{number(float(f'{value * 100:.3g}'))}%" if metric in self.rates else number(value)

    def limits(self, metric: str, low: float | None, high: float | None) -> str:
        least, most = self.figure(metric, low), self.figure(metric, high)
        return (
            f"at most {most}"
            if low is None
            else f"at least {least}"
            if high is None
            else f"{least} to {most}"
        )

    def apart(self, metric: str, one: float | None, other: float | None) -> tuple[str, str]:
        """Two figures, with enough digits to differ."""
        texts = self.figure(metric, one), self.figure(metric, other)
        if one is None or other is None or one == other or texts[0] != texts[1]:
            return texts
        scale, unit = (100, "%") if metric in self.rates else (1, "")
        return f"{one * scale:,.10g}{unit}", f"{other * scale:,.10g}{unit}"

    def in_words(self, text: str) -> str:
        """A sentence of the product's own, with labels for metrics' names and months' names in its dates."""
        text = _DAY.sub(lambda day: f"{int(day[3])} {month_name[int(day[2])]} {day[1]}", text)
        return _NAME.sub(lambda name: self._in_sentence(name[0], name.start()), text)

    def _in_sentence(self, name: str, place: int) -> str:
        """A metric may be named by an ordinary word, such as `rows`."""
        return self.label(name) if place == 0 or "_" in name else name


def _is_rate(manifest: Manifest, name: str, record: MetricRecord | None) -> bool:
    """A ratio may as well be money for each order, and a "rate" a price, so its values have a say."""
    metric, asked = manifest.layer.metrics[name], manifest.contracts[name].shown_as
    if asked:
        return asked == "percent"
    if conversion := metric.type_params.conversion_type_params:
        return conversion.calculation == "conversion_rate"
    words = f"{name} {metric.label or ''}".lower()
    is_called_so = bool(_WORDS_FOR_A_RATE.search(words))
    if record is None or not any(record.values.values()):
        return is_called_so and metric.type == "ratio"
    may_be_one = metric.type == "ratio" and not _WORDS_FOR_AN_AMOUNT.search(words)
    return (is_called_so or may_be_one) and typical_month(record.values) <= 1


def joined(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def data_named(finding: Finding) -> str:
    """`raw.orders.amount` is "amount in the orders data"."""
    if not (finding.about and finding.about.table):
        return finding.subject
    table = f"the {table_named(finding.about.table)} data"
    return f"{finding.about.column} in {table}" if finding.about.column else table


def table_named(table: str) -> str:
    """With its schema, unless that is one that any table might have."""
    schema, _, name = table.rpartition(".")
    return name if schema in _PLAIN_SCHEMAS else f"{schema.rpartition('.')[2]} {name}"


def day_named(moment: date) -> str:
    return f"{moment.day} {moment:%B %Y}"


def period_named(iso: str | None, grain: str | None) -> str:
    if iso is None:
        return "over all data"
    start = datetime.fromisoformat(iso)
    phrases = {
        "day": f"on {day_named(start)}",
        "week": f"in the week of {day_named(start)}",
        "month": f"in {start:%B %Y}",
        "quarter": f"in Q{(start.month + 2) // 3} {start:%Y}",
        "year": f"in {start:%Y}",
    }
    return phrases.get(grain or "day", f"in the {grain} from {start:%H:%M} on {day_named(start)}")
