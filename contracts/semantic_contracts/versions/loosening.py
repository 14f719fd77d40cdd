"""The ways in which a new contract, of a metric or of a dataset, asks less than the old one."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal

from semantic_contracts.findings import Kind
from semantic_contracts.spec.dataset import Condition, DatasetContract, DatasetField, Guarantees
from semantic_contracts.spec.fields import Bounds, FieldRules, PiiClass, RowScope, Tolerance
from semantic_contracts.spec.guarantees import age_limit, deadline, retention, unique_key
from semantic_contracts.spec.metric import MetricContract, Restatement, SourceColumn, ValueRange
from semantic_contracts.versions.widening import holds
from semantic_contracts.wording import counted, listed, quoted, span

_BOUND = re.compile(r"([<>])(=?)(-?[0-9]+(?:\.[0-9]+)?)")
_EXTRA_COLUMNS = ("allow", "warn", "fail")


def metric_loosenings(old: MetricContract, new: MetricContract) -> Iterator[str]:
    for bounds in old.value_range:
        alike = [other for other in new.value_range if _scope(other) == _scope(bounds)]
        if not any(_range_is_as_strict(other, bounds) for other in alike):
            yield f"the range {_range(bounds)} " + (f"is now {_range(alike[0])}" if alike else "was removed")
    for column in old.source_columns:
        # A rule is kept while any entry for that column keeps it.
        successors: list[FieldRules] = [each for each in new.source_columns if _name(each) == _name(column)]
        losses = [dict(_column_loosenings(column, each)) for each in successors or [FieldRules()]]
        lost = (text for rule, text in losses[0].items() if all(rule in others for others in losses))
        yield from (f"{_name(column)}: {text}" for text in lost)
    for limit in old.max_change:
        if not any(other.grain == limit.grain and other.percent <= limit.percent for other in new.max_change):
            yield f"the limit of {limit.percent:g}% change each {limit.grain} was raised or removed"
    for watch in old.anomaly:
        floors = (other.min_change_percent for other in new.anomaly if other.grain == watch.grain)
        if not any(floor <= watch.min_change_percent for floor in floors):
            yield f"the watch for anomalies each {watch.grain} was relaxed or removed"
    if old.restatement and not _is_held_as_closely(new.restatement, old.restatement):
        yield "the limit on restatements was relaxed or removed"
    for table in sorted({"", *old.freshness_exceptions, *new.freshness_exceptions}):
        before, after = old.age_limit(table)[0], new.age_limit(table)[0]
        if before and (after is None or after > before):
            what = f"the freshness limit of {span(before)}" + (f" on {table}" if table else "")
            yield f"{what} " + (f"is now {span(after)}" if after else "was removed")
    yield from _lowered_levels(old, new)


def metric_rules(contract: MetricContract) -> list[str]:
    """What goes when the metric does."""
    limit = contract.age_limit("")[0]
    columns = {_name(each): dict(_column_loosenings(each, FieldRules())) for each in contract.source_columns}
    return [
        *(f"the range {_range(bounds)}" for bounds in contract.value_range),
        *(f"the rules on {name} ({'; '.join(rules)})" for name, rules in columns.items() if rules),
        *(f"the limit of {each.percent:g}% change each {each.grain}" for each in contract.max_change),
        *(f"the watch for anomalies each {each.grain}" for each in contract.anomaly),
        *(["the limit on restatements"] if contract.restatement else []),
        *([f"the freshness limit of {span(limit)}"] if limit else []),
    ]


def _is_held_as_closely(new: Restatement | None, old: Restatement) -> bool:
    """Without `percent` the limit is learned, and may come to be any."""
    if new is None or new.after > old.after:
        return False
    return new.percent == old.percent or (new.percent is not None and new.percent <= (old.percent or 0))


def table_loosenings(old: DatasetContract, new: DatasetContract) -> Iterator[str]:
    if old.compatibility not in ("none", new.compatibility) and new.compatibility != "full":
        yield f"`compatibility` went from {old.compatibility} to {new.compatibility}"
    if _EXTRA_COLUMNS.index(new.extra_columns) < _EXTRA_COLUMNS.index(old.extra_columns):
        yield f"`extra_columns` went from {old.extra_columns} to {new.extra_columns}"
    yield from _guarantee_loosenings(old.guarantees, new.guarantees)
    yield from dict(_scope_loosenings(old, new)).values()
    for condition in old.conditions:
        if not any(_is_as_strict(other, condition) for other in new.conditions):
            name = condition.name or condition.sql or condition.query
            yield f"the condition `{name}` was changed or removed"
    yield from _lowered_levels(old, new)
    if dropped := {each.team for each in old.consumers} - {each.team for each in new.consumers}:
        yield f"it no longer lists {listed(sorted(dropped))} among its consumers"
    if freed := {*map(str.lower, old.retired)} - {*map(str.lower, new.retired)}:
        yield f"`retired` no longer holds {listed(sorted(freed))}"


def field_loosenings(old: DatasetField, new: DatasetField) -> Iterator[str]:
    # The `compatibility` mode judges these.
    by_mode = ("required", "type", *(["enum"] if new.enum is not None else []))
    yield from (text for rule, text in _column_loosenings(old, new) if rule not in by_mode)
    was, now = ((each.deprecated and each.deprecated.remove_after) or date.max for each in (old, new))
    if now < was < date.max:
        yield f"its removal was brought forward from {was} to {now}"


def _column_loosenings(old: FieldRules, new: FieldRules) -> Iterator[tuple[str, str]]:
    """Each after a name for the rule that was lost."""
    if old.required and not new.required:
        yield "required", "its `required` was removed"
    if old.type and not (new.type and holds(old.type, new.type)):
        yield "type", f"its `type` went from {old.type} to {new.type or 'any'}"
    for rule in ("unique", "pattern", "format", "references", "cardinality"):
        was, now = getattr(old, rule), getattr(new, rule)
        if was and was != now and (rule, now) != ("cardinality", "one_to_one"):
            yield rule, f"its `{rule}` " + (f"went from {was} to {now}" if now else "was removed")
    is_personal = old.pii_classification not in (None, PiiClass.NONE)
    for key, values in old.value_sets.items():
        if key not in new.value_sets:
            yield key, f"its `{key}` was removed"
        elif added := {*new.value_sets[key]} - {*values}:
            shown = counted(len(added), "more value") if is_personal else listed(sorted(map(quoted, added)))
            yield key, f"it now also allows {shown}"
    for constraint in old.constraints:
        if not any(_implies(other, constraint) for other in new.constraints):
            yield constraint, f"its constraint `{constraint}` was relaxed or removed"
    for limit in ("mean", "null_rate", "shares"):
        was, now = (getattr(each.distribution, limit, None) for each in (old, new))
        if was and (now is None or now > was):
            yield limit, f"the limit of {was:g}% on its `{limit}` was raised or removed"
    yield from _scope_loosenings(old, new)
    if is_personal and new.pii_classification in (None, PiiClass.NONE):
        yield "pii_classification", f"it is no longer classed as {old.pii_classification}"


def _lowered_levels(
    old: MetricContract | DatasetContract, new: MetricContract | DatasetContract
) -> Iterator[str]:
    for kind in Kind:
        was, now = old.level(kind), new.level(kind)
        if was and (now is None or now.rank > was.rank):
            yield f"`{kind}` went from {was} to {now or 'off'}"


def _name(column: SourceColumn) -> str:
    return f"{column.table}.{column.column}".lower()


def _scope(bounds: ValueRange) -> tuple[object, ...]:
    return bounds.grain, sorted(name.lower() for name in bounds.group_by)


def _range_is_as_strict(new: ValueRange, old: ValueRange) -> bool:
    is_as_wide = new.periods >= old.periods and new.settle <= old.settle
    return _is_within(new, old) and is_as_wide and new.alert_on_breach >= old.alert_on_breach


def _range(bounds: ValueRange) -> str:
    remarks = {
        f" over {counted(bounds.periods, 'period')}": bounds.periods > 1,
        f" after {span(bounds.settle)}": bool(bounds.settle),
        ", without alerts": not bounds.alert_on_breach,
    }
    return bounds.phrase + "".join(remark for remark, applies in remarks.items() if applies)


def _guarantee_loosenings(old: Guarantees, new: Guarantees) -> Iterator[str]:
    # Fresher is no loss. Retention cuts both ways: some need the history, and some need it gone.
    for name, kept in (
        ("freshness", _is_as_fresh(new.freshness or "", old.freshness or "")),
        ("retention", _retained(new.retention or "") == _retained(old.retention or "")),
        ("uniqueness", all(any(key <= former for key in _keys(new)) for former in _keys(old))),
    ):
        was, now = getattr(old, name), getattr(new, name)
        if was and not kept:
            yield f"the {name} guarantee `{_prose(was)}` " + (
                f"is now `{_prose(now)}`" if now else "was removed"
            )
    if old.row_count and not _is_within(new.row_count or Bounds(), old.row_count):
        yield "the bounds on its row count were widened or removed"


def _scope_loosenings(old: RowScope, new: RowScope) -> Iterator[tuple[str, str]]:
    was, now = old.tolerance or Tolerance(), new.tolerance or Tolerance()
    if now.rows > was.rows or now.percent > was.percent:
        yield "tolerance", f"its tolerance went from {was} to {now}"
    if new.where and _squeezed(new.where) != _squeezed(old.where):
        yield "where", "its rules have a new `where`"
    if new.window and new.window < (old.window or timedelta.max):
        yield "window", f"it is now judged only over the last {span(new.window)}"


def _is_as_strict(new: Condition, old: Condition) -> bool:
    is_same = _squeezed(new.sql or new.query) == _squeezed(old.sql or old.query)
    return is_same and _is_within(new, old) and not any(_scope_loosenings(old, new))


def _is_within(new: Bounds, old: Bounds) -> bool:
    return (old.min is None or (new.min is not None and new.min >= old.min)) and (
        old.max is None or (new.max is not None and new.max <= old.max)
    )


def _implies(new: str, old: str) -> bool:
    ours, theirs = (_BOUND.fullmatch(_squeezed(each)) for each in (new, old))
    if not (ours and theirs and ours[1] == theirs[1]):
        return _squeezed(new) == _squeezed(old)
    sign = 1 if ours[1] == ">" else -1
    return (sign * Decimal(ours[3]), not ours[2]) >= (sign * Decimal(theirs[3]), not theirs[2])


def _is_as_fresh(new: str, old: str) -> bool:
    if (limit := age_limit(new)) and (former_limit := age_limit(old)):
        return limit <= former_limit
    if (due := deadline(new)) and (former_due := deadline(old)):
        return due.zone == former_due.zone and due.at <= former_due.at
    return _squeezed(new) == _squeezed(old)


def _retained(prose: str) -> timedelta | str:
    return retention(prose) or _squeezed(prose)


def _keys(guarantees: Guarantees) -> list[set[str]]:
    """Prose with no plain meaning stands for itself."""
    written = guarantees.uniqueness or ()
    is_several = not isinstance(written, str) and not all(isinstance(each, str) for each in written)
    keys = (_prose(key) for key in (written if is_several else [written]) if key)
    return [set(unique_key(key) or [key]) for key in keys]


def _prose(written: str | tuple[str | tuple[str, ...], ...]) -> str:
    return written if isinstance(written, str) else ", ".join(map(_prose, written))


def _squeezed(text: str | None) -> str:
    return "".join((text or "").split())
