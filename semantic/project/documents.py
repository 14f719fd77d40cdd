"""Sorts a project's YAML files into the specs that they declare."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field

from semantic.formats.dbt_properties import (
    ExposureProperties,
    Group,
    ModelProperties,
    Source,
    is_enabled,
    owners_in,
)
from semantic.io.files import read_text
from semantic.io.validation import S, unknown_key, validate
from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.model.graph import BrokenMetric
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.fields import PiiClass
from semantic_contracts.spec.metric import MetricContract, SideContract
from semantic_lineage.core.errors import InvalidError, Location, Problem
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.spec.base import LocatedDict, LocatedList, Origin, Spec, as_list, only, without
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.model_spelling import split_model
from semantic_metrics.spec.saved_queries import SavedQuery
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine

_SEMANTIC_SECTIONS = ("semantic_models", "metrics", "saved_queries", "metric_contracts", "pii")
SECTIONS = ("sources", "models", "seeds", "snapshots", "groups", "exposures", *_SEMANTIC_SECTIONS)
UNUSED_SECTIONS = ("version", "analyses", "anchors", "data_tests", "functions", "macros", "unit_tests")
_CONTRACTS_FOR_DBT = "move it to `config.meta.contracts`:\nconfig:\n  meta:\n    contracts:\n      owner: ..."
_DEFINITIONS = (SemanticModel, Metric, SavedQuery)


class _Classes(Spec):
    pii: dict[str, PiiClass] = Field(default_factory=dict)


@dataclass
class Documents:
    problems: list[Problem]
    references: list[Problem] = field(default_factory=list)
    """Mistakes in what one entry says of another."""
    sources: list[Source] = field(default_factory=list)
    models: list[ModelProperties] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    exposures: list[ExposureProperties] = field(default_factory=list)
    semantic_models: list[SemanticModel] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    time_spines: list[TimeSpine] = field(default_factory=list)
    saved_queries: list[SavedQuery] = field(default_factory=list)
    contracts: list[tuple[str, MetricContract]] = field(default_factory=list)
    datasets: list[DatasetContract] = field(default_factory=list)
    classes: list[tuple[str, PiiClass, Location]] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)
    """Names declared by entries that have mistakes. What refers to one is not a further mistake."""
    texts: list[str] = field(default_factory=list)
    """Each document of definitions as it was understood, to tell whether any has changed."""
    is_complete: bool = True
    """False once a whole file could not be read, since it may have declared anything."""
    functions: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a reader of the results should know about how the project was read."""
    is_tolerant: bool = False
    """A mistake in a semantic model or a metric then spoils only what depends on it."""
    mistakes: list[Problem] = field(default_factory=list)
    """Those that were tolerated."""
    spoilt: dict[str, Problem] = field(default_factory=dict)
    """The names that an entry with such a mistake declares."""
    broken: dict[str, BrokenMetric] = field(default_factory=dict)

    def add_definition(
        self, spec: type[S], entry: Any, where: Location, specs: list[S], *, lenient: bool = False
    ) -> None:
        problems: list[Problem] = []
        if valid := validate(spec, entry, where, problems, lenient=lenient):
            specs.append(
                valid if valid.written_at else valid.model_copy(update={"written_at": Origin(where, {})})
            )
        elif not (
            self.is_tolerant and spec in _DEFINITIONS and isinstance(entry, dict) and entry.get("name")
        ):
            self.problems += problems
            self.unreadable.update(_names_in(entry))
        else:
            self.mistakes += problems
            self.spoilt |= dict.fromkeys(_names_in(entry) if spec is SemanticModel else (), problems[0])
            measures = (each for each in as_list(entry.get("measures")) if isinstance(each, dict))
            created = [each for each in measures if str(each.get("create_metric")).lower() == "true"]
            for metric in [entry] if spec is Metric else created:
                self.spoil_metric(metric, problems[0])

    def spoil_metric(self, entry: Mapping[str, Any], problem: Problem) -> None:
        config = entry["config"] if isinstance(entry.get("config"), dict) else {}
        if is_enabled(config):
            name, meta = str(entry.get("name")), config.get("meta") or entry.get("meta")
            self.broken[name] = BrokenMetric(problem, owners_in(meta, config.get("group")))
            self.spoilt[name.lower()] = problem
            self.mistakes += [] if problem in self.mistakes else [problem]

    def read(self, root: Path, file: str, as_dbt_would: Callable[[LocatedDict], None] | None = None) -> None:
        """`as_dbt_would` is given for a file that dbt reads too, and prepares each of its documents."""
        try:
            documents = parse_yaml(read_text(root, file), file, self.problems, as_dbt=bool(as_dbt_would))
        except InvalidError as error:
            self.problems.extend(error.problems)
            self.is_complete = False
            return
        if file.startswith("contracts/") and not any(documents):
            self.notes.append(f"{file} is empty, so it holds no contract.")
        for document in documents:
            if isinstance(document, LocatedDict) and (
                document.get("kind") == "DataContract" or "apiVersion" in document
            ):
                from semantic.formats.odcs import read_odcs

                self.datasets += read_odcs(document, self.problems)
            elif isinstance(document, LocatedDict) and _is_a_dataset_contract(document):
                self.datasets += filter(
                    None, [validate(DatasetContract, document, Location(file), self.problems)]
                )
            elif isinstance(document, LocatedDict):
                if as_dbt_would:
                    as_dbt_would(document)
                _Sorter(self, document, is_dbts=bool(as_dbt_would)).sort()
            elif document is not None:
                self.problems.append(Problem("must hold a mapping, such as `metrics: [...]`", Location(file)))


