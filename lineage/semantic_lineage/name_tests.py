"""Evaluates the tests by which `* LIKE` and COLUMNS() pick columns by name."""

import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from sqlglot import exp

from semantic_lineage.relations import UntraceableError


def is_like(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace("%", ".*").replace("_", "."), name))


# By sqlglot's key for the syntax, or the function's name without underscores.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "paren": lambda value: value,
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "eq": operator.eq,
    "neq": operator.ne,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, *choices: value in choices,
    "like": is_like,
    "ilike": lambda name, pattern: is_like(name.lower(), pattern.lower()),
    "glob": fnmatchcase,
    "similarto": lambda name, pattern: bool(re.fullmatch(pattern, name)),
    "regexpfullmatch": lambda name, pattern: bool(re.fullmatch(pattern, name)),
    "regexplike": lambda name, pattern: bool(re.search(pattern, name)),
    "startswith": str.startswith,
    "prefix": str.startswith,
    "endswith": str.endswith,
    "suffix": str.endswith,
    "contains": operator.contains,
    "lower": str.lower,
    "upper": str.upper,
    "length": len,
}


def holds(test: exp.Expr, name: str) -> bool:
    try:
        return bool(_value(test, name))
    except (KeyError, TypeError, re.error) as error:
        reason = "it picks columns by a test on their names that only the engine can evaluate"
        raise UntraceableError(reason) from error


def _value(syntax: exp.Expr, name: str) -> object:
    if isinstance(syntax, exp.Identifier | exp.Column | exp.Star):
        return name
    if isinstance(syntax, exp.Literal):
        return syntax.to_py()
    operands = list(syntax.iter_expressions())
    if isinstance(syntax, exp.Dot):  # `c.ends_with('_id')`
        syntax, operands = syntax.expression, [syntax.this, *syntax.expression.iter_expressions()]
    operands.sort(key=lambda operand: operand.arg_key != "this")
    key = syntax.name.lower().replace("_", "") if isinstance(syntax, exp.Anonymous) else syntax.key
    result = _FUNCTIONS[key](*(_value(operand, name) for operand in operands))
    return not result if syntax.args.get("negate") else result
