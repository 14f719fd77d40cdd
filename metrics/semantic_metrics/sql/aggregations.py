"""The SQL of the nine aggregations, over all of a scan's rows or those that meet a condition."""

from sqlglot import exp

from semantic_metrics.resolve.definitions import Aggregate, Percentile
from semantic_metrics.resolve.expressions import is_null, when
from semantic_metrics.spec.semantic_models import Aggregation

ROLL_UPS = {
    Aggregation.SUM: Aggregation.SUM,
    Aggregation.COUNT: Aggregation.SUM,
    Aggregation.SUM_BOOLEAN: Aggregation.SUM,
    Aggregation.MIN: Aggregation.MIN,
    Aggregation.MAX: Aggregation.MAX,
}
"""The aggregations that can be computed from subtotals, and what combines those."""


def aggregate_sql(
    aggregate: Aggregate, value: exp.Expr, only_where: exp.Expr | None, *, grouped: bool
) -> exp.Expr:
    """What filtering first would give: a group in which no row meets `only_where` has no value."""
    value = _row_value(aggregate.aggregation, value)
    if only_where:
        value = when(only_where, value)
    if aggregate.percentile:
        return _percentile(value, aggregate.percentile)
    match aggregate.aggregation:
        case Aggregation.MIN:
            return exp.Min(this=value)
        case Aggregation.MAX:
            return exp.Max(this=value)
        case Aggregation.AVERAGE:
            return exp.Avg(this=value)
        case Aggregation.COUNT_DISTINCT:
            count = exp.Count(this=exp.Distinct(expressions=[value]))
            return when(some_row(only_where.copy()), count) if only_where and grouped else count
        case _:
            return exp.Sum(this=value)


def some_row(condition: exp.Expr) -> exp.Expr:
    """Whether any row of the group meets `condition`."""
    matches = exp.Count(this=when(condition, exp.Literal.number(1)))
    return exp.GT(this=matches, expression=exp.Literal.number(0))


def _row_value(aggregation: Aggregation, value: exp.Expr) -> exp.Expr:
    one, zero = exp.Literal.number(1), exp.Literal.number(0)
    match aggregation:
        case Aggregation.COUNT:  # a sum, as in MetricFlow, so that no rows give NULL
            return one if isinstance(value, exp.Literal) else when(is_null(value), zero, one)
        case Aggregation.SUM_BOOLEAN:
            return when(value, one, zero)
        case _:
            return value


def _percentile(value: exp.Expr, percentile: Percentile) -> exp.Expr:
    fraction = exp.Literal.number(percentile.fraction)
    # Few engines approximate a discrete percentile, and the exact one is as good an answer.
    if percentile.approximate and not percentile.discrete:
        return exp.ApproxQuantile(this=value, quantile=fraction)
    function = exp.PercentileDisc if percentile.discrete else exp.PercentileCont
    order = exp.Order(expressions=[exp.Ordered(this=value, nulls_first=False)])
    return exp.WithinGroup(this=function(this=fraction), expression=order)
