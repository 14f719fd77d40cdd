"""Sorts a project's YAML files into the specs that they declare."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semantic.project.properties import Group, ModelProperties, Source
from semantic.project.text import read_text
from semantic.project.validation import S, unknown_key, validate
from semantic.project.yaml_reader import parse_yaml
from semantic_contracts.metric_contract import MetricContract, SideContract
from semantic_lineage.problems import InvalidError, Location, Problem
from semantic_metrics.metrics import Metric
from semantic_metrics.saved_queries import SavedQuery
from semantic_metrics.semantic_models import SemanticModel
from semantic_metrics.spec import LocatedDict, LocatedList, without

_SECTIONS = ("sources", "models", "groups", "semantic_models", "metrics", "saved_queries", "metric_contracts")
_DBT_ONLY = (
    "version",
    "analyses",
    "anchors",
    "data_tests",
    "exposures",
    "macros",
    "seeds",
    "snapshots",
    "unit_tests",
)


@dataclass
class Documents:
    problems: list[Problem]
    sources: list[Source] = field(default_factory=list)
    models: list[ModelProperties] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    semantic_models: list[SemanticModel] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    saved_queries: list[SavedQuery] = field(default_factory=list)
    contracts: list[tuple[str, MetricContract]] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    """Names declared by entries that have mistakes. What refers to one is not a further mistake."""
    is_complete: bool = True
    """False once a whole file could not be read, since it may have declared anything."""

    def read(self, root: Path, file: str) -> None:
        try:
            documents = parse_yaml(read_text(root, file), file, self.problems)
        except InvalidError as error:
            self.problems.extend(error.problems)
            self.is_complete = False
            return
        for document in documents:
            if isinstance(document, LocatedDict):
                self._add(document)
            elif document is not None:
                self.problems.append(Problem("must hold a mapping, such as `metrics: [...]`", Location(file)))

    def _add(self, document: LocatedDict) -> None:
        for key in document:
            if key not in _SECTIONS + _DBT_ONLY:
                self.problems.append(unknown_key(key, _SECTIONS, document.origin.of(key)))
                self.unreadable.update(_names_in(document[key]))
        self.sources += self._section(document, "sources", Source)
        self.models += self._section(document, "models", ModelProperties)
        self.groups += self._section(document, "groups", Group)
        self.semantic_models += self._section(document, "semantic_models", SemanticModel)
        self.saved_queries += self._section(document, "saved_queries", SavedQuery)
        self.contracts += [
            (side.metric, side) for side in self._section(document, "metric_contracts", SideContract)
        ]
        for entry, where in self._entries(document, "metrics"):
            self._add_metric(entry, where)

    def _add_metric(self, entry: Any, where: Location) -> None:
        if isinstance(entry, LocatedDict):
            config = entry.get("config")
            for holder in (
                entry,
                entry.get("meta"),
                config.get("meta") if isinstance(config, dict) else None,
            ):
                if isinstance(holder, LocatedDict) and holder.get("contracts") is not None:
                    block, at = holder["contracts"], holder.origin.of("contracts")
                    if contract := validate(MetricContract, block, at, self.problems, "contracts"):
                        self.contracts.append((str(entry.get("name")), contract))
            entry = without(entry, "contracts")
        if metric := self._spec(Metric, entry, where):
            self.metrics.append(metric)

    def _section(self, document: LocatedDict, key: str, spec: type[S]) -> list[S]:
        return [
            valid
            for entry, where in self._entries(document, key)
            if (valid := self._spec(spec, entry, where))
        ]

    def _entries(self, document: LocatedDict, key: str) -> list[tuple[Any, Location]]:
        entries = document.get(key)
        if isinstance(entries, LocatedList):
            return [(entry, entries.origin.of(index)) for index, entry in enumerate(entries)]
        if entries is not None:
            self.problems.append(
                Problem(f"`{key}` must be a list", document.origin.of(key), "start each entry with `- `")
            )
            self.is_complete = False
        return []

    def _spec(self, spec: type[S], entry: Any, where: Location) -> S | None:
        valid = validate(spec, entry, where, self.problems)
        if valid is None:
            self.unreadable.update(_names_in(entry))
        return valid


def _names_in(entry: Any) -> Iterator[str]:
    if isinstance(entry, dict):
        if isinstance(entry.get("name"), str):
            yield entry["name"].lower()
        entry = list(entry.values())
    if isinstance(entry, list):
        for item in entry:
            yield from _names_in(item)
