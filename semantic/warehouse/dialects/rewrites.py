"""Applies every rewrite to a query."""

from sqlglot import exp

from semantic.warehouse.dialects import names, numbers, patterns, text, times
from semantic.warehouse.dialects.engine import AS_WRITTEN, Engine
from semantic.warehouse.dialects.windows import percentiles_as_windows

_REWRITES = (
    numbers.exact_percentile,
    numbers.unrounded_average,
    numbers.guarded_division,
    patterns.same_matches,
    times.period_start,
    times.date_part,
    times.time_cast,
    times.time_beside_text,
    times.comparable_times,
    times.moved_by_months,
    text.lenient_cast,
    text.flag_as_text,
    text.hash_of_text,
    text.json_member,
    text.joined_text,
    names.unreserved_name,
)


def rewrite_for(engine: Engine, tree: exp.Expr) -> None:
    nodes = list(tree.dfs(prune=lambda node: bool(node.meta_get(AS_WRITTEN))))
    for node in reversed(nodes):  # Children first, so that a rewrite never sees its own output.
        for rewrite in _REWRITES:
            if (rewritten := rewrite(node, engine)) is not None:
                node.replace(rewritten).meta.update(node.meta)
                break
    if engine.family == "redshift":
        percentiles_as_windows(tree)
