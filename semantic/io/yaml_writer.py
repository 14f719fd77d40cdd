"""YAML for people to read and edit, and additions to the files that they wrote."""

import re
import sys
from contextlib import suppress
from decimal import Decimal
from enum import StrEnum
from io import StringIO
from typing import Any

import yaml

from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.serialize import document_of
from semantic_lineage.core.errors import InvalidError, Location, invalid

_ONE_LINE = 100
_FLAGS = {"true": True, "false": False}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    """Only double quotes can escape a line break. To some readers `1e3`, `09` and `y` are not text."""
    node = dumper.represent_str(str(text))
    is_a_word = dumper.resolve(yaml.ScalarNode, text, (True, False)) == node.tag  # type: ignore[no-untyped-call]
    looks_typed = re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?|0o[0-7]+|[yYnN]", text)
    node.style = None if text.isprintable() and is_a_word and not looks_typed else '"'
    return node


def _number(dumper: yaml.SafeDumper, number: Decimal) -> yaml.Node:
    digits = f"{number.normalize():f}"
    return dumper.represent_scalar(f"tag:yaml.org,2002:{'float' if '.' in digits else 'int'}", digits)


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(StrEnum, _text)
_Dumper.add_representer(Decimal, _number)


def contract_yaml(contract: DatasetContract) -> str:
    return dump_yaml(unquoted(document_of(contract)))


def dump_yaml(document: Any, *, compact: bool = True) -> str:
    """Short lists take one line each. With `compact`, so do the short mappings inside a list."""
    node = _Dumper(StringIO(), sort_keys=False).represent_data(document)
    _choose_styles(node, compact=compact, is_item=False)
    return _serialized(node)


def inline(value: Any) -> str:
    """On one line. It is written as a list's item, so it is safe between brackets too."""
    node = _Dumper(StringIO(), default_flow_style=True, sort_keys=False).represent_data([value])
    return _serialized(node)[1:-2]


def _serialized(node: yaml.Node) -> str:
    return str(yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize))


def _choose_styles(node: yaml.Node, *, compact: bool, is_item: bool) -> int:
    """Returns the node's length on one line, roughly."""
    if not isinstance(node, yaml.CollectionNode):
        return len(node.value) + 2
    is_list = isinstance(node, yaml.SequenceNode)
    parts = node.value if is_list else [part for pair in node.value for part in pair]
    length = 2 + sum(_choose_styles(part, compact=compact, is_item=is_list) for part in parts)
    if is_list:
        node.flow_style = length < _ONE_LINE and all(isinstance(part, yaml.ScalarNode) for part in parts)
    else:
        has_members = any(key.value == "fields" for key, _ in node.value)
        node.flow_style = length < _ONE_LINE and compact and is_item and not has_members
    return length


def unquoted(value: Any) -> Any:
    """Text that YAML would spell the same as a number or a flag needs no quotes, since it is read as text."""
    if isinstance(value, dict):
        return {key: unquoted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [unquoted(item) for item in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", value):
        return int(value)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", value) and str(float(value)) == value:
        return float(value)
    return _FLAGS.get(value, value)


def with_entry(text: str, file: str, key: str, entry: list[Any] | dict[str, Any]) -> str:
    """`text` with one more item or pair under the top-level `key`. Every other character stays as it is."""
    first, *others = parse_yaml(text, file, []) or [None]
    before = first or {}
    known: Any = before.get(key) or type(entry)()
    # Anchors and the like can mislead the splice, so it counts only if it reads back as intended.
    with suppress(InvalidError):
        edited = _spliced(text, key, entry)
        whole = [*known, *entry] if isinstance(entry, list) else {**known, **entry}
        if parse_yaml(edited, file, []) == [before | {key: whole}, *others]:
            return edited
    hint = f"add `{inline(entry)[1:-1]}` under `{key}:`"
    raise invalid("is in a form that cannot be edited for you", Location(file), hint)


def _spliced(text: str, key: str, entry: list[Any] | dict[str, Any]) -> str:
    bare = inline(entry)[1:-1]
    line = f"- {bare}" if isinstance(entry, list) else bare
    document = next(yaml.compose_all(text, yaml.SafeLoader), None)
    pairs = document.value if isinstance(document, yaml.MappingNode) else ()
    entries = next((value for name, value in pairs if name.value == key), None)
    if entries is None:
        return f"{text.rstrip()}\n{key}:\n  {line}\n".lstrip("\n")
    if not entries.value or isinstance(entries, yaml.ScalarNode):
        return (
            f"{text[: entries.start_mark.index].rstrip(' ')} {inline(entry)}{text[entries.end_mark.index :]}"
        )
    last = _last_in(entries)
    if entries.flow_style:
        return f"{text[: last.end_mark.index]}, {bare}{text[last.end_mark.index :]}"
    # A block's own end lies beyond the comments that follow it, so go by its last value.
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = _last_in(last)
    end = f"{text}\n".index("\n", last.end_mark.index - 1)
    return f"{text[:end]}\n{' ' * entries.start_mark.column}{line}{text[end:]}"


def _last_in(node: yaml.Node) -> yaml.Node:
    last: yaml.Node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return last
