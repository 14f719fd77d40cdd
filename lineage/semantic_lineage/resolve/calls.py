"""What sqlglot's tree leaves unsaid about a function call."""

import re

from sqlglot import exp

_WINDOW_WRAPPERS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)

# sqlglot takes these for ordinary functions, which GROUP BY ALL would then group by.
_OTHER_AGGREGATES = frozenset(
    {"product", "fsum", "favg", "kahan_sum", "sumkahan", "geomean", "geometric_mean", "mean", "mad", "sem"}
    | {"histogram", "entropy", "arbitrary", "bitstring_agg", "weighted_avg", "wavg", "reservoir_quantile"}
    | {"count_star", "arg_max_null", "arg_min_null", "json_group_array", "json_group_object", "every"}
    | {"histogram_exact", "kurtosis_pop", "arg_max_nulls_last", "arg_min_nulls_last", "jsonb_agg", "map_agg"}
)
_FOLLOWS_ORDER = (
    *(exp.ArrayAgg, exp.GroupConcat, exp.JSONArrayAgg, exp.First, exp.Last, exp.AnyValue),
    *(exp.RowNumber, exp.Ntile, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue),
)
_TAKES_LAMBDA = re.compile(r"(list_|array_?)?(transform|apply|filter|reduce)|columns", re.IGNORECASE)


def is_aggregate(syntax: exp.Expr) -> bool:
    if isinstance(syntax, exp.Anonymous):
        return syntax.name.lower() in _OTHER_AGGREGATES
    return isinstance(syntax, exp.AggFunc)


def is_windowed(function: exp.Expr) -> bool:
    while isinstance(function.parent, _WINDOW_WRAPPERS):
        function = function.parent
    return isinstance(function.parent, exp.Window) and function.arg_key == "this"


def follows_row_order(call: exp.Expr) -> bool:
    """Whether an aggregate or a window gives another result when its rows arrive in another order."""
    if call.find(exp.Order) or isinstance(call.parent, exp.WithinGroup):
        return False
    return bool(call.find(*_FOLLOWS_ORDER, exp.WindowSpec))


def is_json_arrow(syntax: exp.Expr | None, dialect: str) -> bool:
    """sqlglot reads the argument of `coalesce(payload -> 'a')` as a lambda whose variable is `payload`."""
    if not isinstance(syntax, exp.Lambda) or syntax.args.get("colon") or len(syntax.expressions) != 1:
        return False
    if dialect != "duckdb":
        return dialect in ("postgres", "mysql", "sqlite")
    call = syntax.parent
    if call is None or isinstance(call, exp.Columns):
        return False
    takes_lambda = _TAKES_LAMBDA.fullmatch(call.name if isinstance(call, exp.Anonymous) else call.key)
    is_first = syntax is next(call.iter_expressions()) and not isinstance(call.parent, exp.Dot)
    return is_first or not takes_lambda


def listed_length(call: exp.Expr) -> int | None:
    """The number of rows that a function makes, where the SQL spells them out."""
    if isinstance(call, exp.Stack):
        return int(call.name) if call.this.is_int else None
    if isinstance(call, exp.Anonymous) and call.name.lower() == "json_tuple":
        return 1
    return max((len(each.expressions) for each in _listed(call)), default=None)


def listed_cells(call: exp.Expr, width: int) -> list[list[exp.Expr]] | None:
    """For each of the columns that a function makes, the expressions that fill it, if the SQL lists them."""
    if isinstance(call, exp.Stack):
        return [call.expressions[position::width] for position in range(width)]
    lists = _listed(call)
    if len(lists) == width > 1:
        return [each.expressions for each in lists]
    rows = lists[0].expressions if len(lists) == 1 else []
    if (
        width > 1
        and rows
        and all(isinstance(row, exp.Struct | exp.Tuple) and len(row.expressions) == width for row in rows)
    ):
        names = [[cell.name for cell in row.expressions if isinstance(cell, exp.PropertyEQ)] for row in rows]
        if all(each in ([], names[0]) for each in names):  # DuckDB matches fields by name
            return [[row.expressions[position] for row in rows] for position in range(width)]
    return None


def _listed(call: exp.Expr) -> list[exp.Expr]:
    """The lists that a call unnests, if all are written out. A map is its keys and its values."""
    if not isinstance(call, exp.Unnest | exp.Explode | exp.Inline) or isinstance(call, exp.Posexplode):
        return []
    lists = call.expressions if isinstance(call, exp.Unnest) else [call.this, *call.expressions]
    if len(lists) == 1 and isinstance(lists[0], exp.Map | exp.VarMap):
        lists = list(lists[0].iter_expressions())
    is_listed = all(isinstance(each, exp.Array) and not each.find(exp.Query, exp.Columns) for each in lists)
    return lists if is_listed else []
