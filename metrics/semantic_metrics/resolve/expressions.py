"""Reading the SQL that users write, and the small pieces that trees are built from."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from sqlglot import Dialect, exp

from semantic_lineage.core.errors import invalid
from semantic_lineage.core.limits import SqlLimitError, refuse_excess

STAND_IN = re.compile(r"__call_\d+__")
"""The name of a column that takes the place of a Jinja call in a filter."""

_NOT_A_VALUE = (exp.Star, exp.Alias, exp.Tuple, exp.Columns, exp.Explode, exp.Unnest, exp.PropertyEQ)
_SELF_CONTAINED = (
    exp.Column,
    exp.Dot,
    exp.Literal,
    exp.Boolean,
    exp.Null,
    exp.Paren,
    exp.Func,
    exp.WithinGroup,
)


@lru_cache(maxsize=8192)
def parse_scalar(sql: str, dialect: str, written: str | None = None) -> exp.Expr:
    """One value for each row. The tree is shared between callers: copy it before changing it.

    `written` is the template that the SQL was rendered from, which a mistake quotes instead.
    """
    shown = (written or sql).strip()
    try:
        refuse_excess(sql, dialect)
        trees = Dialect.get_or_raise(dialect).parse_into(exp.Condition, sql)
    except SqlLimitError as error:
        raise invalid(f"its SQL is refused: {error}") from None
    except Exception:  # sqlglot's function builders raise plain errors on odd arguments
        trees = []
    tree = trees[0] if len(trees) == 1 else None
    if tree is None or isinstance(tree.unnest(), _NOT_A_VALUE) or tree.is_star:
        raise invalid(f"`{shown}` is not one {dialect} SQL expression")
    for node in tree.walk():
        node.comments = None
        if isinstance(node, exp.Placeholder):
            raise invalid(f"`{shown}` has a parameter, which nothing gives a value")
        if isinstance(node, exp.AggFunc) and not node.find_ancestor(exp.Window, exp.Query):
            raise invalid(f"`{shown}` aggregates rows, which only a measure's `agg` may do")
    return tree.unnest() if isinstance(tree, exp.Paren) else tree


def columns_of(tree: exp.Expr) -> list[exp.Column]:
    """The columns that an expression reads from its own row. In a subquery, those are only stand-ins."""
    return [
        column
        for column in tree.find_all(exp.Column)
        if not column.find_ancestor(exp.Select) or STAND_IN.fullmatch(column.name)
    ]


def substitute(tree: exp.Expr, replacement: Callable[[exp.Column], exp.Expr]) -> exp.Expr:
    """A copy of `tree` with its columns replaced, in brackets where they could bind to a neighbour."""
    if isinstance(tree, exp.Column):
        return replacement(tree)
    tree = tree.copy()
    for column in columns_of(tree):
        column.replace(operand(replacement(column)))
    return tree


def qualify(tree: exp.Expr, table: str) -> exp.Expr:
    """A copy of `tree` that reads from `table`. As in MetricFlow, `a.b` is field `b` of column `a`."""

    def qualified(column: exp.Column) -> exp.Expr:
        name, *fields = (part.copy() for part in column.parts)
        root = exp.Column(this=name, table=identifier(table))
        return exp.Dot.build([root, *fields]) if fields else root

    return substitute(tree, qualified)


def operand(tree: exp.Expr) -> exp.Expr:
    """`tree`, safe to put beside any operator. sqlglot adds no brackets when it generates SQL."""
    is_operator = isinstance(tree, exp.Binary | exp.Predicate) and not isinstance(tree, exp.Dot)
    return tree if isinstance(tree, _SELF_CONTAINED) and not is_operator else exp.Paren(this=tree)


def all_of(conditions: Sequence[exp.Expr]) -> exp.Expr:
    return exp.and_(*conditions, copy=False)


def any_of(conditions: Sequence[exp.Expr]) -> exp.Expr:
    return exp.or_(*conditions, copy=False)


def is_null(value: exp.Expr) -> exp.Expr:
    return exp.Is(this=operand(value), expression=exp.Null())


def equal(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    return exp.EQ(this=operand(left), expression=operand(right))


def when(condition: exp.Expr, value: exp.Expr, otherwise: exp.Expr | None = None) -> exp.Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=value)], default=otherwise)


def as_double(value: exp.Expr) -> exp.Expr:
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def identifier(name: str) -> exp.Identifier:
    """Quoted only where it must be: entities are often called `order` or `user`."""
    return exp.to_identifier(name, quoted=True if name.lower() in _reserved_words() else None)


def column(name: str, table: str | None = None) -> exp.Column:
    return exp.Column(this=identifier(name), table=identifier(table) if table else None)


def aliased(value: exp.Expr, name: str) -> exp.Expr:
    if isinstance(value, exp.Column) and value.this == identifier(name):
        return value
    return exp.Alias(this=value, alias=identifier(name))


def table(name: str, alias: str | None = None) -> exp.Table:
    return exp.Table(this=identifier(name), alias=exp.TableAlias(this=identifier(alias)) if alias else None)


def select_from(name: str, values: Sequence[exp.Expr]) -> exp.Select:
    return exp.Select(expressions=list(values)).from_(table(name), copy=False)


def join(select: exp.Select, other: exp.Table, on: Sequence[exp.Expr], side: str | None = None) -> None:
    if on:
        kind = "OUTER" if side == "FULL" else None
        select.append("joins", exp.Join(this=other, side=side, kind=kind, on=all_of(on)))
    else:
        select.append("joins", exp.Join(this=other, kind="CROSS"))


def where(select: exp.Select, conditions: Sequence[exp.Expr]) -> exp.Select:
    return select.where(all_of(conditions), copy=False) if conditions else select


def group_by_first(select: exp.Select, count: int) -> exp.Select:
    if count:
        select.set("group", exp.Group(expressions=[exp.Literal.number(n + 1) for n in range(count)]))
    return select


@cache
def _reserved_words() -> frozenset[str]:
    # sqlglot lists none for PostgreSQL or Snowflake. DuckDB's list is close to both.
    return frozenset({"user", *Dialect.get_or_raise("duckdb").generator_class.RESERVED_KEYWORDS})


class Namer:
    """Hands out names that differ from each other, in any case."""

    def __init__(self, *taken: str) -> None:
        self._taken = {name.lower() for name in taken}

    def claim(self, wanted: str) -> str:
        name, number = wanted, 1
        while name.lower() in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name.lower())
        return name
