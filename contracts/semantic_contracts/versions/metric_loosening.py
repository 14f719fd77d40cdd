"""The ways in which a metric's new contract asks less than its old one."""

from collections.abc import Iterator
from datetime import timedelta

from semantic_contracts.findings import Kind
from semantic_contracts.spec.fields import PiiClass
from semantic_contracts.spec.metric import MetricContract, SourceColumn, ValueRange
from semantic_contracts.wording import counted, listed, quoted, span


def loosenings(old: MetricContract, new: MetricContract) -> Iterator[str]:
    for bounds in old.value_range:
        if not any(_is_as_strict(other, bounds) for other in new.value_range):
            alike = [other for other in new.value_range if _scope(other) == _scope(bounds)]
            yield f"the range {_range(bounds)} " + (f"is now {_range(alike[0])}" if alike else "was removed")
    for column in old.source_columns:
        yield from _column_loosenings(
            column, [other for other in new.source_columns if _name(other) == _name(column)]
        )
    for limit in old.max_change:
        if not any(other.grain == limit.grain and other.percent <= limit.percent for other in new.max_change):
            yield f"the limit of {limit.percent:g}% change each {limit.grain} was raised or removed"
    for watch in old.anomaly:
        if not any(
            o.grain == watch.grain and o.min_change_percent <= watch.min_change_percent for o in new.anomaly
        ):
            yield f"the watch for anomalies each {watch.grain} was relaxed or removed"
    for table in sorted({"", *old.freshness_exceptions, *new.freshness_exceptions}):
        before, after = old.age_limit(table)[0], new.age_limit(table)[0]
        if before and (after is None or after > before):
            what = f"the freshness limit of {span(before)}" + (f" on {table}" if table else "")
            yield f"{what} " + (f"is now {span(after)}" if after else "was removed")
    for kind in Kind:
        was, now = (contract.level(kind) for contract in (old, new))
        if was and (now is None or now.rank > was.rank):
            yield f"`{kind}` went from {was} to {now or 'off'}"


def _scope(bounds: ValueRange) -> tuple[object, ...]:
    return bounds.grain, sorted(name.lower() for name in bounds.group_by)


def _is_as_strict(new: ValueRange, old: ValueRange) -> bool:
    return (
        _scope(new) == _scope(old)
        and (old.min is None or (new.min is not None and new.min >= old.min))
        and (old.max is None or (new.max is not None and new.max <= old.max))
        and new.periods >= old.periods
        and new.settle <= old.settle
        and new.alert_on_breach >= old.alert_on_breach
    )


def _range(bounds: ValueRange) -> str:
    remarks = {
        f" over {counted(bounds.periods, 'period')}": bounds.periods > 1,
        f" after {span(bounds.settle)}": bool(bounds.settle),
        ", without alerts": not bounds.alert_on_breach,
    }
    return bounds.phrase + "".join(remark for remark, applies in remarks.items() if applies)


def _name(column: SourceColumn) -> str:
    return f"{column.table}.{column.column}".lower()


def _column_loosenings(old: SourceColumn, successors: list[SourceColumn]) -> Iterator[str]:
    name, is_personal = _name(old), old.pii_classification not in (None, PiiClass.NONE)
    sets = [set(new.expected_values) for new in successors if new.expected_values is not None]
    if old.expected_values is not None and not sets:
        yield f"the value set on {name} was removed"
    elif old.expected_values is not None and (
        added := set.intersection(*sets) - {*old.expected_values, None}
    ):
        values = counted(len(added), "more value") if is_personal else listed(sorted(map(quoted, added)))
        yield f"{name} now also allows {values}"
    for rule in (
        "required",
        "unique",
        "references",
        "cardinality",
        "type",
        "enum",
        "constraints",
        "pattern",
        "format",
        "distribution",
    ):
        if getattr(old, rule) and not any(
            new.model_dump()[rule] == old.model_dump()[rule] for new in successors
        ):
            yield f"{name}'s `{rule}` was changed or removed"
    for rule in ("where", "tolerance"):
        if successors and all(
            new.model_dump()[rule] not in (None, old.model_dump()[rule]) for new in successors
        ):
            yield f"{name} has another `{rule}`"
    longest = max((new.window or timedelta.max for new in successors), default=timedelta.max)
    if longest < (old.window or timedelta.max):
        yield f"{name} is now judged only over the last {span(longest)}"
    if is_personal and all(new.pii_classification in (None, PiiClass.NONE) for new in successors):
        yield f"{name} is no longer classed as {old.pii_classification}"
