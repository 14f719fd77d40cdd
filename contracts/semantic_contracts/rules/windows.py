"""A rule with a `window` misses no rows between two runs, and bad rows are not mended by growing old."""

from dataclasses import replace
from datetime import datetime

from semantic_contracts.findings import Detail, Ending, Outcome, Status
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.baselines import Baselines, BrokenPeriod, JudgedPeriods
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.periodic import RETIRED_AFTER
from semantic_contracts.wording import instant


def catching_up(rule: Rule) -> Rule:
    """Its window reaches back to the last run at least."""
    through = _record(rule).through if rule.window and not rule.context.is_ahead else None
    if rule.window and through and datetime.fromisoformat(through) < rule.context.now - rule.window:
        return _reaching(rule, datetime.fromisoformat(through))
    return rule


def judge_window(rule: Rule, results: Results) -> Verdict:
    assert rule.window
    now, verdict = rule.context.now, rule.judge(results)
    earlier = next(iter(_record(rule).broken.values()), None)
    if verdict.findings:
        start = earlier.since if earlier else (rule.context.rows_since or now - rule.window).isoformat()
        return _recording(rule, verdict, BrokenPeriod(now, now.isoformat(), start))
    if not earlier:
        return _recording(rule, verdict)

    start = earlier.since
    wider = _reaching(rule, datetime.fromisoformat(start)).judge(results)
    if not wider.findings:
        return _recording(rule, verdict)
    since = instant(datetime.fromisoformat(start).astimezone(rule.context.zone))
    if now - earlier.found_at >= RETIRED_AFTER and not rule.context.is_ahead:
        text = f"{rule.subject} was never mended in the rows loaded since {since}"
        return _recording(rule, replace(verdict, ending=Ending(Outcome.NEVER_MENDED, text)))
    note = Detail("later", f"the rows in its window are right, and these were loaded since {since}")
    findings = tuple(
        replace(
            finding,
            level=Status.WARN,
            is_past=True,
            details=(*finding.details, note),
            hint=f"If they are to stay, run {rule.accept_command}.",
        )
        for finding in wider.findings
    )
    offer = _recording(rule, Verdict()).baselines
    return _recording(rule, replace(wider, findings=findings, offer=offer), earlier)


def _reaching(rule: Rule, start: datetime) -> Rule:
    return replace(rule, context=replace(rule.context, rows_since=start))


def _recording(rule: Rule, verdict: Verdict, broken: BrokenPeriod | None = None) -> Verdict:
    record = JudgedPeriods(rule.context.now.isoformat(), {broken.since: broken} if broken else {})
    return replace(verdict, baselines=verdict.baselines.updated(Baselines(periods={_name(rule): record})))


def _record(rule: Rule) -> JudgedPeriods:
    """A rule whose window was edited takes over what it knew under the old one."""
    records = rule.context.baselines.periods
    earlier = (each for name, each in records.items() if name.startswith(f"{rule.key.name}\t"))
    return records.get(_name(rule)) or next(earlier, JudgedPeriods())


def _name(rule: Rule) -> str:
    """Rules that differ only in their windows share a key."""
    return f"{rule.key.name}\t{rule.window}"
