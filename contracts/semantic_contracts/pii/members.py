"""Takes a sample of structs, arrays and JSON apart into the values of each member."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from semantic_contracts.pii.labels import class_by_name, snake_case
from semantic_contracts.pii.people import is_known_name, word_set
from semantic_contracts.pii.shapes import text_of

_DEEPEST = 12
_LONGEST_KEY = 100
_HIDDEN_KEY = "*"
_FLAGS = ({"true"}, {"false"}, {"true", "false"})
_IDENTIFIER = re.compile(r"[A-Za-z_]{1,40}\d?")
_PLAIN_WORDS = word_set("""
    account addr address author billing birth body buyer card client comment contact contacts customer data
    date details dob email emails first from full holder home iban id info ip items last mail message meta
    mobile name no note notes number of owner payload payment person phone phones primary profile recipient
    sender shipping ssn tel text to user users value work
""")


class Member(NamedTuple):
    holder: str
    name: str
    """As it is in the data, so never for show."""
    path: tuple[str, ...]
    """Safe to show, and empty for the column itself."""
    texts: list[str]
    only_flags: bool = False
    of_keys: bool = False


def _unpacked(values: Iterable[object], depth: int) -> Iterator[object]:
    for value in values:
        if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, list | tuple):
            if depth < _DEEPEST:
                yield from _unpacked(value, depth + 1)
        elif value is not None:
            yield value


def _is_schema(key: str, uses: int, objects: int) -> bool:
    """The keys of a map are data. They differ from row to row, as the members of a record do not."""
    words = snake_case(key).split("_")
    if not _IDENTIFIER.fullmatch(key) or any(map(is_known_name, words)):
        return False
    return _PLAIN_WORDS.issuperset(words) or uses >= max(3, objects / 2)


def members(holder: str, name: str, sample: Iterable[object], path: tuple[str, ...] = ()) -> Iterator[Member]:
    """The column itself comes first."""
    values = list(_unpacked(sample, len(path)))
    objects = [value for value in values if isinstance(value, Mapping)]
    texts = [text for value in values if not isinstance(value, Mapping) and (text := text_of(value))]
    yield Member(holder, name, path, texts, {text.lower() for text in texts} in _FLAGS)
    if not objects or len(path) >= _DEEPEST:
        return

    by_key: dict[str, list[object]] = defaultdict(list)
    for record in objects:
        for key, value in record.items():
            by_key[str(key)[:_LONGEST_KEY]].append(value)
    data_keys: list[str] = []
    under_data_keys: list[object] = []
    for key, found in by_key.items():
        if _is_schema(key, len(found), len(objects)):
            yield from members(name, key, found, (*path, key))
            continue
        data_keys.append(key)
        if len(found) >= 3 or class_by_name(name, key):
            yield from members(name, key, found, (*path, _HIDDEN_KEY))
        else:
            under_data_keys += found
    if data_keys:
        yield Member("", "", path, data_keys, of_keys=True)
        yield from members(name, "", under_data_keys, (*path, _HIDDEN_KEY))
