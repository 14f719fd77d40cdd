"""Several queries as one statement. BigQuery bills a column once however often a statement reads it."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from semantic_lineage.core.errors import EvaluationError

_Rows = list[tuple[Any, ...]]


def packed(queries: Sequence[exp.Query]) -> tuple[exp.Query, Callable[[_Rows], list[_Rows]]]:
    """Each has columns of its own, so that types need not agree. With it comes what takes the rows apart."""
    named = list(map(_with_names, queries))
    starts = [sum(len(names) for _, names in named[:place]) for place in range(len(named) + 1)]
    parts = []
    for place, (query, names) in enumerate(named):
        own = dict(enumerate(names, starts[place]))
        cells = (exp.column(own[at].copy()) if at in own else exp.null() for at in range(starts[-1]))
        order = exp.column("row_order") if "row_order" in query.named_selects else exp.Literal.number(0)
        select = exp.Select(expressions=[exp.Literal.number(place), order, *cells])
        select.set(
            "expressions", [each.as_(f"c{at}", copy=False) for at, each in enumerate(select.expressions)]
        )
        parts.append(select.from_(query.subquery("part", copy=False), copy=False))
    union = exp.union(*parts, distinct=False, copy=False).subquery("parts", copy=False)

    def apart(rows: _Rows) -> list[_Rows]:
        by_part: list[_Rows] = [[] for _ in named]
        for row in sorted(rows, key=lambda row: row[1]):
            by_part[row[0]].append(row[2 + starts[row[0]] : 2 + starts[row[0] + 1]])
        return by_part

    return exp.select("*").from_(union, copy=False), apart


def _with_names(query: exp.Query) -> tuple[exp.Select, list[exp.Identifier]]:
    """A subquery's columns need names, and its rows lose their order."""
    if not isinstance(query, exp.Select) or query.is_star:
        raise EvaluationError("a query with unknown columns cannot share a statement")
    query, names = query.copy(), dict[str, exp.Identifier]()
    for place, each in enumerate(list(query.expressions)):
        name = each.args.get("alias") if isinstance(each, exp.Alias) else None
        if name is None or name.name.lower() in names:
            name = exp.to_identifier(f"cell_{place}")
            each.replace(each.unalias().as_(name.copy()))
        names[name.name.lower()] = name
    if (order := query.args.get("order")) and query.args.get("limit"):
        query.select(exp.Window(this=exp.RowNumber(), order=order.copy()).as_("row_order"), copy=False)
    return query, list(names.values())
