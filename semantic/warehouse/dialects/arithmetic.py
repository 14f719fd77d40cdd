"""Averages and division. Whole-number division is sqlglot's to translate."""

from sqlglot import exp

from semantic.warehouse.dialects.engine import Engine, call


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
