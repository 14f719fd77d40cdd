"""A renamed metric is the same metric: its approvals, findings and ledger go with it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from semantic_contracts.findings import RuleKey, Subject, finding_id
from semantic_contracts.model.state import CheckedMetric, OpenFinding, RunState
from semantic_lineage.core.errors import InvalidError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.layer import SemanticLayer


def following_renames(state: RunState, layer: SemanticLayer) -> RunState:
    if not (names := _renames(state, layer)):
        return state
    reviews = {names.get(name, name): each for name, each in state.reviews.items()}
    definitions: dict[str, str] = {}
    for old, new in names.items():
        review = reviews[new]
        earlier = {"approved": state.approved.get(old), "passed": state.passed.get(old)}
        aliased = {role: each.with_aliases(names) for role, each in earlier.items() if each}
        definitions |= {each.id: each.text for each in aliased.values()}
        ids = {role: each.id for role, each in aliased.items()}
        # An edit that awaits approval is reported again, under the new name, by the next run.
        reviews[new] = replace(review, approved=ids.get("approved"), passed=ids.get("passed"), reported=None)
    checked = {name: each for name, each in state.checked.items() if name not in names}
    for old, new in names.items():
        known = state.checked.get(old) or CheckedMetric()
        checked[new] = replace(known, formerly=tuple(name for name in (*known.formerly, old) if name != new))
    return replace(
        state,
        reviews=reviews,
        definitions={**state.definitions, **definitions},
        checked=checked,
        baselines=state.baselines.renaming(names),
        offers={id: offer.renaming(names) for id, offer in state.offers.items()},
        open_findings={id: _renamed(known, names) for id, known in state.open_findings.items()},
        renamed=names,
    )


def kept_ids(findings: Iterable[OpenFinding]) -> dict[str, str]:
    """A pager knows an open finding by its id, so that outlasts a renaming of its metric."""
    return {
        id: known.finding.id
        for known in findings
        for key in known.rules
        if key.subject == key.metric == known.finding.subject
        and (id := finding_id(key.kind, key.subject, key.built.variant)) != known.finding.id
    }


def _renames(state: RunState, layer: SemanticLayer) -> dict[str, str]:
    """A metric that is gone, where one that is new has the very same definition."""
    gone = [name for name in state.checked if name not in layer.metrics]
    new = [name for name in layer.metrics if name not in state.checked and name not in state.reviews]
    by_definition, names = dict[str, list[str]](), {}
    for name in new if gone else ():
        by_definition.setdefault(layer.describe(name), []).append(name)
    for old in gone if new else ():
        for earlier in filter(None, (state.passed.get(old), state.approved.get(old))):
            with passed_over(InvalidError):
                if old not in names and (alike := by_definition.get(earlier.layer.describe(old))):
                    names[old] = alike.pop(0)
    return names


def _renamed(known: OpenFinding, names: Mapping[str, str]) -> OpenFinding:
    def new(name: str) -> str:
        return names.get(name, name)

    finding = known.finding
    if finding.subject in names and not (finding.about and finding.about.table):
        finding = replace(finding, subject=new(finding.subject), about=Subject(metric=new(finding.subject)))
    rules = (
        RuleKey(kind, new(subject) if subject == metric else subject, variant, new(metric))
        for kind, subject, variant, metric in known.rules
    )
    return replace(
        known,
        finding=replace(finding, metrics=tuple(map(new, finding.metrics))),
        rules=frozenset(rules),
        metrics=tuple(map(new, known.metrics)),
    )
