"""The table of `diff --values`."""

from collections.abc import Iterator

from semantic.results.report import ComparedMetric, Report
from semantic_contracts.wording import number


def comparison_rows(report: Report) -> Iterator[list[str]]:
    """Metric, before, after, difference."""
    for name, result in report.metrics.items():
        if isinstance(result, ComparedMetric):
            figures = ["-" if value is None else number(value) for value in (result.before, result.after)]
            yield [name, *figures, result.note or _difference(result.before, result.after)]


def _difference(before: float | None, after: float | None) -> str:
    if before == after:
        return "none"
    if before is None or after is None:
        return "it had no value" if before is None else "it has no value now"
    change = f"{'+' if after > before else '-'}{number(abs(after - before))}"
    return f"{change} ({(after - before) / abs(before):+.2%})" if before else change
