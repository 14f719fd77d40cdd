"""`window: 7 days` limits a rule to the rows that were loaded in that time."""

from datetime import timedelta

from sqlglot import exp

from semantic_contracts.context import Context
from semantic_contracts.load_times import find_load_time
from semantic_lineage.problems import EvaluationError


def recent_rows(context: Context, table: str, window: timedelta | None) -> exp.Expr | None:
    if window is None:
        return None
    load_time = find_load_time(table, context.catalog, context.zone)
    if load_time is None:
        raise EvaluationError(f"`window` needs a `loaded_at_field` on {table}")
    return load_time.since(context.now - window)
