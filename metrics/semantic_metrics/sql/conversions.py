"""Crediting each conversion to the latest base event before it."""

from sqlglot import exp

from semantic_metrics.resolve.definitions import Matched
from semantic_metrics.resolve.expressions import (
    Namer,
    aliased,
    column,
    equal,
    group_by_first,
    join,
    select_from,
    table,
    where,
)
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.request import Request
from semantic_metrics.spec.grains import coarsest
from semantic_metrics.sql.aggregations import aggregate_sql
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.extracts import Extract, extract
from semantic_metrics.sql.times import in_window


def matched_total(build: QueryBuilder, request: Request, node: Matched, label: str) -> exp.Select:
    base, events = node.base.source, node.events.source
    grain = coarsest(base.grain, events.grain)
    groups = {group.name: group.attributes[base] for group in request.groups}
    base_keys = [Attribute((), key, key.grain) for key, _ in node.keys]
    base_time, exact_time = Attribute((), base.time, grain), Attribute((), base.time)
    starts = extract(
        build,
        f"{base.name}_events",
        base,
        [*base_keys, base_time, exact_time, *groups.values()],
        request.conditions_on(node.base),
        request.time_range,
    )
    keys, time = [Attribute((), key, key.grain) for _, key in node.keys], Attribute((), events.time, grain)
    ends = extract(
        build,
        f"{events.name}_conversions",
        events,
        [*keys, time, node.events.measured],
        node.events.conditions,
    )

    # Conversions that share their keys and time share their base event, so rows need no identity.
    identity = list(dict.fromkeys([*keys, time]))
    distinct = select_from(ends.name, [ends.sql(each) for each in identity]).distinct(copy=False)
    moments = Extract(build.add(f"{events.name}_moments", distinct), ends.columns)
    names = Namer(*groups)
    columns = {each: names.claim(ends.columns[each]) for each in identity}
    recency = names.claim("recency")
    # The groups settle ties, so that the same rows always give the same answer.
    order = [exp.Ordered(this=starts.sql(exact_time), desc=True, nulls_first=False)]
    order += [exp.Ordered(this=starts.sql(each), nulls_first=False) for each in groups.values()]
    rank = exp.Window(
        this=exp.RowNumber(),
        partition_by=[moments.sql(each) for each in identity],
        order=exp.Order(expressions=order),
    )
    candidates = select_from(
        moments.name,
        [
            *(aliased(moments.sql(each), name) for each, name in columns.items()),
            *(aliased(starts.sql(each), name) for name, each in groups.items()),
            aliased(rank, recency),
        ],
    )
    same = [equal(starts.sql(left), moments.sql(right)) for left, right in zip(base_keys, keys, strict=True)]
    join(
        candidates,
        table(starts.name),
        same + in_window(starts.sql(base_time), moments.sql(time), node.window),
    )
    matches = build.add(f"{label}_candidates", candidates)

    value = ends.sql(node.events.measured)
    value = aggregate_sql(node.events, value, None, grouped=bool(groups))
    select = select_from(ends.name, [*(column(name, matches) for name in groups), aliased(value, label)])
    join(select, table(matches), [equal(ends.sql(each), column(columns[each], matches)) for each in identity])
    where(select, [equal(column(recency, matches), exp.Literal.number(1))])
    return group_by_first(select, len(groups))
