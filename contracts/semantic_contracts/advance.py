"""From the state before a run, and what the run found, to the state after it. It is a pure function."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import Ending, Kind, Outcome, Status
from semantic_contracts.lifecycle import Policy, advance_findings
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.state import Approval, CheckedMetric, OpenFinding, Review, RunState, Transition


def advance(prior: RunState, evaluation: Evaluation, policy: Policy) -> tuple[RunState, list[Transition]]:
    prior = _without_removed(prior, evaluation)
    evaluation = replace(evaluation, endings={**_ended_reviews(prior, evaluation), **evaluation.endings})
    muted = {key for key, mute in prior.mutes.items() if mute.until > evaluation.at}
    still_open, transitions = advance_findings(prior.open_findings, evaluation, policy, muted)
    state = replace(
        _learned(prior, evaluation),
        has_runs=True,
        checked=checked_after(prior, evaluation),
        open_findings=still_open,
        # A problem that was resolved and comes back is news again.
        mutes={key: mute for key, mute in prior.mutes.items() if key.partition("\n")[0] in still_open},
    )
    if evaluation.definitions:
        state = _reviewed(state, evaluation, evaluation.definitions)
    return state, transitions


def checked_after(prior: RunState, evaluation: Evaluation) -> dict[str, CheckedMetric]:
    checked = dict(prior.checked)
    failed = {metric for each in evaluation.findings if each.level == Status.ERROR for metric in each.metrics}
    failed |= evaluation.virtual  # Their built tables were not read.
    for metric in evaluation.selected if evaluation.definitions else ():
        known = replace(checked.get(metric) or CheckedMetric(), owners=evaluation.owners[metric])
        if evaluation.has_every_kind and not evaluation.is_ahead and metric not in failed:
            known = replace(known, at=evaluation.at, value=evaluation.values.get(metric))
        checked[metric] = known
    return checked


def _without_removed(prior: RunState, evaluation: Evaluation) -> RunState:
    """The entry is noted as taken up, so that it does not approve a second removal."""
    for metric, lock in evaluation.removals.items():
        if metric in prior.checked:
            prior = prior.approving_removal([metric], lock.by, evaluation.at)
            prior = replace(prior, reviews={**prior.reviews, metric: Review(lock=lock.id)})
    return prior


def _ended_reviews(prior: RunState, evaluation: Evaluation) -> dict[str, Ending]:
    raised = {finding.id for finding in evaluation.findings}
    return {
        id: Ending(outcome, known.finding.message)
        for id, known in prior.open_findings.items()
        if id not in raised and (outcome := _end_of_review(known, prior, evaluation))
    }


def _end_of_review(known: OpenFinding, prior: RunState, evaluation: Evaluation) -> Outcome | None:
    finding = known.finding
    if finding.kind == Kind.CONTRACT_CHANGE:
        is_back = finding.subject in prior.checked or finding.subject in prior.renamed
        return Outcome.UNDONE if is_back else Outcome.APPROVED
    compared = [name for name in known.metrics or finding.metrics if name in evaluation.lineage]
    if not (finding.is_edit and compared):
        return None
    is_approved = finding.id in {each.id for each in evaluation.approved} or any(
        name not in prior.awaiting_review or (evaluation.lineage[name].lock and name not in prior.approved)
        for name in compared
    )
    return Outcome.APPROVED if is_approved else Outcome.UNDONE


def _learned(prior: RunState, evaluation: Evaluation) -> RunState:
    if evaluation.is_ahead:  # Periods that have yet to happen say nothing of what is normal.
        return prior
    learned = evaluation.baselines
    if not evaluation.is_whole:
        # The other metrics over a table may be broken, and have yet to be compared with its past.
        learned = learned.without(Baselines(loads=prior.baselines.loads, tables=prior.baselines.tables))
    state = prior.learning(learned, evaluation.offers)
    if not evaluation.is_whole or not evaluation.definitions:
        return state
    # A rule that is deleted and comes back must not catch up on all the time in between.
    names = {name for key in evaluation.outcomes for name in (key.name, key.built.name)}
    removed = prior.checked.keys() - evaluation.owners.keys()  # It may yet be restored.
    periods = {
        name: each
        for name, each in state.baselines.periods.items()
        if name.split("\t")[0] in names or name.partition(" by ")[0] in removed
    }
    return replace(state, baselines=replace(state.baselines, periods=periods))


def _reviewed(state: RunState, evaluation: Evaluation, today: Definitions) -> RunState:
    """A metric whose lineage could not be compared keeps its approved definitions."""
    reviews, approvals = dict(state.reviews), list(state.new_approvals)
    for metric, (against, changes, lock, has_gaps) in evaluation.lineage.items():
        review = state.review_of(metric)
        # Either test fails only where somebody approved while the run went on.
        if changes and not lock:
            if review.approved != today.id:
                reviews[metric] = replace(review, reported=today.id, changes=changes)
        elif review.approved == against:
            taken_up = lock.id if lock else review.lock
            kept = against if has_gaps and against and not changes else today.id
            reviews[metric] = replace(review, approved=kept, reported=None, changes=(), lock=taken_up)
            approvals += [Approval(metric, lock.by, evaluation.at, changes)] if lock else []
    # Edits made after these definitions are suspects when the metric breaks.
    for metric in _cleared(state, evaluation):
        reviews[metric] = replace(reviews.get(metric) or state.review_of(metric), passed=today.id)
    definitions = {**state.definitions, today.id: today.text}
    return replace(state, reviews=reviews, definitions=definitions, new_approvals=approvals)


def _cleared(state: RunState, evaluation: Evaluation) -> Iterator[str]:
    """The metrics whose value passed, that have no rule on it, or that are judged for the first time."""
    # A breached rule that this run left out has not passed.
    left_out = {key: Status.FAIL for known in state.open_findings.values() for key in known.rules}
    statuses = defaultdict(set)
    for key, status in {**left_out, **evaluation.outcomes}.items():
        if key.kind.traits.judges_value:
            statuses[key.metric].add(status)
    judged = {key.metric for key in evaluation.outcomes}
    for metric in evaluation.traced:
        is_first = metric in judged and not state.review_of(metric).passed
        has_passed = statuses[metric] - {Status.SKIPPED} == {Status.PASS}
        if is_first or has_passed or (evaluation.is_whole and not statuses[metric]):
            yield metric
