"""YAML that keeps its line numbers and its spelling.

Every scalar but null stays text: YAML 1.1 would turn `NO` into false, `010` into 8 and `12:30` into 750.
"""

from pathlib import Path
from typing import Any

import yaml

from semantic.io.files import read_text
from semantic_lineage.core.errors import Location, Problem, invalid
from semantic_metrics.spec.base import LocatedDict, LocatedList, Origin

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_OUR_KEYS = ("contracts", "metric_contracts", "pii")
_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"


def read_mapping(root: Path, file: str, problems: list[Problem], *, as_dbt: bool = False) -> dict[str, Any]:
    return parse_mapping(read_text(root, file), file, problems, as_dbt=as_dbt)


def parse_mapping(text: str, file: str, problems: list[Problem], *, as_dbt: bool = False) -> dict[str, Any]:
    """A file of settings."""
    first, *others = parse_yaml(text, file, problems, as_dbt=as_dbt) or [None]
    if any(others) or not isinstance(first or {}, dict):
        raise invalid("must hold one mapping of settings", Location(file))
    return first or {}


def parse_yaml(text: str, file: str, problems: list[Problem], *, as_dbt: bool = False) -> list[Any]:
    """The file's documents. Mistakes that leave the rest readable go to `problems`; others are raised.

    dbt lets the last of a repeated key win. So does `as_dbt`, except inside contracts.
    """
    builder = _Builder(file, problems, allows_repeats=as_dbt)
    try:
        refuse_excess(text, file, _Loader)
        return [builder.build(node) for node in yaml.compose_all(text, _Loader)]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        reason = ", ".join(filter(None, (error.context, error.problem)))
        line = mark.line + 1 if mark else 1
        raise invalid(f"not valid YAML: {reason}", Location(file, line), _hint(text, line)) from None
    except yaml.YAMLError as error:
        raise invalid(f"not valid YAML: {str(error).splitlines()[0]}", Location(file)) from None
    except RecursionError:
        raise invalid("has an alias that contains itself", Location(file)) from None


def _hint(text: str, line: int) -> str | None:
    written = "".join(text.split("\n")[line - 1 : line])
    if "\t" in written:
        return "indent with spaces, not tabs"
    if "\N{NO-BREAK SPACE}" in written or "\N{NO-BREAK SPACE}" in "".join(
        text.split("\n")[line - 2 : line - 1]
    ):
        return "this line or the one above has a no-break space; retype it as an ordinary one"
    if written.startswith("```"):
        return "delete the Markdown fence"
    return "put text that starts with `{{` in quotes" if ": {{" in written else None


class _Builder:
    def __init__(self, file: str, problems: list[Problem], *, allows_repeats: bool) -> None:
        self._allows_repeats = allows_repeats
        self._file = file
        self._problems = problems
        self._built: dict[yaml.Node, Any] = {}

    def build(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag == _NULL else node.value
        if node not in self._built:
            is_list = isinstance(node, yaml.SequenceNode)
            self._built[node] = self._list(node) if is_list else self._mapping(node)
        return self._built[node]

    def _list(self, node: yaml.Node) -> LocatedList:
        items = LocatedList(map(self.build, node.value))
        lines: dict[str | int, int] = {index: _line(item) for index, item in enumerate(node.value)}
        items.origin = Origin(self._at(node), lines)
        return items

    def _mapping(self, node: yaml.Node) -> LocatedDict:
        mapping = LocatedDict()
        mapping.origin = Origin(self._at(node), {})
        merged: list[yaml.Node] = []
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                hint = "put text that starts with `{{` in quotes"
                raise invalid("a key must be plain text", self._at(key), hint)
            if key.tag == _MERGE:
                merged += value.value if isinstance(value, yaml.SequenceNode) else [value]
            elif key.value in mapping and not self._may_replace(key.value, mapping[key.value]):
                first = mapping.origin.lines[key.value]
                self._problems.append(
                    Problem(f"`{key.value}` is repeated; it is also on line {first}", self._at(key))
                )
            else:
                outside = self._allows_repeats
                self._allows_repeats = outside and key.value not in _OUR_KEYS
                mapping[key.value] = self.build(value)
                self._allows_repeats = outside
                mapping.origin.lines[key.value] = _line(key)
        for source in merged:
            defaults = self.build(source)
            if not isinstance(defaults, LocatedDict):
                raise invalid("`<<` must merge a mapping", self._at(source))
            for name in [name for name in defaults if name not in mapping]:
                mapping[name] = defaults[name]
                mapping.origin.lines[name] = defaults.origin.lines[name]
        return mapping

    def _may_replace(self, key: str, earlier: Any) -> bool:
        return self._allows_repeats and key not in _OUR_KEYS and not _holds_contracts(earlier)

    def _at(self, node: yaml.Node) -> Location:
        return Location(self._file, _line(node))


def _holds_contracts(value: Any) -> bool:
    if isinstance(value, dict):
        return "contracts" in value or any(map(_holds_contracts, value.values()))
    return isinstance(value, list) and any(map(_holds_contracts, value))


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def typed(value: Any) -> Any:
    """Numbers and flags as dbt would read them, for the few places that have no schema to say so."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, str) and value and all(char.isalnum() or char in "+-." for char in value):
        try:
            read = yaml.load(value, _Loader)
        except (yaml.YAMLError, ValueError):
            return value
        return (
            read
            if isinstance(read, bool) or (isinstance(read, int | float) and str(read) == value)
            else value
        )
    return value


MOST_VALUES = 500_000
DEEPEST = 100
_CHARACTERS_PER_VALUE = 50


def refuse_excess(text: str, file: str, loader: Any) -> None:
    """From the parser's events, since even building the tree can exhaust the memory or the stack."""
    if "&" not in text and not _may_be_deep(text):
        return
    added = 0
    total, anchors, open_nodes = 0, dict[str | None, tuple[int, int]](), list[list[Any]]()
    for event in yaml.parse(text, loader):
        size, height = 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([event.anchor, total, 0])
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, below = open_nodes.pop()
            anchors[anchor] = _, height = total - before, below + 1
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = size, _ = 1 + len(event.value) // _CHARACTERS_PER_VALUE, 0
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
            added += size
        total += size
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], height)
        if added > MOST_VALUES or len(open_nodes) + height > DEEPEST:
            limit = (
                f"{MOST_VALUES:,} values that its aliases stand for"
                if added > MOST_VALUES
                else f"{DEEPEST} levels"
            )
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise invalid(f"passes the limit of {limit}", Location(file, line))


def _may_be_deep(text: str) -> bool:
    """Each level takes a bracket, or more indentation on one line."""
    nests_in_blocks = any(len(line) - len(line.lstrip(" -?:")) > DEEPEST // 4 for line in text.split("\n"))
    return nests_in_blocks or text.count("[") + text.count("{") > DEEPEST // 4
