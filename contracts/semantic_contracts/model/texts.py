"""SQL and Jinja as text, for what cannot be traced."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

_TOKEN = re.compile(r"""('(?:[^']|'')*')|--.*|/\*(?s:.*?)\*/|\{#(?s:.*?)#\}|(\w+|[<>=!]+|[{}%]+|\S)""")
_JINJA = re.compile(r"(\{[{%])[-+]?(.*?)[-+]?([%}]\})", re.DOTALL)
_CONTEXT = 4
_MOST_ALIGNED = 4000


def normal(text: str) -> str:
    """Without layout, comments or letter case. Stored approvals hold its results, so they must not change."""
    text = _JINJA.sub(lambda tag: " ".join(tag.groups()).replace('"', "'"), text).replace("!=", "<>")
    words = " ".join(filter(None, (literal or word.lower() for literal, word in _TOKEN.findall(text))))
    return re.sub(r"('(?:[^']|'')*')|(?<=[(.]) | (?=[,).])", r"\1", words)


def excerpts(old: str, new: str) -> tuple[str, str]:
    """The words that differ, with a few on either side."""
    before, after = old.split(), new.split()
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > _MOST_ALIGNED)
    groups = list(matcher.get_grouped_opcodes(_CONTEXT))

    def shown(words: list[str], spans: list[tuple[int, int]]) -> str:
        text = " … ".join(" ".join(words[start:end]) for start, end in spans).replace(" : : ", "::")
        return f"{'… ' * (spans[0][0] > 0)}{text}{' …' * (spans[-1][1] < len(words))}" if spans else ""

    return (
        shown(before, [(group[0][1], group[-1][2]) for group in groups]),
        shown(after, [(group[0][3], group[-1][4]) for group in groups]),
    )


def differing_parts(old: Mapping[str, str], new: Mapping[str, str]) -> tuple[str, str]:
    """Of texts by their labels."""
    pairs = {
        label: excerpts(old.get(label, ""), new.get(label, ""))
        for label in {**old, **new}
        if old.get(label) != new.get(label)
    }
    before, after = (
        "; ".join(f"{label}: {pair[side]}".removeprefix(": ") for label, pair in pairs.items() if pair[side])
        for side in (0, 1)
    )
    return before, after


def without_values(text: str, environment: Mapping[str, str]) -> str:
    """With `${NAME}` in the place of each variable's value."""
    names = {value.lower(): name for name, value in environment.items() if value.strip()}
    names |= {value.replace("'", "''"): name for value, name in names.items()}
    if not names:
        return text
    values = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(\$\{{\w+\}})|(?<![^\W_])(?:{values})(?![^\W_])", re.IGNORECASE)
    return pattern.sub(lambda found: found[1] or f"${{{names.get(found[0].lower(), '…')}}}", text)
