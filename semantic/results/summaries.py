"""An incident in a few lines for a metric's owner. Alerts and the report both show these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from semantic.results.impacts import change_named, impacts
from semantic.results.incidents import Incident, has_a_cause
from semantic.results.labels import Labels, data_named, day_named, joined, period_named, table_named
from semantic_contracts.findings import Finding, Kind, Outcome, Status, Symptom
from semantic_contracts.model.ledger import MetricRecord
from semantic_contracts.wording import clip, counted, listed, quoted

_MOST_IMPACTS = 3
_MOST_DASHBOARDS = 5
_LONGEST_REASON = 300
_FAR_BACK = timedelta(days=14)
# They say nothing of whether a number is right.
_NOTICES = (
    *(Kind.PII, Kind.RETENTION, Kind.DEPRECATION),
    *(Kind.LINEAGE_MISMATCH, Kind.COMPATIBILITY, Kind.CONTRACT_CHANGE),
)


@dataclass(frozen=True)
class DashboardLink:
    name: str
    url: str = ""
    owner: str = ""


@dataclass(frozen=True)
class Summary:
    """Whole sentences, any of which may be empty but the headline."""

    headline: str
    level: Status
    """For these metrics. A failed rule that is not known to move them is a warning."""
    since: str = ""
    impacts: Sequence[str] = ()
    why: str = ""
    who: str = ""
    dashboards: Sequence[DashboardLink] = ()
    more_dashboards: int = 0


@dataclass(frozen=True)
class Circumstances:
    """What a summary says that the findings do not."""

    reader: str = ""
    began: date | None = None
    found: datetime | None = None
    """When a run first saw it."""
    today: date | None = None
    owners: Sequence[str] = ()
    """Of its metrics."""
    menders: Mapping[str, bool] = field(default_factory=dict)
    """Who mends it, and whether they can be told."""
    records: Mapping[str, MetricRecord] = field(default_factory=dict)


def summarise(incident: Incident, labels: Labels, known: Circumstances) -> Summary:
    lead, metrics = incident.findings[0], incident.metrics
    moved = impacts(incident.findings, labels)
    for metric, effect in _effects_of_edits(incident, labels, known):
        moved[metric] = [effect, *moved.get(metric, ())]
    headline = _headline(incident, labels, moved)
    lines = [] if _is_late(lead) else [each[0] for each in moved.values()]
    if len(moved) == 1 and lines:
        lines = next(iter(moved.values()))
    lines = [f"{line}." for line in lines if line != headline]
    if lines[_MOST_IMPACTS:]:
        rest = len(lines) - _MOST_IMPACTS
        lines = lines[:_MOST_IMPACTS] + [f"{counted(rest, 'more metric')} moved too."] * (len(moved) > 1)
    unmoved = [name for name in metrics if name not in moved]
    if _is_late(lead) and metrics[1:]:
        lines = [f"Waiting: {listed(map(labels.label, metrics))}."]
    elif moved and unmoved and not (lead.is_edit or _is_late(lead)):
        lines.append(f"No effect was seen on {labels.named(unmoved)}.")
    is_unharmed = metrics and not moved and lead.kind not in (Kind.SCHEMA, Kind.FRESHNESS)
    is_only_near = is_unharmed and incident.level == Status.FAIL and not lead.is_edit
    names = dict.fromkeys(name for finding in incident.findings for name in finding.exposures)
    dashboards = [
        DashboardLink(each.label, each.url, each.owner)
        if (each := labels.exposures.get(name))
        else DashboardLink(name)
        for name in names
    ]
    return Summary(
        headline=_capitalised(headline),
        level=Status.WARN if is_only_near else incident.level,
        since=_since(known),
        impacts=lines,
        why=_why(incident, labels, headline),
        who=_who(incident, known),
        dashboards=dashboards[:_MOST_DASHBOARDS],
        more_dashboards=len(dashboards[_MOST_DASHBOARDS:]),
    )


def ending_of(finding: Finding, labels: Labels) -> str:
    """It speaks only of this finding, since others may still be open for the same metric."""
    if finding.outcome not in (None, Outcome.APPROVED, Outcome.UNDONE):
        return labels.in_words(finding.message)
    name = labels.label(finding.subject) if finding.subject in finding.metrics else data_named(finding)
    if finding.level == Status.ERROR:
        return _capitalised(f"{'the warehouse' if name == 'warehouse' else name} can be checked again")
    reviewed = finding.outcome or "approved or undone"
    sentences = {
        Kind.VALUE_RANGE: f"{name} is back within its range",
        Kind.MAX_CHANGE: f"{name} is back to normal",
        Kind.ANOMALY: f"{name} is back to normal",
        Kind.RESTATEMENT: f"{name} is again what was reported for its closed months",
        Kind.FRESHNESS: f"{name} has arrived",
        Kind.REJECTION: f"{name} is being loaded again; what was rejected before is not sent again by itself",
        Kind.LINEAGE_CHANGE: f"the change to {name} was {reviewed}",
        Kind.CONTRACT_CHANGE: f"the removal of {name} was {reviewed}",
    }
    return _capitalised(sentences.get(finding.kind, f"the problem with {name} is mended"))


def _is_late(finding: Finding) -> bool:
    return finding.kind == Kind.FRESHNESS and finding.level != Status.ERROR


def _headline(incident: Incident, labels: Labels, moved: Mapping[str, list[str]]) -> str:
    lead, metrics = incident.findings[0], incident.metrics
    named, verb = labels.named(metrics), "are" if metrics[1:] else "is"
    if _is_late(lead):
        tables = [table_named(each.subject) for each in incident.findings if _is_late(each)]
        waiting = counted(len(metrics), "metric") if metrics[1:] else named
        late = f"the {listed(dict.fromkeys(tables), most=2)} data is late"
        return f"{late}; {waiting} {verb} waiting" if metrics else late
    if lead.kind == Kind.REJECTION and metrics and not moved:
        return f"{data_named(lead)} is being rejected, so {named} may be incomplete"
    if not metrics or lead.kind in _NOTICES:
        return labels.in_words(lead.message)
    if incident.level == Status.ERROR or (incident.blocked and not moved):
        return f"{named} could not be checked"
    if lead.is_edit:
        return f"a change to {named} needs approval"
    if len(moved) == 1:
        return next(iter(moved.values()))[0]
    if not moved:
        return f"the data behind {named} has a problem"
    if all(each.kind == Kind.RESTATEMENT for each in incident.findings):
        return f"closed months have changed for {labels.named(list(moved))}"
    return f"{labels.named(list(moved))} {'are wrong' if _has_a_fault(incident) else 'moved unusually'}"


def _effects_of_edits(incident: Incident, labels: Labels, known: Circumstances) -> Iterator[tuple[str, str]]:
    """On each metric's latest whole month."""
    edited = dict.fromkeys(
        name for finding in incident.findings if finding.is_edit for name in finding.metrics
    )
    for name in (name for name in edited if name in known.records):
        for month, (was, now) in list(known.records[name].moved.items())[-1:]:
            when = period_named(f"{month}-01", "month")
            yield name, f"{labels.label(name)} {when} goes {change_named(name, was, now, labels)}"


