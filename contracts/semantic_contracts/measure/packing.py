"""Several queries as one statement. BigQuery bills a column once however often a statement reads it."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from semantic_lineage.core.errors import EvaluationError

_Rows = list[tuple[Any, ...]]


def packed(queries: Sequence[exp.Query]) -> tuple[exp.Query, Callable[[_Rows], list[_Rows]]]:
    """One row, with each query's rows as an array of structs. With it comes what takes them apart."""
    arrays = []
    for place, (query, names) in enumerate(map(_with_names, queries)):
        order = exp.column("row_order") if "row_order" in query.named_selects else exp.Literal.number(0)
        cells = (order, *(exp.column(name.copy()) for name in names))
        members = [
            exp.PropertyEQ(this=exp.to_identifier(f"c{at}"), expression=each) for at, each in enumerate(cells)
        ]
        rows = exp.Select(expressions=[exp.Struct(expressions=members)])
        rows.from_(query.subquery("part", copy=False), copy=False)
        arrays.append(exp.Array(expressions=[rows]).as_(f"part_{place}", copy=False))
    return exp.Select(expressions=arrays), _apart


def _apart(rows: _Rows) -> list[_Rows]:
    ordered = (sorted(array, key=lambda struct: struct["c0"]) for array in rows[0])
    return [[tuple(struct.values())[1:] for struct in array] for array in ordered]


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
