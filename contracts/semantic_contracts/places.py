"""Finds the line of a model's file that a finding is about."""

import re

from semantic_lineage.problems import Location

_COMMENT = re.compile(r"--.*")
_WORD = re.compile(r"'[^']*'|\w+")


def line_of(file: str, text: str, sql: str, column: str = "") -> Location:
    """The line that shares the most words with `sql`, preferring one that names `column` as its result.

    Positions in a parsed tree will not do: they are those of the rendered SQL, not of the file.
    """
    wanted = {word.lower() for word in _WORD.findall(sql)}
    naming = re.compile(rf"\bas\s+\W?{re.escape(column)}\b", re.IGNORECASE)

    def likeness(line: str) -> int:
        shared = wanted.intersection(word.lower() for word in _WORD.findall(line))
        return (
            len(shared)
            + sum(word.startswith("'") for word in shared)
            + 2 * bool(column and naming.search(line))
        )

    scores = [likeness(_COMMENT.sub("", line)) for line in text.split("\n")]
    return Location(file, scores.index(max(scores)) + 1)
