"""`init`: profile, propose, try, write."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from semantic.commands.init.columns import Columns
from semantic.commands.init.dbt_tests import take_over_tests
from semantic.commands.init.draft import Clause, Draft, Note
from semantic.commands.init.freshness import measure_schedules, propose_freshness
from semantic.commands.init.keys import propose_keys
from semantic.commands.init.ranges import Ranges
from semantic.commands.init.side_files import render
from semantic.commands.init.trial import keep_what_passes
from semantic.engine.selection import select_metrics
from semantic.engine.session import Session
from semantic.engine.views import view_of
from semantic.io.files import editing, write_text
from semantic.project.layout import LoadOptions
from semantic.project.loader import load_manifest
from semantic.project.manifest import Manifest
from semantic.results.report import document
from semantic_contracts.json_codec import NOT_IN_JSON, AsObject, to_json
from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Planner
from semantic_contracts.model.catalog import AbsentError
from semantic_contracts.model.context import Context
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import EvaluationError, invalid
from semantic_lineage.core.logs import passed_over

LARGE_TABLE = 10_000_000
_HEADER = """\
Proposed by `semantic init` on {day}, when all of it passed. The file is yours: edit it and commit it.
Ranges leave room for seasons, growth and noise, but not for a halving.
A column's rules are written once, and guard every metric that reads the column."""


@dataclass(frozen=True)
class Proposal:
    files: Mapping[str, tuple[str, ...]]
    """Each file that was written, relative to the project, with its metrics."""
    rules: Mapping[str, int]
    """How often each key was written."""
    dbt_tests: int
    """How many of those rules take over a test of dbt's."""
    left_alone: tuple[str, ...]
    """The selected metrics that already had a contract."""
    notes: tuple[AsObject[Note], ...]
    settings: Mapping[str, str]
    """Those that are worth adding to semantic.yml."""
    options: LoadOptions = field(metadata=NOT_IN_JSON)
    """How the project was loaded. The contracts pass under the same options."""

    def to_json(self) -> dict[str, Any]:
        files = [{"file": file, "metrics": list(metrics)} for file, metrics in self.files.items()]
        return document(**to_json(self) | {"files": files})


def init(manifest: Manifest, select: Sequence[str], now: datetime) -> Proposal:
    if not manifest.contracts:
        hint = "declare `semantic_models:` and `metrics:`; `semantic demo` writes an example"
        raise invalid("nothing to write contracts for: the project has no metrics", hint=hint)
    draft = Draft()
    with Session(manifest) as session:
        context = session.context(view_of(manifest, now))
        selected = select_metrics(select, manifest, context.metrics)
        left_alone = tuple(metric for metric in selected if manifest.contracts[metric].location())
        bare = tuple(metric for metric in selected if metric not in left_alone)
        context = _computable(replace(context, selected=bare, watches=manifest.settings.watches), draft)
        planner = session.planner(context.view)
        _propose(manifest, context, planner, draft)
        is_large = not manifest.settings.full_scan_every and _has_a_large_table(context, planner)
        keep_what_passes(session, context, draft)
    rules = Counter(clause.key for clause in draft.clauses if clause.value is not None)
    _allow_unread_columns(context, draft)
    return Proposal(
        files=_write(manifest, draft, _HEADER.format(day=now.astimezone(manifest.zone).date())),
        rules=rules,
        dbt_tests=sum(bool(clause.dbt_test) for clause in draft.clauses),
        left_alone=left_alone,
        notes=tuple(draft.notes),
        settings={"full_scan_every": "7 days"} if is_large else {},
        options=manifest.options,
    )


def _computable(context: Context, draft: Draft) -> Context:
    """The other metrics get no block, so that a later `init` can give them a whole one."""
    reasons: dict[str, str] = {}
    for metric in context.selected:
        try:
            context.require_computable(metric)
        except EvaluationError as error:
            is_unbuilt = isinstance(error, AbsentError) and error.subject in context.catalog.built
            reasons[metric] = str(error) + ("; build it, or pass --virtual" if is_unbuilt else "")
    if reasons and len(reasons) == len(context.selected):
        raise EvaluationError(f"no metric without a contract can be computed: {next(iter(reasons.values()))}")
    for reason in dict.fromkeys(reasons.values()):
        draft.note(
            listed(metric for metric in reasons if reasons[metric] == reason), f"no contract: {reason}"
        )
    return replace(context, selected=tuple(metric for metric in context.selected if metric not in reasons))


def _propose(manifest: Manifest, context: Context, planner: Planner, draft: Draft) -> None:
    for contract in manifest.contracts.values():
        for declared in contract.source_columns:
            for key in declared.model_fields_set:
                draft.claim(context.column_name(declared.table, declared.column), key)
    columns = Columns(context, planner)
    # What the team told dbt comes before what the data happens to hold.
    take_over_tests(manifest, context, columns, draft)
    columns.propose_value_sets(draft)
    propose_keys(context, planner, draft)
    schedules = measure_schedules(context, planner)
    propose_freshness(context, schedules, draft)
    settle = {
        trace.name: max((schedules[table].settle for table in trace.tables), default=0)
        for trace in context.metrics.traces(context.selected)
    }
    Ranges(context, planner, settle).propose(draft)
    columns.propose_classes(draft)


def _has_a_large_table(context: Context, planner: Planner) -> bool:
    """Only one whose rows have a time can be read in parts."""
    tables = {table for trace in context.metrics.traces(context.metrics.contracts) for table in trace.tables}
    for table in sorted(tables):
        with passed_over(EvaluationError):
            if (
                context.clock(table).rows
                and planner.result(TableAggregate(table, count_where())) >= LARGE_TABLE
            ):
                return True
    return False


def _allow_unread_columns(context: Context, draft: Draft) -> None:
    """A key that no metric reads still shows when its table's rows are doubled."""
    unread = defaultdict(list)
    for clause in draft.clauses:
        if clause.column and clause.column not in context.metrics.trace(clause.metric).columns:
            unread[clause.metric].append(str(clause.column))
    for metric, columns in unread.items():
        evidence = (
            f"Allows the rules on {listed(dict.fromkeys(columns), most=3)}, which it does not read itself."
        )
        draft.clauses.append(Clause(metric, "severity", {"lineage_mismatch": None}, evidence))


def _write(manifest: Manifest, draft: Draft, header: str) -> dict[str, tuple[str, ...]]:
    """One file for each semantic model, with its metrics in the project's order."""
    by_model: dict[str, list[Clause]] = defaultdict(list)
    for metric in manifest.contracts:
        if clauses := [clause for clause in draft.clauses if clause.metric == metric]:
            by_model[manifest.layer.models_of(metric)[0].name] += clauses
    with editing(manifest.root):
        # Two files with the same clauses would not load.
        if (
            load_manifest(manifest.root, replace(manifest.options, compile=False)).contracts
            != manifest.contracts
        ):
            raise EvaluationError("the project's contracts changed meanwhile, so nothing was written")
        return {
            _create(manifest.root, model, render(clauses, header)): tuple(
                dict.fromkeys(c.metric for c in clauses)
            )
            for model, clauses in by_model.items()
        }


def _create(root: Path, model: str, text: str) -> str:
    stem = "contracts/" + re.sub(r"\W", "_", model.lower()) + "_metrics"
    names = (f"{stem}_{number}.yml" if number > 1 else f"{stem}.yml" for number in count(1))
    file = next(name for name in names if not ((root / name).exists() or (root / name).is_symlink()))
    write_text(root, file, text)
    return file
