"""The SQL that users write in contracts. It is parsed, and never pasted into a query."""

import re

import sqlglot
from sqlglot import exp

from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.limits import SqlLimitError, refuse_excess
from semantic_lineage.core.models import ref_table

STARTS_WITH_OPERATOR = re.compile(r"\s*([<>=!]|(not\s+)?(between|in|like|ilike|is)\b)", re.IGNORECASE)
_SUBJECT = "this_column"
_THIS = re.compile(r"\{\{\s*this\s*\}\}")


def parse_condition(written: str, dialect: str) -> exp.Expr:
    """One condition on a row. It may hold a subquery."""
    parsed = _parse(written, dialect, written)
    if not isinstance(parsed, exp.Condition) or (isinstance(parsed, exp.Literal)):
        raise EvaluationError(f"`{written}` is not a condition")
    return exp.paren(parsed, copy=False)


def parse_constraint(written: str, column: exp.Expr | None, dialect: str) -> exp.Expr:
    """`>= 0` is about the column. A whole condition, such as `length(sku) = 8`, stands as it is."""
    is_partial = STARTS_WITH_OPERATOR.match(written)
    # `>= 0 and <= 5` names its subject twice.
    text = (
        re.sub(r"\b(and|or)\s+(?=[<>=!])", rf"\1 {_SUBJECT} ", written, flags=re.IGNORECASE)
        if "'" not in written
        else written
    )
    parsed = _parse(f"{_SUBJECT} {text}" if is_partial else written, dialect, written)
    if not isinstance(parsed, exp.Predicate | exp.Connector | exp.Not | exp.Func | exp.Paren):
        raise EvaluationError(f"`{written}` is not a condition")
    subject = exp.column(_SUBJECT)
    return exp.paren(parsed.transform(lambda node: column.copy() if column and node == subject else node))


def parse_query(written: str, table: str, dialect: str) -> exp.Query:
    """A SELECT in which `{{ this }}` is the table."""
    this = ref_table(table).sql(dialect)
    parsed = _parse(_THIS.sub(lambda _: this, written), dialect, written)
    if not isinstance(parsed, exp.Query):
        raise EvaluationError(f"`{written}` is not a SELECT")
    return parsed


def parse_setting(written: str, dialect: str, setting: str) -> exp.Expr:
    try:
        return _parse(written, dialect, written)
    except EvaluationError:
        raise EvaluationError(f"its `{setting}`, `{written}`, does not parse") from None


def _parse(text: str, dialect: str, written: str) -> exp.Expr:
    try:
        refuse_excess(text, dialect)
        [parsed] = (
            each for each in sqlglot.parse(text, read=dialect) if each and not isinstance(each, exp.Semicolon)
        )
    except SqlLimitError as error:
        raise EvaluationError(f"its SQL is refused: {error}") from None
    except Exception:  # sqlglot's function builders raise plain errors on odd arguments
        raise EvaluationError(f"`{written}` does not parse as one piece of SQL") from None
    return parsed


def with_single_precision(condition: exp.Expr, column: exp.Expr) -> exp.Expr:
    """The numbers that `column` is compared with, in its own precision: as a double, its 0.1 is not 0.1."""
    condition = condition.copy()
    for comparison in list(condition.find_all(exp.Predicate)):
        operands = list(comparison.iter_expressions())
        for number in (each for each in operands if each.is_number and column in operands):
            number.replace(exp.cast(number, "float"))
    return condition