@dataclass(frozen=True)
class _Sorter:
    into: Documents
    document: LocatedDict
    is_dbts: bool
    """Keys that cannot bear on a metric or a contract are then dbt's to refuse, not ours."""

    def sort(self) -> None:
        into = self.into
        into.texts.append(repr(self.document))
        for key in self.document:
            if key not in SECTIONS + UNUSED_SECTIONS and self._is_ours_to_refuse(key):
                into.problems.append(unknown_key(key, SECTIONS, self.document.origin.of(key)))
                into.unreadable.update(_names_in(self.document[key]))
        for section, spec, specs in (
            ("sources", Source, into.sources),
            ("seeds", ModelProperties, into.models),
            ("snapshots", ModelProperties, into.models),
            ("groups", Group, into.groups),
            ("exposures", ExposureProperties, into.exposures),
        ):
            self._add_section(section, spec, specs, lenient=self.is_dbts)
        self._add_section("semantic_models", SemanticModel, into.semantic_models)
        self._add_section("saved_queries", SavedQuery, into.saved_queries)
        sides: list[SideContract] = []
        self._add_section("metric_contracts", SideContract, sides)
        into.contracts += [(side.metric, side) for side in sides]
        written = self.document.get("pii")
        classes = validate(_Classes, only(self.document, "pii"), self.document.origin.location, into.problems)
        if classes and isinstance(written, LocatedDict):
            into.classes += [
                (name, pii_class, written.origin.of(name)) for name, pii_class in classes.pii.items()
            ]
        into.functions += as_list(self.document.get("functions") or [])
        for entry, where in self._entries("models"):
            self._add_model(entry, where)
        for entry, where in self._entries("metrics"):
            self._add_metric(entry, where)

    def _is_ours_to_refuse(self, key: str) -> bool:
        return not self.is_dbts or bool(did_you_mean(key, _SEMANTIC_SECTIONS))

    def _add_model(self, entry: Any, where: Location) -> None:
        if isinstance(entry, LocatedDict):
            parts = split_model(entry)
            entry = parts.rest
            if parts.semantic_model:
                self._add(SemanticModel, parts.semantic_model, where, self.into.semantic_models)
            if parts.time_spine:
                self._add(TimeSpine, parts.time_spine, where, self.into.time_spines)
            for metric in parts.metrics:
                self._add_metric(metric, where)
        self._add(ModelProperties, entry, where, self.into.models, lenient=self.is_dbts)

    def _add_metric(self, entry: Any, where: Location) -> None:
        if isinstance(entry, LocatedDict):
            if self.is_dbts and "contracts" in entry:
                message = "dbt refuses a `contracts` key on a metric, so `dbt parse` would fail"
                self.into.problems.append(Problem(message, entry.origin.of("contracts"), _CONTRACTS_FOR_DBT))
            config = entry.get("config")
            for holder in (
                entry,
                entry.get("meta"),
                config.get("meta") if isinstance(config, dict) else None,
            ):
                if isinstance(holder, LocatedDict) and holder is not entry:
                    self.into.problems += _misplaced_contracts(holder)
                if isinstance(holder, LocatedDict) and holder.get("contracts") is not None:
                    block, at = holder["contracts"], holder.origin.of("contracts")
                    if contract := validate(MetricContract, block, at, self.into.problems, "contracts"):
                        self.into.contracts.append((str(entry.get("name")), contract))
            entry = without(entry, "contracts")
        self._add(Metric, entry, where, self.into.metrics)

    def _add_section(self, key: str, spec: type[S], specs: list[Any], *, lenient: bool = False) -> None:
        for entry, where in self._entries(key):
            self._add(spec, entry, where, specs, lenient=lenient)

    def _add(
        self, spec: type[S], entry: Any, where: Location, specs: list[S], *, lenient: bool = False
    ) -> None:
        if self.is_dbts and spec in _DEFINITIONS and isinstance(entry, LocatedDict):
            entry = _without_foreign_config(entry, self.into.problems)
        self.into.add_definition(spec, entry, where, specs, lenient=lenient)

    def _entries(self, key: str) -> list[tuple[Any, Location]]:
        entries = self.document.get(key)
        if isinstance(entries, LocatedList):
            return [(entry, entries.origin.of(index)) for index, entry in enumerate(entries)]
        if entries is not None:
            where = self.document.origin.of(key)
            self.into.problems.append(Problem(f"`{key}` must be a list", where, "start each entry with `- `"))
            self.into.is_complete = False
        return []


