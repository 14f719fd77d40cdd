"""The life of a finding, as values: no project, no warehouse and no stored state."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import pytest

from semantic_contracts.advance import advance
from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import Finding, Kind, RuleKey, Status
from semantic_contracts.model.state import Mute, RunState

AT = datetime(2026, 3, 31, tzinfo=UTC)
RULE = RuleKey(Kind.VALUE_SET, "raw.orders.status", "", "revenue")
OTHER_RULE = RULE._replace(metric="refunds")
FINDING = Finding(
    id="a1",
    kind=RULE.kind,
    level=Status.WARN,
    subject=RULE.subject,
    message="it has a new value",
    metrics=("revenue",),
    owners=("finance",),
    substance=frozenset({"lost"}),
)


def raising(*rules, **changes):
    finding, rules = replace(FINDING, **changes), rules or (RULE,)
    return Evaluation(AT, [finding], (), dict.fromkeys(rules, finding.level), {finding.id: set(rules)})


def giving(status, rule=RULE):
    return Evaluation(AT, outcomes={rule: status})


@dataclass
class Runs:
    resolve_after: int = 1
    state: RunState = field(default_factory=RunState)

    def listeners(self, finding):
        return finding.owners

    def passes_to_resolve(self, finding):
        return self.resolve_after

    def then(self, evaluation):
        self.state, transitions = advance(self.state, evaluation, self)
        return [(each.step, *each.listeners) for each in transitions]


@pytest.fixture
def runs():
    runs = Runs()
    assert runs.then(raising()) == [("opened", "finance")]
    return runs


def test_a_finding_is_told_once_and_so_is_its_end(runs):
    assert runs.then(raising()) == []
    assert runs.then(giving(Status.PASS)) == [("resolved", "finance")]
    assert runs.then(giving(Status.PASS)) == []
    assert runs.then(raising()) == [("opened", "finance")]


def test_advancing_changes_nothing_that_it_is_given(runs):
    prior, known = runs.state, dict(runs.state.open_findings)
    assert advance(prior, giving(Status.PASS), runs) == advance(prior, giving(Status.PASS), runs)
    assert prior.open_findings == known


def test_new_words_are_no_news_but_a_new_fact_or_level_is(runs):
    assert runs.then(raising(message="it is said in another way", hint="See the docs.")) == []
    assert runs.then(raising(substance=frozenset({"lost", "held"}))) == [("changed", "finance")]
    assert runs.then(raising()) == []
    assert runs.then(raising(level=Status.FAIL)) == [("changed", "finance")]
    assert runs.then(raising()) == []


@pytest.mark.parametrize(
    "blind",
    [
        giving(Status.ERROR),
        giving(Status.SKIPPED),
        giving(Status.PASS, OTHER_RULE),
        giving(Status.PASS, RULE.virtual),
    ],
)
def test_a_run_that_did_not_see_it_pass_leaves_it_open(runs, blind):
    assert runs.then(blind) == []
    assert list(runs.state.open_findings) == [FINDING.id]


def test_a_deleted_rule_retires_its_finding_and_does_not_resolve_it(runs):
    assert runs.then(Evaluation(AT, is_whole=True)) == [("retired", "finance")]
    assert not runs.state.open_findings


def test_it_is_resolved_only_after_enough_passes_in_a_row(runs):
    runs.resolve_after = 2
    steps = [runs.then(each) for each in (giving(Status.PASS), raising(), *[giving(Status.PASS)] * 2)]
    assert steps == [[], [], [], [("resolved", "finance")]]


def test_a_shared_finding_ends_for_each_metric_as_it_recovers(runs):
    shared = raising(RULE, OTHER_RULE, metrics=("revenue", "refunds"), owners=("finance", "support"))
    assert runs.then(shared) == [("changed", "support")]
    assert runs.then(replace(raising(), outcomes={RULE: Status.WARN, OTHER_RULE: Status.PASS})) == [
        ("resolved", "support")
    ]
    assert runs.then(giving(Status.PASS)) == [("resolved", "finance")]


def test_a_new_listener_hears_of_what_is_open(runs):
    assert runs.then(raising(owners=("finance", "data"))) == [("repeated", "data")]


def test_a_mute_ends_with_a_reminder_or_with_its_finding(runs):
    runs.state = replace(runs.state, mutes={FINDING.id: Mute(AT, "known")})
    assert runs.then(raising(muted_until=AT, substance=frozenset({"held"}))) == [("changed",)]
    assert runs.then(raising()) == [("repeated", "finance")]
    runs.then(giving(Status.PASS))
    assert not runs.state.mutes
