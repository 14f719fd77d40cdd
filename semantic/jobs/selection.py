"""`--select`: metrics by name, by pattern, by `tag:`, or by a table or model that they read."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from semantic.project.contents import Contents
from semantic_contracts.definitions import tables_under
from semantic_contracts.metrics import Metrics
from semantic_lineage.names import did_you_mean
from semantic_lineage.problems import InvalidError, Problem


def select_metrics(selectors: Iterable[str], contents: Contents, metrics: Metrics) -> tuple[str, ...]:
    """All metrics where there is no selector. One that matches nothing is a mistake, not a pass."""
    words = selector_words(selectors)
    if not words:
        return tuple(contents.contracts)
    matches = {word: metrics_matching(word, contents, metrics) for word in words}
    if problems := [
        _matches_nothing(word, contents)
        for word in words
        if not (matches[word] or selected_datasets([word], contents))
    ]:
        raise InvalidError(problems)
    chosen = set().union(*matches.values())
    return tuple(metric for metric in contents.contracts if metric in chosen)


def selector_words(selectors: Iterable[str]) -> list[str]:
    return [word for selector in selectors for word in selector.replace(",", " ").split() or [selector]]


def selected_datasets(selectors: Iterable[str], contents: Contents) -> frozenset[str] | None:
    """The contracted tables that are selected by name or by owner. None where there is no selector."""
    words = [word.lower().rpartition(":")[::2] for word in selector_words(selectors)]
    by_name = [contents.tables.name_of(pattern) for kind, pattern in words if kind in ("", "source", "model")]
    by_owner = [pattern for kind, pattern in words if kind == "owner"]
    chosen = frozenset(
        table
        for table, dataset in contents.datasets.items()
        if any(fnmatchcase(table, pattern) for pattern in by_name)
        or any(fnmatchcase(owner.lower(), pattern) for owner in dataset.owner for pattern in by_owner)
    )
    return chosen if words else None


def selected_models(selectors: Iterable[str], contents: Contents) -> list[str]:
    words = (word for word in selector_words(selectors) if not metrics_matching(word, contents, None))
    names = (contents.tables.name_of(word.lower().removeprefix("model:")) for word in words)
    return [name for name in names if name in contents.models and not contents.is_virtual]


def tables_feeding(selectors: Iterable[str], contents: Contents, metrics: Metrics | None) -> set[str]:
    """What is selected and all above it. The metrics below a selected table add nothing to that."""
    words = selector_words(selectors)
    tables, named = set(selected_datasets(words, contents) or ()), set()
    known = {*contents.tables.by_name, *contents.models.upstream(contents.models)}
    for word in words:
        kind, _, pattern = word.lower().rpartition(":")
        if matches := metrics_matching(word, contents, None):
            named |= matches
        elif kind in ("", "source", "model"):
            tables |= {table for table in known if fnmatchcase(table, contents.tables.name_of(pattern))}
    return {
        *contents.models.upstream(sorted(tables)),
        *(table for trace in (metrics.traces(named) if metrics else ()) for table in trace.tables),
        *(column.table for metric in named for column in contents.contracts[metric].source_columns),
    }


def metrics_matching(word: str, contents: Contents, metrics: Metrics | None) -> set[str]:
    """Without `metrics`, and so without lineage, a table selects none."""
    kind, _, pattern = word.lower().rpartition(":")
    specs = contents.layer.metrics
    if kind == "tag":
        return {
            name
            for name, spec in specs.items()
            if any(fnmatchcase(tag.lower(), pattern) for tag in spec.tags)
        }
    if kind == "owner":
        return {
            name
            for name in specs
            if any(fnmatchcase(owner.lower(), pattern) for owner in contents.owners[name])
        }
    named = (
        {name for name in specs if fnmatchcase(name.lower(), pattern)} if kind in ("", "metric") else set()
    )
    if named or metrics is None or kind not in ("", "source", "model"):
        return named
    pattern = contents.tables.name_of(pattern)
    tables = (table for table in tables_under(contents.layer, contents.models) if fnmatchcase(table, pattern))
    return {metric for table in tables for metric in metrics.reading(table)}


def _matches_nothing(word: str, contents: Contents) -> Problem:
    word = word.removeprefix("source:")
    if contents.tables.name_of(word) in contents.tables.by_name:
        return Problem(f"no metric reads `{word}`, so it selects nothing")
    tags = {f"tag:{tag}" for spec in contents.layer.metrics.values() for tag in spec.tags}
    names = [*contents.contracts, *contents.datasets, *tags, *tables_under(contents.layer, contents.models)]
    return Problem(f"`{word}` selects nothing", hint=did_you_mean(word, names))
