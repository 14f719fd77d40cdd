"""`slaProperties`: freshness and retention become guarantees, and the end of life dates a deprecation."""

import re
from datetime import timedelta

from semantic.formats.odcs.draft import OdcsDraft, put
from semantic.formats.odcs.relationships import steps_of
from semantic_contracts.findings import Kind
from semantic_contracts.spec.durations import parse_duration
from semantic_metrics.spec.base import LocatedDict

UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
PROSE = re.compile(r"(?:available )?within ([0-9.]+ [a-z]+)( of [a-z ]+)?")
"""A wording that says no more than its length of time, and so is kept in an SLA's `description`."""
_KINDS = {
    **dict.fromkeys(("latency", "ly", "freshness"), Kind.FRESHNESS),
    **dict.fromkeys(("retention", "re"), Kind.RETENTION),
}
_SCHEDULES = ("frequency", "fy", "timeofavailability")
_READ = {"property", "value", "unit", "element"}
_ISO_DURATION = re.compile(
    r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?"
)


def read_service_levels(document: LocatedDict, drafts: list[OdcsDraft]) -> None:
    levels = document.get("slaProperties", ())
    # A table has one time column, and freshness has the first call on it.
    for written in sorted(levels, key=lambda each: _KINDS.get(each["property"].lower()) != Kind.FRESHNESS):
        elements = written.get("element") or document.get("slaDefaultElement") or ""
        for element in elements.split(","):
            targets = _targets(element.strip(), drafts)
            for draft, steps in targets:
                _apply(written, draft, steps)
            for draft in () if targets else drafts:
                _keep(written, draft)
                if kind := _KINDS.get(written["property"].lower()):
                    reason = f"`{written['property']}` is about `{element.strip()}`, which is not in `schema`"
                    draft.skip(reason, written.origin.of("element"), None, kind)


def _targets(element: str, drafts: list[OdcsDraft]) -> list[tuple[OdcsDraft, list[str]]]:
    if not element:
        return [(draft, []) for draft in drafts]
    steps = steps_of(element)
    return (
        [(draft, steps[1:]) for draft in drafts if steps[1:] and draft.is_called(steps[0])]
        or [(draft, steps) for draft in drafts if draft.column(steps)]
        or [(draft, []) for draft in drafts if draft.is_called(element) or draft.is_called(steps[0])]
        or [(draft, steps) for draft in drafts if len(drafts) == len(steps) == 1]
    )


def _apply(written: LocatedDict, draft: OdcsDraft, steps: list[str]) -> None:
    name, where = written["property"].lower(), written.origin.location
    if kind := _KINDS.get(name):
        try:
            _guarantee(written, kind, draft, draft.column_name(steps))
        except ValueError as error:
            draft.skip(f"`{written['property']}` {error}", where, None, kind)
        else:
            is_worded = written.get("description") == draft.guaranteed(kind)
            if written.keys() <= _READ | ({"description"} if is_worded else set()):
                return
    elif name in _SCHEDULES:
        reason = f"`{written['property']}` is a schedule, which the rows do not show; `latency` is checked"
        draft.skip(reason, where, None, Kind.FRESHNESS)
    elif name in ("endoflife", "el") and (day := re.match(r"\d{4}-\d\d-\d\d", str(written["value"]))):
        for column in draft.columns:
            if "deprecated" in column.field and (not steps or column is draft.column(steps)):
                put(column.field["deprecated"], "remove_after", day[0], where)
    _keep(written, draft)


def _keep(written: LocatedDict, draft: OdcsDraft) -> None:
    kept = draft.contract["meta"].setdefault("slaProperties", [])
    if written not in kept:
        kept.append(written)


def _guarantee(written: LocatedDict, kind: Kind, draft: OdcsDraft, column: str) -> None:
    value, unit = str(written["value"]), written.get("unit", "").lower()
    if kind == Kind.RETENTION and unit == "m":
        raise ValueError("is in `m`, which may be minutes or months")
    text = _length(value, unit)
    timed_by = draft.contract.get("loaded_at_field")
    if column and timed_by not in (None, column):
        raise ValueError(f"is measured on `{column}`, but this table's age is read from `{timed_by}`")
    if column:
        put(draft.contract, "loaded_at_field", column, written.origin.of("element"))
    earlier = draft.guaranteed(kind)
    if earlier and length_in(earlier) <= parse_duration(text):
        return
    worded = PROSE.fullmatch(written.get("description", "")) if kind == Kind.FRESHNESS else None
    draft.guarantee(kind, worded[0] if worded and worded[1] == text else text, written.origin.location)


def length_in(guarantee: str) -> timedelta:
    worded = PROSE.fullmatch(guarantee)
    return parse_duration(worded[1] if worded else guarantee)


def _length(value: str, unit: str) -> str:
    if (iso := _ISO_DURATION.fullmatch(value)) and any(iso.groups()):
        parts = [(n, name) for n, name in zip(iso.groups(), reversed(UNITS.values()), strict=True) if n]
        seconds = sum(parse_duration(f"{n} {name}").total_seconds() for n, name in parts)
        value, unit = parts[0] if len(parts) == 1 else (f"{seconds:.0f}", "s")
    name = UNITS.get(unit, unit)
    text = f"{value} {name}{'s' if name in UNITS.values() and value != '1' else ''}".strip()
    parse_duration(text)
    return text
