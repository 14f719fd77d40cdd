"""Sets a column's class in the project's YAML, and leaves the rest of the file as it is."""

from collections.abc import Iterator
from dataclasses import replace

import yaml

from semantic.engine.selection import find_subject
from semantic.engine.session import best_known_graph, metric_graph
from semantic.io.files import editing, read_text, write_text
from semantic.io.yaml_writer import with_entry
from semantic.project.loader import load_manifest
from semantic.project.manifest import Manifest
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.spec.fields import PiiClass
from semantic_lineage.core.errors import Location, invalid, unknown
from semantic_lineage.core.names import ColumnName, one_of

_FILE = "contracts/pii.yml"
_HEADER = f"# Each column's class of personal data: {', '.join(PiiClass)}.\n"


def classify(manifest: Manifest, typed: str, chosen: str) -> list[str]:
    """The files that it changed. A class that is set already is changed where it stands."""
    if chosen not in list(PiiClass):
        raise unknown("class", chosen, one_of(chosen, list(PiiClass)))
    metrics = best_known_graph(manifest)
    column = find_subject(typed, manifest, metrics.definitions.lineage)
    if not isinstance(column, ColumnName):
        raise invalid(f"`{typed}` is a table, and a class is set on a column")
    with editing(manifest.root):
        # Another command may have set a class, or moved its line, since the project was loaded.
        current = load_manifest(manifest.root, replace(manifest.options, compile=False))
        return _classify(current, metric_graph(current, metrics.definitions.schemas), column, chosen)


def _classify(manifest: Manifest, metrics: MetricGraph, column: ColumnName, chosen: str) -> list[str]:
    own = [c for c in metrics.classes.declared(column) if c.column.column.lower() == column.column.lower()]
    texts: dict[str, str] = {}
    for classing in (classing for classing in own if classing.pii_class != chosen):
        place = classing.location or Location(_FILE)
        text = texts.get(place.file) or read_text(manifest.root, place.file)
        texts[place.file] = _reclassed(text, place, column, classing.pii_class, chosen)
    if not own:
        text = read_text(manifest.root, _FILE) if (manifest.root / _FILE).exists() else _HEADER
        texts[_FILE] = with_entry(text, _FILE, "pii", {str(column): chosen})
    for file, text in texts.items():
        write_text(manifest.root, file, text)
    return list(texts)


def _reclassed(text: str, place: Location, column: ColumnName, old: str, new: str) -> str:
    name = column.column.lower()
    for mapping in (
        each for document in yaml.compose_all(text, yaml.SafeLoader) for each in _mappings(document)
    ):
        is_its_field = any(
            key.value in ("name", "column") and str(value.value).lower() == name
            for key, value in mapping.value
        )
        for key, value in mapping.value:
            names_it = (
                key.value == "pii_classification" if is_its_field else key.value.lower().endswith(f".{name}")
            )
            if names_it and value.value == old and key.start_mark.line + 1 == place.line:
                return f"{text[: value.start_mark.index]}{new}{text[value.end_mark.index :]}"
    raise invalid(f"{column} is classed as {old} in a form that cannot be edited for you", place)


def _mappings(node: yaml.Node) -> Iterator[yaml.MappingNode]:
    if isinstance(node, yaml.MappingNode):
        yield node
        yield from (each for _, value in node.value for each in _mappings(value))
    elif isinstance(node, yaml.SequenceNode):
        yield from (each for item in node.value for each in _mappings(item))
