"""`unique` and `required`, for the keys and the columns that have always kept them."""

from sqlglot import exp

from semantic.commands.init.draft import Clause, Draft, nearest
from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Planner
from semantic_contracts.model.context import Context
from semantic_contracts.watch.table import WatchedTable
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

_FEWEST_ROWS = 100
"""A smaller table may keep either rule by chance."""


def propose_keys(context: Context, planner: Planner, draft: Draft) -> None:
    traces = list(context.metrics.traces(context.selected))
    origins = context.metrics.definitions.lineage.origins
    tested = {(origin, each.key) for each in draft.clauses if each.column for origin in origins(each.column)}
    for name in sorted(
        {table for trace in traces for table in trace.tables} & context.catalog.schemas.keys()
    ):
        table, rows = WatchedTable(context, name), TableAggregate(name, count_where())
        joined = [own.column for own, _ in table.joins]
        keys = [*(key[0] for key in table.keys if len(key) == 1 and table.is_identifier(key[0])), *joined]
        # A NULL in one of these drops a row from a metric, or its value from a sum.
        needed = [*filter(None, [table.time_column]), *joined, *table.numbers]
        counts = {
            (column, rule): TableAggregate(name, _count(table, column, rule))
            for rule, columns in (("unique", keys), ("required", needed))
            for column in columns
        }
        results = planner.measure([rows, *counts.values()])
        for (column, rule), need in counts.items():
            readers = [trace for trace in traces if column in trace.columns]
            readers = readers or [trace for trace in traces if name in trace.tables]
            with passed_over(EvaluationError):
                is_kept = results[need] == results[rows] >= _FEWEST_ROWS
                if is_kept and (column, rule) not in tested and draft.claim(column, rule):
                    evidence = (
                        f"{'no repeat' if rule == 'unique' else 'no NULL'} in {counted(results[rows], 'row')}"
                    )
                    draft.clauses.append(Clause(nearest(readers, name), rule, True, evidence, column))


def _count(table: WatchedTable, column: ColumnName, rule: str) -> exp.Expr:
    value = table.value(column)
    return exp.Count(this=exp.Distinct(expressions=[value]) if rule == "unique" else value)
