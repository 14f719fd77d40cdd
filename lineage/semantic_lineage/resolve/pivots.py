"""PIVOT and UNPIVOT, both as a suffix of a table and as DuckDB's statements."""

from itertools import product

from sqlglot import exp

from semantic_lineage.core.identifiers import Name
from semantic_lineage.resolve.binding import bind
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges, narrowed, set_of
from semantic_lineage.resolve.relations import Field, RowSet, any_name
from semantic_lineage.resolve.scope import Scope
from semantic_lineage.resolve.stars import chosen_columns, is_star, star_fields


def pivoted(pivot: exp.Pivot, scope: Scope) -> RowSet:
    scope.filtered_rows.inputs = scope.grouped_rows.inputs = [Edge(scope.relation.rows, EdgeKind.ROWS)]
    return _unpivot(pivot, scope) if pivot.args.get("unpivot") else _pivot(pivot, scope)


def _pivot(pivot: exp.Pivot, scope: Scope) -> RowSet:
    if pivot.this:
        axes, aggregates = pivot.expressions, pivot.args.get("using") or [exp.Count(this=exp.Star())]
    else:
        axes, aggregates = pivot.args["fields"], pivot.expressions
    keys = _group_keys(pivot, [*axes, *aggregates], scope)
    headings = [bind(axis.this if isinstance(axis, exp.In) else axis, scope) for axis in axes]
    measures = [bind(aggregate, scope) for aggregate in aggregates]
    rows = narrowed(scope.relation.rows, "pivot", [set_of(key.node for key in keys)], EdgeKind.GROUP_BY)
    padding = [bind(default, scope)] if (default := pivot.args.get("default_on_null")) else []

    def cell(label: str, values: list[Node]) -> Node:
        inputs = edges(values + padding, EdgeKind.AGGREGATION) + edges(headings, EdgeKind.CONDITIONAL)
        return Node(f"pivot {label}", inputs, written=pivot)

    if not all(_lists_values(axis) for axis in axes):
        choices = [bind(axis, scope) for axis in axes if isinstance(axis, exp.In)]
        return RowSet(keys, rows, derive=any_name(cell("any", measures + choices)), is_open=True)
    cells = list(
        product(product(*(axis.expressions for axis in axes)), zip(aggregates, measures, strict=True))
    )
    parsed_names = pivot.args.get("columns") or []
    fields = []
    for position, (values, (aggregate, measure)) in enumerate(cells):
        if len(parsed_names) == len(cells):
            name = scope.context.case.written(parsed_names[position])
        else:
            suffix = aggregate.alias or (aggregate.sql(normalize_functions="lower") * (len(aggregates) > 1))
            words = [*(value.alias_or_name for value in values), suffix]
            name = scope.context.case.stored("_".join(filter(None, words)))
        label = ",".join(value.unalias().sql(comments=False) for value in values)
        fields.append(Field(name, cell(label, [measure])))
    return RowSet(keys + fields, rows)


def _lists_values(axis: exp.Expr) -> bool:
    values = axis.expressions if isinstance(axis, exp.In) else []
    return bool(values) and not any(isinstance(value, exp.PivotAny | exp.Query) for value in values)


def _group_keys(pivot: exp.Pivot, used: list[exp.Expr], scope: Scope) -> list[Field]:
    """Those of GROUP BY, or else every column that the pivot does not use."""
    written = scope.context.case.written
    if group := pivot.args.get("group"):
        return [Field(written(key.this), bind(key, scope)) for key in group.expressions]
    scope.context.every_value(scope.relation)
    taken = {column.name.lower() for each in used for column in each.find_all(exp.Column)}
    return [each for each in scope.relation.fields if each.name.key.lower() not in taken]


def _unpivot(pivot: exp.Pivot, scope: Scope) -> RowSet:
    if not pivot.this:
        axis = pivot.args["fields"][0]
        items, label, targets = axis.expressions, axis.this, pivot.expressions
    elif into := pivot.args.get("into"):
        items, label, targets = pivot.expressions, into.this, into.expressions
    else:
        items, label, targets = pivot.expressions, exp.column("name"), [exp.column("value")]
    groups = [group for item in items for group in _stacked(item, scope)]
    names = [_name(each, scope) for target in targets for each in _members(target)]
    values = [
        Field(
            name,
            Node("unpivot", edges((group[i].node for group in groups), EdgeKind.IDENTITY), written=pivot),
        )
        for i, name in enumerate(names)
    ]
    taken = {each.name.key.lower() for group in groups for each in group}
    labels = [item.alias for item in items] + [each.name.key for group in groups for each in group]
    heading = Field(_name(label, scope), Node(f"labels {labels}", written=pivot))
    # A row whose values are NULL is left out, unless the query says otherwise.
    deciding = [] if pivot.args.get("include_nulls") else [each.node for each in values]
    rows = narrowed(scope.relation.rows, f"unpivot {len(groups)}", deciding, EdgeKind.FILTER, pivot)
    kept = [each for each in scope.relation.fields if each.name.key.lower() not in taken]
    return RowSet([*kept, heading, *values], rows, [scope.relation])


def _stacked(item: exp.Expr, scope: Scope) -> list[list[Field]]:
    """The groups of columns that one item of UNPIVOT turns into a row each."""
    item = item.unalias()
    if isinstance(item, exp.Columns):
        return [[each] for each in chosen_columns(item, scope, bind).fields]
    if is_star(item):
        return [[each] for each in star_fields(item, scope, bind).fields]
    return [[Field(_name(each, scope), bind(each, scope)) for each in _members(item)]]


def _members(item: exp.Expr) -> list[exp.Expr]:
    return item.expressions if isinstance(item, exp.Tuple) else [item.unnest()]


def _name(syntax: exp.Expr, scope: Scope) -> Name:
    column = syntax.find(exp.Column)
    return scope.context.case.written(column.this if column else syntax)
