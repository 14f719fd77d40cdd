"""What can be told about a template's output without rendering it."""

import re
from collections.abc import Iterable

TAG = re.compile(r"\{\{.*?\}\}|\{#.*?#\}|\{%[-+]?\s*(\w+)(.*?)-?%\}", re.DOTALL)
_BLOCKS = ("if", "for", "call", "macro", "filter")


def always_written(template: str, *, tags: bool = False) -> list[str]:
    """Its literal texts outside any block, or with `tags` its expressions there. Anything may lie between."""
    texts, expressions, depth, position = [], [], 0, 0
    for tag in TAG.finditer(template):
        if depth == 0:
            texts.append(template[position : tag.start()])
            expressions.append(tag[0])
        word = tag[1] or ""
        depth += (word in _BLOCKS or (word == "set" and "=" not in tag[2])) - word.startswith("end")
        position = tag.end()
    return expressions if tags else [*texts, template[position:]]


def holds_in_order(sql: str, texts: Iterable[str]) -> bool:
    """Word by word, because dbt puts the CTEs of ephemeral models after a leading WITH."""
    position = 0
    for word in (word for text in texts for word in text.split()):
        position = sql.find(word, position)
        if position < 0:
            return False
        position += len(word)
    return True
