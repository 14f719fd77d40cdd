"""Percentiles on Redshift, whose aggregates can neither sort in two ways at once nor be discrete."""

from sqlglot import exp

from semantic.warehouse.dialects.engine import AS_WRITTEN


def percentiles_as_windows(tree: exp.Expr) -> None:
    for select in list(tree.dfs(prune=lambda node: bool(node.meta_get(AS_WRITTEN))))[::-1]:
        if isinstance(select, exp.Select) and not select.meta_get(AS_WRITTEN):
            calls = [
                node
                for node in select.find_all(exp.WithinGroup)
                if node.parent_select is select and node.this.name.startswith("percentile_")
            ]
            if calls:
                _move_into_windows(select, calls)


def _move_into_windows(select: exp.Select, calls: list[exp.WithinGroup]) -> None:
    """Its rows come from a subquery, in which each carries the percentiles of its group."""
    keys = [
        select.expressions[key.to_py() - 1].unalias() if key.is_int else key
        for key in (select.args["group"].expressions if select.args.get("group") else ())
    ]
    outputs: dict[exp.Expr, str] = {}

    def passed_up(value: exp.Expr) -> str:
        return outputs.setdefault(value.copy(), f"value_{len(outputs)}")

    for node in calls:
        window = exp.Window(this=node.copy(), partition_by=[key.copy() for key in keys], over="OVER")
        node.replace(exp.Min(this=exp.var(passed_up(window))))
    for clause in filter(None, [*select.expressions, *map(select.args.get, ("group", "having"))]):
        for column in [each for each in clause.find_all(exp.Column) if each.parent_select is select]:
            moved = exp.column(passed_up(column))
            column.replace(moved.as_(column.this) if column.parent is select else moved)
    rows = exp.select(*(value.as_(name) for value, name in outputs.items()))
    for part in ("from_", "joins", "where"):
        rows.set(part, select.args.get(part))
        select.set(part, None)
    select.from_(rows.subquery("ranked"), copy=False)