def _without_foreign_config(entry: LocatedDict, problems: list[Problem]) -> LocatedDict:
    """dbt lets `config` hold any key. One that may be meant for us is still a mistake."""
    if not isinstance(config := entry.get("config"), LocatedDict):
        return entry
    valid = ("enabled", "group", "tags", "meta")
    for key in (key for key in config if key not in valid):
        if key in (*_RULES, "contracts") or did_you_mean(key, ("contracts",)):
            problems.append(Problem(f"`{key}` is not read here", config.origin.of(key), _CONTRACTS_FOR_DBT))
        elif did_you_mean(key, valid):
            problems.append(unknown_key(key, valid, config.origin.of(key)))
    kept = without(entry)
    kept["config"] = only(config, *valid)
    return kept


def _is_a_dataset_contract(document: LocatedDict) -> bool:
    """Also where `dataset` is misspelt, so that this is the one mistake reported."""
    return any(key in document for key in ("dataset", "schema", "guarantees"))


def _names_in(entry: Any) -> Iterator[str]:
    if isinstance(entry, dict):
        if isinstance(entry.get("name"), str):
            yield entry["name"].lower()
        entry = list(entry.values())
    if isinstance(entry, list):
        for item in entry:
            yield from _names_in(item)


_SPELLINGS = ("contracts", "metric_contracts")
_RULES = ("source_columns", "value_range", "max_change", "anomaly", "restatement", "freshness_sla_hours")


def _misplaced_contracts(meta: LocatedDict) -> Iterator[Problem]:
    """Only what would be a valid rule, since a team's own `meta` may use the same words."""
    for key in _rules_in(meta):
        # A team may well note its own SLA under that name.
        if key != "freshness_sla_hours" or "contracts" in meta:
            yield Problem(f"`{key}` is not read here", meta.origin.of(key), "indent it under `contracts:`")
    for key, value in meta.items():
        is_near = key != "contracts" and get_close_matches(key.lower(), _SPELLINGS, cutoff=0.85)
        if is_near and isinstance(value, LocatedDict) and _rules_in(value):
            yield Problem(
                f"the rules under `{key}` are not read", meta.origin.of(key), "did you mean `contracts`?"
            )


def _rules_in(mapping: LocatedDict) -> list[str]:
    return [
        key
        for key in _RULES
        if mapping.get(key)
        and (key == "freshness_sla_hours" or not isinstance(mapping[key], str))
        and validate(MetricContract, only(mapping, key), mapping.origin.location, [])
    ]