def _has_a_fault(incident: Incident) -> bool:
    lead = incident.findings[0]
    return lead.subject not in lead.metrics or any(each.is_fault for each in lead.evidence[:1])


def _since(known: Circumstances) -> str:
    if known.began:
        days = (known.today - known.began).days if known.today else 0
        ago = f", {days:,} days ago" if days > 1 else ""
        if known.found and known.found.date() - known.began > _FAR_BACK:
            ago += f", though it was first seen on {day_named(known.found)}"
        return f"{known.began:%A} {day_named(known.began)}{ago}"
    return f"First seen on {day_named(known.found)} at {known.found:%H:%M %Z}" if known.found else ""


def _why(incident: Incident, labels: Labels, headline: str) -> str:
    lead = incident.findings[0]
    if lead.level == Status.ERROR:
        reason = labels.in_words(lead.message) + (f": {lead.seen}" if lead.seen else "")
    elif renamed := lead.observed.get("renamed"):
        pairs = listed((f"{quoted(new)} where it had {quoted(old)}" for old, new in renamed.items()), most=3)
        reason = f"a value seems to have been renamed: {data_named(lead)} now has {pairs}"
    elif _is_late(lead) and "loaded_at" in lead.observed:
        reason = labels.in_words(f"it was {lead.seen}".replace(", at ", ", on ", 1))
    elif has_a_cause(lead):
        is_edit = any(each.symptom == Symptom.SQL_CHANGE for each in lead.evidence[:1])
        reason = f"the SQL of {lead.causes[0]} was edited" if is_edit else incident.shared_cause
    elif lead.subject in lead.metrics and not lead.is_edit and lead.kind not in (*_NOTICES, Kind.SCHEMA):
        reason = "no fault was found in the data behind it"
    elif labels.in_words(lead.message) == headline:
        return ""
    elif lead.is_edit:
        reason = listed((labels.in_words(each.message) for each in incident.findings if each.is_edit), most=2)
    else:
        reason = labels.in_words(lead.message.replace(lead.subject, data_named(lead), 1))
    return clip(_capitalised(reason.replace(" NULL ", " empty ")), _LONGEST_REASON) + "."


def _who(incident: Incident, known: Circumstances) -> str:
    def named(owners: Sequence[str]) -> str:
        others = [name for name in owners if name != known.reader]
        words = ["you"] * (known.reader in owners) + others[:3]
        return joined(words + [counted(len(others) - 3, "other")] * (len(others) > 3))

    lead, owners = incident.findings[0], named(known.owners or incident.owners) or "its owner"
    if lead.is_edit or (lead.kind == Kind.CONTRACT_CHANGE and "version" not in lead.observed):
        return f"It is up to {owners} to approve the change, or to have it undone."
    if lead.kind in _NOTICES:
        return ""
    if known.menders:
        told = (
            "They have been told." if any(known.menders.values()) else "No alert reaches them, so tell them."
        )
        task = f"It is up to {named(list(known.menders))} to mend it."
        return task if known.reader in known.menders else f"{task} {told}"
    if _has_a_fault(incident) or incident.level == Status.ERROR:
        return f"It is up to {owners} to pass this on to whoever runs the pipeline."
    return f"It is up to {owners} to accept this as real, or to have it looked into."


def _capitalised(text: str) -> str:
    """A name such as `raw.orders` keeps its case."""
    is_a_word = text.partition(" ")[0].rstrip(",").isalpha()
    return text[:1].upper() + text[1:] if is_a_word else text
