"""Tells an incremental model's first build from what its later builds add.

dbt writes the text of `{% if is_incremental() %}` only once the model's table exists, and that difference is
no change to any metric. An edit to that text is one.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from semantic.project.dbt.template_text import TAG, always_written
from semantic_contracts.model.texts import normal

_ANCHOR_WORDS = 4
MERGING = (
    "unique_key",
    "incremental_strategy",
    "incremental_predicates",
    "merge_update_columns",
    "merge_exclude_columns",
)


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


def increment_of(template: str, config: Mapping[str, Any], variables: Mapping[str, Any]) -> str:
    """How later builds choose and merge their rows, without layout or comments."""
    settings = [f"{key}: {normal(_as_list(config[key]))}" for key in MERGING if config.get(key)]
    branches = "; ".join(f"when incremental: {normal(text)}" for text in later_builds(template))
    read = re.findall(r"\bvar ?\('(\w+)'", branches)
    values = [f"{name}: {variables[name]}" for name in dict.fromkeys(read) if name in variables]
    return "; ".join(filter(None, [*settings, branches, *values]))


def later_builds(template: str) -> Iterator[str]:
    """Of a condition in any other form, such as `not is_incremental()`, the whole block."""
    for tags in _if_blocks(template):
        if _is_plainly_incremental(tags[0]):
            yield template[tags[0].end() : tags[1].start()]
        elif any("is_incremental" in tag[0] for tag in tags):
            yield template[tags[0].start() : tags[-1].end()]


def _as_list(value: Any) -> str:
    return ", ".join(sorted(map(str, value))) if isinstance(value, list | tuple) else str(value)


def _words(words: list[str]) -> str:
    return r"\s*".join(map(re.escape, words))


def _incremental_blocks(template: str) -> Iterator[_Block]:
    for tags in _if_blocks(template):
        start, middle, end = tags[0], tags[1], tags[-1]
        if _is_plainly_incremental(start):
            later, first = template[start.end() : middle.start()], template[middle.end() : end.start()]
            yield _Block(template[: start.start()], later, first, template[end.end() :])


def _is_plainly_incremental(start: re.Match[str]) -> bool:
    return any(re.fullmatch(r"\s*is_incremental\(\s*\)\s*", part) for part in start[2].split(" and "))


def _if_blocks(template: str) -> Iterator[list[re.Match[str]]]:
    """The tags of each, from `if` to `endif`."""
    open_blocks: list[list[re.Match[str]]] = []
    for tag in TAG.finditer(template):
        if tag[1] == "if":
            open_blocks.append([tag])
        elif tag[1] in ("else", "elif") and open_blocks:
            open_blocks[-1].append(tag)
        elif tag[1] == "endif" and open_blocks:
            yield [*open_blocks.pop(), tag]
