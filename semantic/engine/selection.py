"""`--select`: metrics by name, by pattern, by `tag:`, or by a table or model that they read."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from semantic.project.manifest import Manifest
from semantic.project.settings import Subscription
from semantic_contracts.findings import Finding, Kind
from semantic_contracts.model.definitions import tables_under
from semantic_contracts.model.graph import BrokenMetric, MetricGraph
from semantic_lineage.core.errors import InvalidError, Problem, invalid, unknown
from semantic_lineage.core.names import ColumnName, did_you_mean, find_name
from semantic_lineage.trace.lineage import Lineage


@dataclass(frozen=True)
class Selection:
    """Which rules a run has."""

    selectors: Sequence[str] = ()
    kinds: Collection[Kind] = ()
    schema_only: bool = False
    sources_only: bool = False

    @property
    def is_whole(self) -> bool:
        return self.has_every_kind and not self.selectors

    @property
    def has_every_kind(self) -> bool:
        return not (self.kinds or self.schema_only or self.sources_only)


def select_metrics(selectors: Iterable[str], manifest: Manifest, metrics: MetricGraph) -> tuple[str, ...]:
    """All metrics where there is no selector. One that matches nothing is a mistake, not a pass."""
    words = selector_words(selectors)
    if not words:
        return tuple(manifest.contracts)
    matches = {word: metrics_matching(word, manifest, metrics) for word in words}
    if problems := [
        _matches_nothing(word, manifest)
        for word in words
        if not (matches[word] or selected_datasets([word], manifest) or select_broken([word], manifest))
    ]:
        raise InvalidError(problems)
    chosen = set().union(*matches.values())
    return tuple(metric for metric in manifest.contracts if metric in chosen)


def select_broken(selectors: Iterable[str], manifest: Manifest) -> dict[str, BrokenMetric]:
    """What such a metric reads is unknown, so only its name or its owner selects it."""
    words = [word.lower().removeprefix("metric:") for word in selector_words(selectors)] or ["*"]
    return {
        name: broken
        for name, broken in manifest.broken.items()
        for spelling in (name, *(f"owner:{owner}" for owner in broken.owners))
        if any(fnmatchcase(spelling.lower(), word) for word in words)
    }


def selector_words(selectors: Iterable[str]) -> list[str]:
    return [word for selector in selectors for word in selector.replace(",", " ").split() or [selector]]


def selected_datasets(selectors: Iterable[str], manifest: Manifest) -> frozenset[str] | None:
    """The contracted tables that are selected by name or by owner. None where there is no selector."""
    words = [word.lower().rpartition(":")[::2] for word in selector_words(selectors)]
    by_name = [manifest.tables.name_of(pattern) for kind, pattern in words if kind in ("", "source", "model")]
    by_owner = [pattern for kind, pattern in words if kind == "owner"]
    chosen = frozenset(
        table
        for table, dataset in manifest.datasets.items()
        if any(fnmatchcase(table, pattern) for pattern in by_name)
        or any(fnmatchcase(owner.lower(), pattern) for owner in dataset.owner for pattern in by_owner)
    )
    return chosen if words else None


def selected_models(selectors: Iterable[str], manifest: Manifest) -> list[str]:
    words = (word for word in selector_words(selectors) if not metrics_matching(word, manifest, None))
    names = (manifest.tables.name_of(word.lower().removeprefix("model:")) for word in words)
    return [name for name in names if name in manifest.models]


def tables_feeding(selectors: Iterable[str], manifest: Manifest, metrics: MetricGraph | None) -> set[str]:
    """What is selected and all above it. The metrics below a selected table add nothing to that."""
    words = selector_words(selectors)
    tables, named = set(selected_datasets(words, manifest) or ()), set()
    known = {*manifest.tables.by_name, *manifest.models.upstream(manifest.models)}
    for word in words:
        kind, _, pattern = word.lower().rpartition(":")
        if matches := metrics_matching(word, manifest, None):
            named |= matches
        elif kind in ("", "source", "model"):
            tables |= {table for table in known if fnmatchcase(table, manifest.tables.name_of(pattern))}
    return {
        *manifest.models.upstream(sorted(tables)),
        *(table for trace in (metrics.traces(named) if metrics else ()) for table in trace.tables),
        *(column.table for metric in named for column in manifest.contracts[metric].source_columns),
    }


def metrics_matching(word: str, manifest: Manifest, metrics: MetricGraph | None) -> set[str]:
    """Without `metrics`, and so without lineage, a table selects none."""
    kind, _, pattern = word.lower().rpartition(":")
    specs = manifest.layer.metrics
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
            if any(fnmatchcase(owner.lower(), pattern) for owner in manifest.owners[name])
        }
    named = (
        {name for name in specs if fnmatchcase(name.lower(), pattern)} if kind in ("", "metric") else set()
    )
    if named or metrics is None or kind not in ("", "source", "model"):
        return named
    pattern = manifest.tables.name_of(pattern)
    tables = (table for table in tables_under(manifest.layer, manifest.models) if fnmatchcase(table, pattern))
    return {metric for table in tables for metric in metrics.reading(table)}


def is_wanted(subscription: Subscription, finding: Finding, manifest: Manifest) -> bool:
    if subscription.kinds and finding.kind not in subscription.kinds:
        return False
    words = selector_words(subscription.select)
    return not words or any(_selects(word, finding, manifest) for word in words)


def _selects(word: str, finding: Finding, manifest: Manifest) -> bool:
    """A table selects what is wrong in it and what it broke, not all that befalls its metrics."""
    if metrics := metrics_matching(word, manifest, None):
        return not metrics.isdisjoint(finding.metrics)
    table = manifest.tables.name_of(word.rpartition(":")[2])
    subjects = (finding.subject, *finding.causes[:1])
    return any(fnmatchcase(subject, table) or fnmatchcase(subject, f"{table}.*") for subject in subjects)


def _matches_nothing(word: str, manifest: Manifest) -> Problem:
    word = word.removeprefix("source:")
    if manifest.tables.name_of(word) in manifest.tables.by_name:
        return Problem(f"no metric reads `{word}`, so it selects nothing")
    tags = {f"tag:{tag}" for spec in manifest.layer.metrics.values() for tag in spec.tags}
    names = [*manifest.contracts, *manifest.datasets, *tags, *tables_under(manifest.layer, manifest.models)]
    return Problem(f"`{word}` selects nothing", hint=did_you_mean(word, names))


def find_subject(typed: str, manifest: Manifest, lineage: Lineage) -> ColumnName | str:
    tables = manifest.table_names
    if (name := manifest.tables.name_of(typed)) in tables:
        return name
    # A column's name may hold a dot, so the table is the longest start that names one.
    splits = [(typed[:at], typed[at + 1 :]) for at in reversed(range(len(typed))) if typed[at] == "."]
    known = (split for split in splits if manifest.tables.name_of(split[0]) in tables)
    written, column = next(known, splits[0] if splits else ("", typed))
    table, column = manifest.tables.name_of(written), column.strip('"`')
    if table in tables:
        if found := find_name(column, lineage.columns(table)):
            return ColumnName(table, found)
        if lineage.relation(table).is_open:
            return ColumnName(table, manifest.models.case.stored(column).shown)
        hint = did_you_mean(column, lineage.columns(table), prefix=f"{table}.")
        raise invalid(f"{table} has no column `{column}`", hint=hint)
    near = (name for name in tables if did_you_mean(written or typed, [name]))
    names = [
        *tables,
        *manifest.contracts,
        *(f"{name}.{column}" for name in near for column in lineage.columns(name)),
    ]
    raise unknown("table or column", typed, did_you_mean(typed, names))
