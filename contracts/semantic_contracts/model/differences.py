"""Everything that differs for a metric between two versions of the definitions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeVar

from sqlglot import exp

from semantic_contracts.model.build_inputs import RUN_TIME, Parts
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.texts import differing_parts, excerpts, normal, without_values
from semantic_lineage.analysis.changes import Change, changes
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.models import Model, Models
from semantic_lineage.resolve.nodes import within_table
from semantic_lineage.trace.trace import Trace

T = TypeVar("T")
_PACKAGE = re.compile(r"""(_ref\.)(["`])\w+\.(?!v\d)(\w+)\2""")


def changes_to(metric: str, group_by: tuple[str, ...], old: Definitions, new: Definitions) -> list[Change]:
    """Both sides are grouped alike, so an edit to the metric's contracts is no change."""
    if old.id == new.id or new.is_same_for(metric, group_by, old):
        return []
    sides = _aligned(old, new)
    try:
        before = sides.old.trace(metric, group_by)
    except EvaluationError:
        group_by = ()  # The contract groups by something that did not exist then.
        before = sides.old.trace(metric)
    after = sides.new.trace(metric, group_by)
    found = [
        *_of_increments(before, after, sides),
        *_of_sql(before, after, sides, group_by),
        *_of_texts(before, after, sides),
    ]
    if not old.inputs.is_partial:
        found += [*_of_settings(before, after, sides), *_of_functions(after, sides), *_of_seeds(after, sides)]
    return [_without_environment(change, old, new) for change in found]


def functions_called(trace: Trace, definitions: Definitions) -> Iterator[tuple[str, str | None, str]]:
    """The project's functions on its path, each after the column or table that calls it, and that table."""
    functions = definitions.inputs.functions
    for root in [*trace.boundaries, trace.root] if functions else ():
        table = root.place.table if root.place else None
        trees = (node.expression for node in within_table(root) if node.expression)
        names = {call.name.lower() for tree in trees for call in tree.find_all(exp.Anonymous)}
        if table in trace.unresolved and table in definitions.models and not root.column:
            names |= _words(_text_of(definitions, table))
        for name in sorted(names & functions.keys()):
            yield str(root.place or trace.name), table, name


def seeds_read(trace: Trace, definitions: Definitions) -> dict[str, set[str]]:
    return {
        table: {column.column.lower() for column in trace.sources if column.table == table}
        for table in sorted(trace.tables & definitions.inputs.seeds.keys())
    }


@dataclass(frozen=True)
class _Sides:
    old: Definitions
    new: Definitions
    by_text: Mapping[str, tuple[Parts, Parts]]
    """The models that at least one side cannot trace, with their text on each. Neither side has their SQL."""


@lru_cache(maxsize=4)
def _aligned(old: Definitions, new: Definitions) -> _Sides:
    """The same text gets the same SQL on both sides, since dbt's output for it is no edit."""
    before, after, by_text = dict(old.models), dict(new.models), {}
    for name in before.keys() & after.keys():
        was, now = before[name], after[name]
        if was.sql and was.sql == now.sql:
            continue
        texts = _text_of(old, name), _text_of(new, name)
        is_same = old.inputs.is_partial or texts[0] == texts[1]
        if was.sql and now.sql:
            recipe = new.inputs.recipes.get(name)
            varies = RUN_TIME in texts[1].values() or (recipe and recipe == old.inputs.recipes.get(name))
            varies = varies and not (old.inputs.is_partial and recipe is None)
            # Format 1 could not tell a package's model from the project's own of the same name.
            if (varies and is_same) or (old.inputs.is_partial and was.sql == _PACKAGE.sub(r"\1\3", now.sql)):
                before[name] = now
                continue
            if old.models.parses(name) and new.models.parses(name):
                continue
            texts = {"": normal(was.sql)}, {"": normal(now.sql)}
        elif is_same and (was.sql or now.sql):
            before[name] = after[name] = now if now.sql else was
            continue
        by_text[name] = texts
        before[name], after[name] = _untraced(old.models, name), _untraced(new.models, name)
    synonyms = old.models.synonyms
    if old.inputs.is_partial:  # What was taken for a source then, and is now known to be a model, is no edit.
        before, synonyms = after | before, new.models.synonyms
        unseen = {name: text for name, text in new.inputs.increments.items() if name not in old.models}
        inputs = replace(old.inputs, increments={**unseen, **old.inputs.increments})
        old = Definitions(old.models, old.layer, {**new.schemas, **old.schemas}, inputs)

    def rebuilt(side: Definitions, models: dict[str, Model], is_old: bool) -> Definitions:
        names = synonyms if is_old else side.models.synonyms
        is_kept = models == dict(side.models) and names == side.models.synonyms
        return side if is_kept else side.with_models(Models(models.values(), side.models.dialect, names))

    return _Sides(rebuilt(old, before, True), rebuilt(new, after, False), by_text)


def _text_of(side: Definitions, model: str) -> Parts:
    return side.inputs.templates.get(model) or {"": normal(side.models[model].sql or "")}


def _words(parts: Parts) -> set[str]:
    return set(re.findall(r"\w+", " ".join(parts.values()).lower()))


def _untraced(models: Models, name: str) -> Model:
    return replace(models[name], sql=None, inputs=models.inputs(name))


def _of_sql(before: Trace, after: Trace, sides: _Sides, group_by: tuple[str, ...]) -> Iterator[Change]:
    old, new, metric = sides.old, sides.new, after.name
    found = [each for each in changes(before, after) if each.table not in sides.by_text]
    if before.fingerprint != after.fingerprint and found:
        real = changes(old.in_one_form.trace(metric, group_by), new.in_one_form.trace(metric, group_by))
        subjects = {each.subject for each in real}
        found = [each for each in found if each.subject in subjects] or real
    for change in (each for each in found if each.table not in sides.by_text):
        if change.aspect == "definition" and old.layer.describe(metric) != new.layer.describe(metric):
            change = replace(change, old=old.layer.describe(metric), new=new.layer.describe(metric))
        yield change


def _of_texts(before: Trace, after: Trace, sides: _Sides) -> Iterator[Change]:
    for model in sorted(after.models & sides.by_text.keys()):
        was, now = sides.by_text[model]
        if was != now:
            yield Change(model, "text", *differing_parts(was, now), model)
        # Which columns it reads is unknown, so one that it names must stay.
        for column in sorted(before.columns):
            is_input = column.table in sides.new.models.inputs(model) and column.table not in sides.by_text
            if is_input and column.column.lower() in _words(now):
                relation = sides.new.lineage.relation(column.table)
                if not (relation.is_open or after.declares(column) or column in after.columns):
                    yield Change(str(column), "presence", column.column, "", column.table)


def _on_paths(
    before: Trace, after: Trace, sides: _Sides, old: Mapping[str, T], new: Mapping[str, T]
) -> Iterator[tuple[str, T | None, T | None]]:
    """The tables whose value differs. One that was renamed has kept its value."""
    was = {name: old.get(name) for name in before.models | before.tables}
    now = {name: new.get(name) for name in after.models | after.tables}
    for name in sorted(now):
        if name in was or name in sides.old.models:
            if old.get(name) != now[name]:
                yield name, old.get(name), now[name]
        elif now[name] is not None and now[name] not in was.values():
            yield name, None, now[name]
    for name in sorted(was.keys() - now.keys()):
        if name not in sides.new.models and was[name] is not None and was[name] not in now.values():
            yield name, was[name], None


def _of_increments(before: Trace, after: Trace, sides: _Sides) -> Iterator[Change]:
    old, new = sides.old.inputs, sides.new.inputs

    def shown(increment: str | None) -> str:
        return "rebuilt whole each time" if increment is None else increment or "incremental"

    for model, was, now in _on_paths(before, after, sides, old.increments, new.increments):
        if not (old.is_partial and RUN_TIME in (now or "")):
            yield Change(model, "increment", shown(was), shown(now), model)


def _of_settings(before: Trace, after: Trace, sides: _Sides) -> Iterator[Change]:
    old, new = sides.old.inputs.settings, sides.new.inputs.settings
    for table, was, now in _on_paths(before, after, sides, old, new):
        # A macro that comes or goes does so with the text that calls it.
        both = (was or {}).keys() & (now or {}).keys()
        earlier, later = (
            {label: text for label, text in (parts or {}).items() if label in both or " " not in label}
            for parts in (was, now)
        )
        if earlier != later:
            yield Change(table, "setting", *differing_parts(earlier, later), table)


def _of_functions(after: Trace, sides: _Sides) -> Iterator[Change]:
    old, new = sides.old.inputs.functions, sides.new.inputs.functions
    for subject, table, name in functions_called(after, sides.new) if old != new else ():
        if old.get(name, new[name]) != new[name]:
            was, now = excerpts(old[name], new[name])
            yield Change(subject, "function", f"{name}: {was}", f"{name}: {now}", table)


def _of_seeds(after: Trace, sides: _Sides) -> Iterator[Change]:
    for table, read in seeds_read(after, sides.new).items():
        if old := sides.old.inputs.seeds.get(table):
            new = sides.new.inputs.seeds[table]
            if rows := old.changes_to(new, read):
                yield Change(table, "seed", *rows, table)
            types = ({name: each.types[name] for name in read & each.types.keys()} for each in (old, new))
            if any(parts := differing_parts(*types)):
                yield Change(table, "setting", *parts, table)


def _without_environment(change: Change, old: Definitions, new: Definitions) -> Change:
    if change.aspect in ("seed", "type", "presence"):
        return change
    was = without_values(change.old, {**new.inputs.environment, **old.inputs.environment})
    now = without_values(change.new, new.inputs.environment)
    return replace(change, old=was, new=f"{now}, with another value" if was == now != change.new else now)
