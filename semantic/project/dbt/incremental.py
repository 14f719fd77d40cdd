"""Takes the text of `{% if is_incremental() %}` out of compiled SQL.

dbt writes it only once the model's table exists, and that difference is no change to any metric.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from semantic.project.dbt.template_text import TAG, always_written

_ANCHOR_WORDS = 4


class _Block(NamedTuple):
    before: str
    later_builds: str
    first_build: str
    after: str


def as_first_build(sql: str, template: str) -> str:
    """A block that cannot be located for certain stays. The model's recipe then tells that it is no edit."""
    for block in _incremental_blocks(template):
        later = always_written(block.later_builds)
        if not any(text.strip() for text in later) or TAG.search(block.first_build):
            continue
        before, after = TAG.split(block.before)[-1].split(), TAG.split(block.after)[0].split()
        ending = _words(after[:_ANCHOR_WORDS]) if after else r"\Z" if not block.after.strip() else ""
        if not later[-1].strip() and not ending:
            continue
        body = r".*?".join(_words(text.split()) for text in later)
        pattern = rf"({_words(before[-_ANCHOR_WORDS:])})\s*{body}\s*(?={ending})"
        if found := re.search(pattern, sql, re.DOTALL):
            sql = f"{sql[: found.end(1)]}\n{block.first_build}\n{sql[found.end() :]}"
    return sql


def _words(words: list[str]) -> str:
    return r"\s*".join(map(re.escape, words))


def _incremental_blocks(template: str) -> Iterator[_Block]:
    open_blocks: list[list[re.Match[str]]] = []
    for tag in TAG.finditer(template):
        if tag[1] == "if":
            open_blocks.append([tag])
        elif tag[1] in ("else", "elif") and open_blocks:
            open_blocks[-1].append(tag)
        elif tag[1] == "endif" and open_blocks:
            start, middle, *_ = [*open_blocks.pop(), tag]
            if any(re.fullmatch(r"\s*is_incremental\(\s*\)\s*", part) for part in start[2].split(" and ")):
                later, first = template[start.end() : middle.start()], template[middle.end() : tag.start()]
                yield _Block(template[: start.start()], later, first, template[tag.end() :])
