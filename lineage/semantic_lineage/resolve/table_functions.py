"""Functions in FROM: UNNEST, FLATTEN, series, file readers and the like."""

import re

from sqlglot import exp

from semantic_lineage.resolve.binding import bind, made_columns
from semantic_lineage.resolve.calls import listed_length
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges
from semantic_lineage.resolve.relations import Field, RowSet, UntraceableError, any_name, part_of
from semantic_lineage.resolve.scope import Scope, column_names
from semantic_lineage.resolve.structs import struct_fields

_ONE_COLUMN_FUNCTIONS = (exp.Unnest, exp.Explode, exp.GenerateSeries)
_KEYS_AND_VALUES = re.compile(r"jsonb?_each(_text)?", re.IGNORECASE)


def table_function(source: exp.Expr, left: Scope) -> tuple[RowSet, exp.Expr]:
    """Whatever a function returns, its columns and its rows come from its arguments.

    Also gives the syntax that holds its alias.
    """
    context = left.context
    call = source if isinstance(source, exp.Unnest) else source.this
    if several := source.args.get("rows_from"):
        call = exp.Unnest(
            expressions=[(each.this if isinstance(each, exp.Table) else each).copy() for each in several]
        )
    if not isinstance(call, exp.Func | exp.Dot):
        raise UntraceableError(f"it reads from `{source.sql(context.dialect)[:60]}`")
    if call.key == "anonymous" and call.name.lower() in ("query", "query_table", "identifier"):
        raise UntraceableError(f"it names a table inside {call.name.lower()}()")
    named = source if source.args.get("alias") else call
    alias, offset = named.args.get("alias"), call.args.get("offset")
    labels = {id(label): Node("label") for label in (alias, offset) if isinstance(label, exp.Expr)}
    for option in call.iter_expressions():  # `header = true` names an option, not a column
        if isinstance(option, exp.EQ) and isinstance(option.this, exp.Column):
            labels[id(option.this)] = Node(f"option {option.this.name.lower()}")
    arguments = call.expressions if isinstance(call, exp.Unnest) else [call]
    operands = [bind(each, left, given=labels) for each in arguments]
    value = Node("call", edges(operands, EdgeKind.TRANSFORMATION))
    value.written = call
    names = column_names(alias, context)
    # BigQuery also spreads the fields of an unnested struct, and Trino and Spark name them one by one.
    is_complete = bool(names) and isinstance(call, _ONE_COLUMN_FUNCTIONS) and context.dialect != "bigquery"
    if len(operands) > 1 and len(operands) == len(names):
        columns = [part_of(each, "0") for each in operands]
    else:
        columns = made_columns(call, value, len(names), left)
    if not names and isinstance(call, exp.Anonymous) and _KEYS_AND_VALUES.fullmatch(call.name):
        names = [context.case.stored("key"), context.case.stored("value")]
    if not names:
        names = [context.case.written(exp.to_identifier(named.alias or _default_name(call)))]
    if offset:
        label = offset if isinstance(offset, exp.Expr) else exp.to_identifier("ordinality")
        names.append(context.case.written(label))
    elif source.args.get("ordinality") and len(names) == 1:
        names.append(context.case.written(exp.to_identifier("ordinality")))
    columns += [part_of(value, str(position)) for position in range(len(columns), len(names))]
    fields = list(map(Field, names, columns))
    length = listed_length(call)
    rows = Node("rows of", [Edge(value if length is None else Node(f"{length} rows"), EdgeKind.JOIN)])
    if context.dialect == "bigquery" and (spread := struct_fields(operands[0], rows, context, in_list=True)):
        parts = made_columns(call, value, len(spread.fields), left)
        members = [Field(each.name, part) for each, part in zip(spread.fields, parts, strict=True)]
        fields[0].node.members = {name.spelled: node for name, node in members}
        fields += members
    relation = RowSet(fields, rows)
    if not is_complete:
        relation.derive = any_name(value)
    return relation, named


def _default_name(call: exp.Expr) -> str:
    if isinstance(call, exp.GenerateSeries):
        return "range" if call.args.get("is_end_exclusive") else "generate_series"
    return call.name if isinstance(call, exp.Anonymous) else call.key
