"""YAML for people to read and edit."""

import re
import sys
from io import StringIO
from typing import Any

import yaml

from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.serialize import document_of

_ONE_LINE = 100
_FLAGS = {"true": True, "false": False}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    """Only double quotes can escape a line break. YAML 1.2 readers take `1e3` and `09` for numbers."""
    node = dumper.represent_str(text)
    is_a_word = dumper.resolve(yaml.ScalarNode, text, (True, False)) == node.tag  # type: ignore[no-untyped-call]
    looks_numeric = re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?|0o[0-7]+", text)
    node.style = None if text.isprintable() and is_a_word and not looks_numeric else '"'
    return node


_Dumper.add_representer(str, _text)


def contract_yaml(contract: DatasetContract) -> str:
    return dump_yaml(_unquoted(document_of(contract)))


def dump_yaml(document: Any, *, compact: bool = True) -> str:
    """Short lists take one line each. With `compact`, so do the short mappings inside a list."""
    node = _Dumper(StringIO(), sort_keys=False).represent_data(document)
    _choose_styles(node, compact=compact, is_item=False)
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


def _unquoted(value: Any) -> Any:
    """Text that YAML would spell the same as a number or a flag needs no quotes, since it is read as text."""
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if value and re.fullmatch(r"0|-?[1-9][0-9]{0,30}", value):
        return int(value)
    if value and re.fullmatch(r"-?[0-9]+\.[0-9]+", value) and str(float(value)) == value:
        return float(value)
    return _FLAGS.get(value, value)
