"""Styled lines for a terminal. Nothing depends on the colour, and users' text is never read as markup."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from semantic_contracts.wording import printable


class Span(NamedTuple):
    text: str
    style: str = ""


Line = list[Span]
BLANK: Line = []
_TO_PASTE = re.compile(r"`[^`]*pip install [^`]*`")
"""Such a command stays on one line, however long."""


def wrapped(lead: Line, text: str, width: int, style: str = "") -> Iterator[Line]:
    """`text` after `lead`, continuing under its own first letter."""
    indent = sum(len(span.text) for span in lead)
    pieces = [
        piece
        for paragraph in text.split("\n")
        for piece in textwrap.wrap(
            _TO_PASTE.sub(lambda command: command[0].replace(" ", "\0"), paragraph),
            max(width - indent, 20),
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
    for position, piece in enumerate(pieces or [""]):
        yield [
            *(lead if position == 0 else [Span(" " * indent)]),
            Span(piece.replace("\0", " ") if "pip\0" in piece else piece, style),
        ]


def table(rows: list[list[str]], right_aligned: frozenset[int] = frozenset()) -> Iterator[Line]:
    """The first row is the header."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for position, row in enumerate(cells):
        padded = (
            cell.rjust(widths[n]) if n in right_aligned else cell.ljust(widths[n])
            for n, cell in enumerate(row)
        )
        yield [Span("  ".join(padded).rstrip(), "" if position else "bold")]
