"""The ways in which a dataset's new contract promises less than its old one, outside any mode's table."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal

from semantic_contracts.findings import Kind
from semantic_contracts.spec.dataset import Bounds, Condition, DatasetContract, DatasetField, Guarantees
from semantic_contracts.spec.fields import PiiClass, RowScope, Tolerance
from semantic_contracts.spec.guarantees import age_limit, deadline, retention, unique_key
from semantic_contracts.wording import listed, span

_BOUND = re.compile(r"([<>])(=?)(-?[0-9]+(?:\.[0-9]+)?)")
_EXTRA_COLUMNS = ("allow", "warn", "fail")


def table_loosenings(old: DatasetContract, new: DatasetContract) -> Iterator[str]:
    if old.compatibility not in ("none", new.compatibility) and new.compatibility != "full":
        yield f"`compatibility` went from {old.compatibility} to {new.compatibility}"
    if _EXTRA_COLUMNS.index(new.extra_columns) < _EXTRA_COLUMNS.index(old.extra_columns):
        yield f"`extra_columns` went from {old.extra_columns} to {new.extra_columns}"
    yield from _guarantee_loosenings(old.guarantees, new.guarantees)
    yield from _scope_loosenings(old, new)
    for condition in old.conditions:
        if not any(_is_as_strict(other, condition) for other in new.conditions):
            name = condition.name or condition.sql or condition.query
            yield f"the condition `{name}` was changed or removed"
    for kind in Kind:
        was, now = old.level(kind), new.level(kind)
        if was and (now is None or now.rank > was.rank):
            yield f"`{kind}` went from {was} to {now or 'off'}"
    if dropped := {each.team for each in old.consumers} - {each.team for each in new.consumers}:
        yield f"it no longer lists {listed(sorted(dropped))} among its consumers"
    if freed := {*map(str.lower, old.retired)} - {*map(str.lower, new.retired)}:
        yield f"`retired` no longer holds {listed(sorted(freed))}"


def field_loosenings(old: DatasetField, new: DatasetField) -> Iterator[str]:
    for rule in ("unique", "pattern", "format", "references", "cardinality"):
        was, now = getattr(old, rule), getattr(new, rule)
        if was and was != now and (rule, now) != ("cardinality", "one_to_one"):
            yield f"its `{rule}` " + (f"went from {was} to {now}" if now else "was removed")
    if old.enum is not None and new.enum is None:
        yield "its `enum` was removed"
    for constraint in old.constraints:
        if not any(_implies(other, constraint) for other in new.constraints):
            yield f"its constraint `{constraint}` was relaxed or removed"
    for limit in ("mean", "null_rate", "shares"):
        was, now = (getattr(each.distribution, limit, None) for each in (old, new))
        if was and (now is None or now > was):
            yield f"the limit of {was:g}% on its `{limit}` was raised or removed"
    yield from _scope_loosenings(old, new)
    unclassed = (None, PiiClass.NONE)
    if old.pii_classification not in unclassed and new.pii_classification in unclassed:
        yield f"it is no longer classed as {old.pii_classification}"
    was, now = ((each.deprecated and each.deprecated.remove_after) or date.max for each in (old, new))
    if now < was < date.max:
        yield f"its removal was brought forward from {was} to {now}"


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


def _scope_loosenings(old: RowScope, new: RowScope) -> Iterator[str]:
    was, now = old.tolerance or Tolerance(), new.tolerance or Tolerance()
    if now.rows > was.rows or now.percent > was.percent:
        yield f"its tolerance went from {was} to {now}"
    if new.where and _squeezed(new.where) != _squeezed(old.where):
        yield "its rules have a new `where`"
    if new.window and new.window < (old.window or timedelta.max):
        yield f"it is now judged only over the last {span(new.window)}"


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
