"""Takes out of dbt's compiled SQL what varies from one compile to the next.

That is the target's database and schema, and the time of the run. Ephemeral models, which dbt inlines,
become references again, so that an edit to one is blamed on it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot.errors import SqlglotError
from sqlglot.tokens import Token, TokenType

from semantic.project.jinja import CLOCK
from semantic_contracts.findings import digest
from semantic_contracts.model.build_inputs import RUN_TIME
from semantic_lineage.core.errors import EvaluationError

EPHEMERAL_PREFIX = "__dbt__cte__"
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_MOMENT_OR_ID = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.+-]+)?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
Edit = tuple[int, int, str]


@dataclass(frozen=True)
class TableNames:
    """From how compiled SQL spells a table, to how SQL names it here."""

    dialect: str
    by_parts: Mapping[tuple[str, ...], str]
    by_text: Mapping[str, str]

    @classmethod
    def of(cls, spellings: Mapping[str, str], dialect: str) -> "TableNames":
        by_parts = {
            tuple(re.sub(r'["`\[\]]', "", text).lower().split(".")): name for text, name in spellings.items()
        }
        return cls(dialect, by_parts, spellings)


def with_our_names(sql: str, names: TableNames) -> str:
    tokens = _tokens(sql, names.dialect)
    sql = _apply(sql, _inlined_models(tokens))
    return _apply(sql, _table_edits(sql, _tokens(sql, names.dialect), names))


def masked(sql: str, names: TableNames, templates: Iterable[str]) -> str:
    """SQL to trace, not to run: text that holds a table's full name, or the run's time, is made constant."""
    clocked = [template for template in templates if CLOCK.search(template)]
    tags = ["".join(tag.split()) for template in clocked for tag in _TAG.findall(template)]
    # The mark changes with the Jinja that computes the time, so that editing that is still a change.
    mark = f"{RUN_TIME} {digest(*tags)}>"

    def constant(moment: re.Match[str]) -> str:
        return moment[0] if any(moment[0] in template for template in clocked) else mark

    edits = []
    for token in _tokens(sql, names.dialect):
        if token.token_type == TokenType.STRING:
            text = sql[token.start : token.end + 1]
            if token.text in names.by_text:
                text = "'" + re.sub(r"""['"`]""", "", names.by_text[token.text]) + "'"
            edits.append((token.start, token.end + 1, _MOMENT_OR_ID.sub(constant, text) if clocked else text))
    return _apply(sql, edits)


def _inlined_models(tokens: list[Token]) -> Iterator[Edit]:
    """dbt puts these CTEs first. The WITH goes with them unless the model has CTEs of its own."""
    first = next((n for n, token in enumerate(tokens) if token.text.startswith(EPHEMERAL_PREFIX)), 0)
    if not first or tokens[first - 1].token_type not in (TokenType.WITH, TokenType.RECURSIVE):
        return
    position = first
    while tokens[position].text.startswith(EPHEMERAL_PREFIX):
        position = _after_parentheses(tokens, position + 2)
        if tokens[position].token_type != TokenType.COMMA:
            yield tokens[first - 1].start, tokens[position - 1].end + 1, ""
            return
        position += 1
    yield tokens[first].start, tokens[position - 1].end + 1, ""


def _after_parentheses(tokens: list[Token], opening: int) -> int:
    depth = 0
    for position in range(opening, len(tokens) - 2):
        kind = tokens[position].token_type
        depth += (kind == TokenType.L_PAREN) - (kind == TokenType.R_PAREN)
        if depth == 0:
            return position + 1
    raise EvaluationError("its compiled SQL is cut short")


def _table_edits(sql: str, tokens: list[Token], names: TableNames) -> Iterator[Edit]:
    position = 0
    while position < len(tokens):
        token, length = tokens[position], 1
        if token.token_type == TokenType.STRING:
            # dbt-duckdb names a source that is a file by its path.
            if name := names.by_text.get(sql[token.start : token.end + 1]):
                yield token.start, token.end + 1, name
        elif not position or tokens[position - 1].token_type != TokenType.DOT:
            dotted = 1
            while (
                dotted < 5 and position + dotted + 1 < len(tokens) and tokens[position + dotted].text == "."
            ):
                dotted += 2
            for size in range(dotted, 0, -2):
                parts = tuple(part.text.lower() for part in tokens[position : position + size : 2])
                if name := names.by_parts.get(parts):
                    yield token.start, tokens[position + size - 1].end + 1, name
                    length = size
                    break
        position += length


def _tokens(sql: str, dialect: str) -> list[Token]:
    try:
        return sqlglot.tokenize(sql, dialect)
    except SqlglotError:
        raise EvaluationError("its compiled SQL does not parse") from None


def _apply(sql: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, end, text in edits:
        pieces += [sql[position:start], text]
        position = end
    return "".join([*pieces, sql[position:]])
