"""Averages, division and percentiles. Whole-number division is sqlglot's to translate."""

from sqlglot import exp

from semantic.warehouse.dialects.engine import Engine, call
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.types import family, parse_type

_EXACT = (exp.PercentileCont, exp.PercentileDisc)
_BY_ARRAYS = ("trino", "bigquery")
"""They have no exact percentile as an aggregate."""
_NOISE = 10_000
"""Keeps a float's error from costing a whole last place when it is cut."""


def unrounded_average(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """Most engines round the average of integers or decimals to about the precision of the input."""
    if isinstance(node, exp.Avg) and engine.family != "postgres" and not isinstance(node.this, exp.Distinct):
        return exp.Avg(this=exp.cast(node.this, "double"))
    return None


def guarded_division(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """A zero divisor gives no value, not an error that costs every other group its answer."""
    if not isinstance(node, exp.Div):
        return None
    dividend, divisor, is_typed = node.this.copy(), node.expression.copy(), node.args.get("typed")
    if not is_typed and engine.family in ("spark", "snowflake"):  # They round a quotient of decimals.
        dividend = exp.cast(dividend, "double")
    if not (isinstance(divisor, exp.Nullif) or divisor.is_number):
        divisor = call("NULLIF", divisor, 0)
    return exp.Div(this=dividend, expression=divisor, typed=is_typed)


def exact_percentile(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """On Trino and Spark, sqlglot silently writes an approximate percentile for an exact one."""
    function: exp.Expr
    if isinstance(node, exp.WithinGroup) and isinstance(node.this, _EXACT):
        [order] = node.expression.expressions
        if order.args.get("desc") and engine.family in ("trino", "spark"):
            raise EvaluationError(f"a percentile in descending order cannot be exact on {engine.dialect}")
        if order.args.get("desc"):
            return None
        value, fraction, function = order.this, node.this.this, node.this
    elif isinstance(node, _EXACT) and node.expression:
        value, fraction, function = node.this, node.expression, node
    elif isinstance(node, exp.Median):
        value, fraction, function = node.this, exp.Literal.number(0.5), node
    elif isinstance(node, exp.ApproxQuantile) and engine.family in ("postgres", "redshift"):
        # One has only exact ones, and the other's approximate one is discrete.
        return _within_group("percentile_cont", node.this, node.args["quantile"], engine)
    elif isinstance(node, exp.ApproxQuantile) and engine.family == "trino":  # It takes no decimals.
        return call("approx_percentile", exp.cast(node.this, "double"), node.args["quantile"])
    else:
        return None

    if isinstance(node.parent, exp.Window | exp.Filter):
        raise EvaluationError(
            f"a percentile cannot be exact on {engine.dialect}; set `use_approximate_percentile`"
        )
    if isinstance(function, exp.PercentileDisc):
        return _discrete(value, fraction, engine)
    return _cut_to(_scale(value, engine), _continuous(value, fraction, engine), engine)


def _discrete(value: exp.Expr, fraction: exp.Expr, engine: Engine) -> exp.Expr:
    if engine.family not in _BY_ARRAYS:
        return _within_group("percentile_disc", value, fraction, engine)
    return _ranked(value, call("greatest", call("ceil", call("count", value) * fraction), 1), engine)


def _continuous(value: exp.Expr, fraction: exp.Expr, engine: Engine) -> exp.Expr:
    if engine.family not in _BY_ARRAYS:
        return _within_group("percentile_cont", value, fraction, engine)
    value, rank = exp.cast(value, "double"), (call("count", value) - 1) * fraction + 1
    below, above = (_ranked(value, call(function, rank), engine) for function in ("floor", "ceil"))
    return exp.paren(below + (above - below) * exp.paren(rank - call("floor", rank)))


def _within_group(function: str, value: exp.Expr, fraction: exp.Expr, engine: Engine) -> exp.Expr:
    order = exp.Ordered(this=value.copy(), nulls_first=engine.family == "spark")
    return exp.WithinGroup(this=call(function, fraction), expression=exp.Order(expressions=[order]))


def _ranked(value: exp.Expr, rank: exp.Expr, engine: Engine) -> exp.Expr:
    """NULL sorts last or is left out, so it takes no rank."""
    if engine.family == "bigquery":
        ordered = exp.Order(
            this=exp.IgnoreNulls(this=value.copy()),
            expressions=[exp.Ordered(this=value.copy(), nulls_first=True)],
        )
        place = [exp.cast(rank, "bigint")]
        return exp.Bracket(this=call("ARRAY_AGG", ordered), expressions=place, offset=1, safe=True)
    values = call("array_sort", call("array_agg", value))
    return call("element_at", values, call("nullif", exp.cast(rank, "bigint"), 0))


def _scale(value: exp.Expr, engine: Engine) -> int:
    """The places that a decimal is declared with, and 0 for any other type."""
    select = value.find_ancestor(exp.Select)
    if isinstance(value, exp.Case) and not value.args.get("default"):  # A metric's filter.
        value = value.args["ifs"][0].args["true"]
    if select is None:
        return 0
    probe = exp.select(value.as_("value"))
    probe.set("from_", select.args["from_"].copy() if select.args.get("from_") else None)
    probe.set("joins", [join.copy() for join in select.args.get("joins") or ()])
    probe.set("with_", _ctes_in_sight(select))
    kind = engine.type_of(probe)
    parsed = parse_type(kind, engine.dialect)
    digits = parsed.expressions if parsed and family(kind, engine.dialect) == "decimal" else []
    return int(digits[1].name) if len(digits) == 2 else 0


def _ctes_in_sight(select: exp.Select) -> exp.With | None:
    ctes: list[exp.Expr] = []
    node: exp.Expr | None = select
    inside: set[int] = set()
    while node is not None:
        inside.add(id(node))
        own = node.args["with_"].expressions if node.args.get("with_") else []
        ctes[:0] = own[: next((at for at, cte in enumerate(own) if id(cte) in inside), None)]
        node = node.parent
    return exp.With(expressions=[cte.copy() for cte in ctes]) if ctes else None


def _cut_to(scale: int, value: exp.Expr, engine: Engine) -> exp.Expr:
    """DuckDB gives a percentile of decimals no more places than they have."""
    if not scale:
        return value
    whole = call("round", exp.cast(value, "double") * (10**scale * _NOISE))
    units = exp.Div(this=whole, expression=exp.Literal.number(_NOISE), typed=True)
    if engine.family == "spark":
        cut: exp.Expr = exp.cast(exp.cast(units, "bigint"), "double")
    else:
        cut = call("truncate" if engine.family == "trino" else "trunc", units)
    return exp.paren(exp.cast(cut, "double") / 10**scale)
