"""The table of `diff --values`."""

from collections.abc import Iterator

from semantic.results.report import ComparedMetric, Report
from semantic_contracts.wording import counted, number

_MOST_MONTHS = 6


def comparison_rows(report: Report) -> Iterator[list[str]]:
    """Metric, before, after, difference."""
    for name, result in report.metrics.items():
        if isinstance(result, ComparedMetric):
            yield _row(name, result.before, result.after, result.note)
            for month in result.months[-_MOST_MONTHS:]:
                yield _row(f"  in {month.month:%B %Y}", month.before, month.after)
            if earlier := result.months[:-_MOST_MONTHS]:
                yield [f"  and in {counted(len(earlier), 'earlier month')}", "", "", ""]


def _row(name: str, before: float | None, after: float | None, note: str = "") -> list[str]:
    figures = ["-" if value is None else number(value) for value in (before, after)]
    difference = "" if note and None in (before, after) else _difference(before, after)
    return [name, *figures, "; ".join(filter(None, (difference, note)))]


def _difference(before: float | None, after: float | None) -> str:
    if before == after:
        return "none"
    if before is None or after is None:
        return "it had no value" if before is None else "it has no value now"
    change = f"{'+' if after > before else '-'}{number(abs(after - before))}"
    return f"{change} ({(after - before) / abs(before):+.2%})" if before else change
