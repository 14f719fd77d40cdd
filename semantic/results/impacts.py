"""By how much a finding moves each metric, in a sentence that starts with the metric's label."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from semantic.results.labels import Labels, period_named
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.wording import counted, number, quoted


def impacts(findings: Sequence[Finding], labels: Labels) -> dict[str, list[str]]:
    """For each metric that is known to be off, worst first. The first sentence says the most."""
    found: dict[str, list[str]] = {}
    worst_first = sorted((each for each in findings if each.level != Status.ERROR), key=lambda f: f.order)
    for sentences in (_breaches, _costs, _restatements):
        for finding in worst_first:
            for metric, sentence in sentences(finding, labels):
                found.setdefault(metric, []).append(f"{labels.label(metric)} {sentence}")
    return {
        metric: [one for one in dict.fromkeys(each) if not any(other.startswith(f"{one},") for other in each)]
        for metric, each in found.items()
    }


def moved_by(was: float | None, now: float | None) -> str:
    if not was or now is None:
        return ""
    share = abs((now - was) / was)
    amount = f"{share:.0%}" if 0.095 <= share < 0.995 else f"{number(float(f'{share * 100:.3g}'))}%"
    return f"{'up' if now > was else 'down'} {amount}"


def change_named(metric: str, was: float | None, now: float | None, labels: Labels) -> str:
    before, after = labels.apart(metric, was, now)
    move = "" if metric in labels.rates else moved_by(was, now)
    return f"from {before} to {after}" + (f", {move}" if move else "")


def _breaches(finding: Finding, labels: Labels) -> Iterator[tuple[str, str]]:
    metric, observed = finding.subject, finding.observed
    if not finding.kind.traits.judges_value or "restated_by" in observed:
        return
    if "grain" not in observed:  # An earlier release stored it.
        yield metric, finding.message.removeprefix(f"{metric} ")
        return
    first = observed["groups"][0] if "groups" in observed else observed
    value, where = first["value"], period_named(first.get("period"), observed["grain"])
    if "groups" in observed:
        where = f"for {group_named(first)} {where}"
    others = observed.get("count", len(finding.periods)) - 1
    noun = "group" if "groups" in observed else observed["grain"]
    more = f" (and in {counted(others, f'more {noun}')})" if others > 0 else ""
    verb = "was" if observed["grain"] else "is"
    if value is None:
        yield metric, f"has no value {where}{more}"
    elif finding.kind == Kind.MAX_CHANGE:
        yield metric, f"went {change_named(metric, observed['previous'], value, labels)}, {where}{more}"
    elif finding.kind == Kind.ANOMALY:
        seen, expected = labels.apart(metric, value, observed["expected"])
        yield metric, f"{verb} {seen} {where}, where about {expected} was expected{more}"
    else:
        is_low = observed["min"] is not None and value < observed["min"]
        seen, limit = labels.apart(metric, value, observed["min" if is_low else "max"])
        side = "below its minimum" if is_low else "above its maximum"
        yield metric, f"{verb} {seen} {where}, {side} of {limit}{more}"


def group_named(entry: Mapping[str, Any]) -> str:
    labels = {name: label for name, label in entry.items() if name not in ("period", "value")}
    return " and ".join(f"{name.rpartition('__')[2]} {quoted(label)}" for name, label in labels.items())


def _costs(finding: Finding, labels: Labels) -> Iterator[tuple[str, str]]:
    fault = finding.observed if "effects" in finding.observed else finding.observed.get("fault", {})
    day = {"period": fault["effects_on"], "grain": "day"} if "effects_on" in fault else {}
    costs = {metric: each | day for metric, each in fault.get("effects", {}).items()}
    for metric, each in (costs | finding.observed.get("estimates", {})).items():
        right = each.get("without", each.get("without_rename"))
        seen, otherwise = labels.apart(
            metric, each["value"], round(right) if abs(right or 0) >= 100 else right
        )
        where = f" {period_named(each['period'], each['grain'])}" if "period" in each else ""
        shows = "has no value" if each["value"] is None else f"shows {seen}"
        yield (
            metric,
            f"{shows}{where}, but should {'have none' if right is None else f'be about {otherwise}'}",
        )


def _restatements(finding: Finding, labels: Labels) -> Iterator[tuple[str, str]]:
    by_metric = dict(finding.observed.get("restated", {}))
    if finding.kind == Kind.RESTATEMENT:
        by_metric[finding.subject] = finding.observed["months"]
    for metric, months in by_metric.items():
        # A whole month is the figure that people quote.
        first = max(
            months, key=lambda each: ("through" not in each, abs((each["is"] or 0) - (each["was"] or 0)))
        )
        when = period_named(first["month"], "month").removeprefix("in ")
        when = f"the closed days of {when}" if "through" in first else when
        more = f" ({counted(len(months) - 1, 'more month')} changed too)" if months[1:] else ""
        yield metric, f"for {when} went {change_named(metric, first['was'], first['is'], labels)}{more}"
    if share := finding.observed.get("restated_by"):
        fate = "now 0" if share == -1 else moved_by(1, 1 + share)
        yield finding.subject, f"has changed for past periods, and a typical one is {fate}"
