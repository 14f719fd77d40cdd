"""Whether a metric's comparison names a value, worked out with no warehouse."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from sqlglot import exp


class _UnknownError(Exception):
    """The SQL does something that is not worked out here."""


def names_value(test: exp.Expr, value: str) -> bool:
    try:
        return _evaluate(test, value) is True
    except _UnknownError:
        return any(literal.name.lower() == value.lower() for literal in test.find_all(exp.Literal))


def _evaluate(sql: exp.Expr, value: str) -> object:
    def of(part: exp.Expr | None) -> object:
        return None if part is None else _evaluate(part, value)

    match sql:
        case exp.Column():
            return value
        case exp.Literal():
            return sql.name if sql.is_string else _number(sql.name)
        case exp.Neg() if sql.this.is_number:
            return _number(f"-{sql.this.name}")
        case exp.Boolean() | exp.Null():
            return sql.this
        case exp.Paren() | exp.Cast() | exp.Coalesce():  # An enum's value is never NULL.
            return of(sql.this)
        case exp.Lower():
            return str(of(sql.this)).lower()
        case exp.Upper():
            return str(of(sql.this)).upper()
        case exp.Trim() if not sql.expression:
            return str(of(sql.this)).strip()
        case exp.EQ() | exp.NEQ():
            return _equal(of(sql.this), of(sql.expression)) == isinstance(sql, exp.EQ)
        case exp.In() if sql.expressions:
            return any(_equal(of(sql.this), of(item)) for item in sql.expressions)
        case exp.Like() | exp.ILike():
            pattern = re.escape(str(of(sql.expression))).replace("%", ".*").replace("_", ".")
            flags = re.IGNORECASE if isinstance(sql, exp.ILike) else re.NOFLAG
            return bool(re.fullmatch(pattern, str(of(sql.this)), flags)) != bool(sql.args.get("negate"))
        case exp.Not():
            return not of(sql.this)
        case exp.And() | exp.Or():
            return (all if isinstance(sql, exp.And) else any)((of(sql.this), of(sql.expression)))
        case exp.Case():
            operand = of(sql.this) if sql.this else True
            taken = (branch.args["true"] for branch in sql.args["ifs"] if _equal(operand, of(branch.this)))
            return of(next(taken, sql.args.get("default")))
    raise _UnknownError


def _number(text: str) -> object:
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return text


def _equal(one: object, other: object) -> bool:
    """An enum's values are text, even where the column holds numbers or flags."""
    if isinstance(one, Decimal) or isinstance(other, Decimal):
        return _number(str(one)) == _number(str(other))
    if isinstance(one, bool) or isinstance(other, bool):
        return str(one).lower() == str(other).lower()
    return one is not None and one == other
