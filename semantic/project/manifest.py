"""A loaded project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlglot import exp

from semantic.project.cache import Cache
from semantic.project.layout import Layout, LoadOptions
from semantic.project.owners import Owner, find_recipients
from semantic.project.settings import Settings
from semantic_contracts.model.graph import BrokenMetric, Exposure
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.pii_tags import PiiTag
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import invalid
from semantic_lineage.core.models import Model, Models
from semantic_lineage.core.names import did_you_mean, find_name
from semantic_metrics.layer import SemanticLayer


@dataclass(frozen=True, kw_only=True)
class Manifest(Layout):
    root: Path
    cache: Cache
    options: LoadOptions
    settings: Settings
    layer: SemanticLayer
    contracts: Mapping[str, MetricContract]
    datasets: Mapping[str, DatasetContract]
    """By table."""
    classes: Sequence[PiiTag]
    """Those under `pii:`."""
    owners: Mapping[str, tuple[str, ...]]
    """Of each metric."""
    exposures: Sequence[Exposure]
    lock: Mapping[str, LockEntry]

    @cached_property
    def broken(self) -> dict[str, BrokenMetric]:
        return {
            name: each._replace(owners=each.owners or self.settings.default_owner)
            for name, each in self.documents.broken.items()
        }

    @property
    def scope_name(self) -> str:
        return f"{self.name}:{self.target}" if self.target else self.name

    @property
    def sends_messages(self) -> bool:
        wanted = self.settings.notify_targets
        return wanted is None or self.target is None or self.target in wanted

    @property
    def watched_tables(self) -> frozenset[str]:
        return frozenset({*self.tables.sources.values(), *self.datasets})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    @cached_property
    def contacts(self) -> dict[str, str]:
        """How to reach the owner of each dbt group."""
        contacts = {}
        for group in self.documents.groups:
            if details := [
                value for key in ("name", "email") if isinstance(value := group.owner.get(key), str)
            ]:
                contacts[group.name] = ", ".join(details)
        return contacts

    @cached_property
    def owner_names(self) -> set[str]:
        """Everyone whom the project names, with or without a channel."""
        groups = [
            self.settings.owners,
            self.settings.default_owner,
            *self.owners.values(),
            *self.responders.values(),
            *(each.owners for each in self.broken.values()),
            *(dataset.owner for dataset in self.datasets.values()),
            *(field.owner for dataset in self.datasets.values() for _, field in dataset.all_fields()),
            (subscription.owner for subscription in self.settings.subscriptions),
        ]
        return {name for group in groups for name in group}

    def owner_named(self, typed: str) -> str:
        if owner := find_name(typed, self.owner_names):
            return owner
        raise invalid(f"there is no owner `{typed}`", hint=did_you_mean(typed, self.owner_names))

    @cached_property
    def responders(self) -> dict[str, tuple[str, ...]]:
        """By source. Under the empty name are those for any other."""
        sources = ((name, self.tables.by_name[name].owners) for name in self.tables.sources.values())
        return {"": self.settings.responder} | {name: owners for name, owners in sources if owners}

    @cached_property
    def recipients(self) -> dict[str, Owner]:
        """Everyone who can be told."""
        addresses = {group.name: group.owner.get("email") for group in self.documents.groups}
        named = {name: addresses.get(name) for name in sorted(self.owner_names)}
        return find_recipients(self.settings.owners, self.settings.smtp, named)

    @cached_property
    def table_names(self) -> set[str]:
        """Of the sources and models, and of what a model reads without its being declared."""
        return {
            *self.tables.by_name,
            *(table for model in self.models for table in self.models.inputs(model)),
        }

    def executable(self, model: str) -> exp.Query:
        return (self._exact_models if model in self.exact_sql else self.models).tree(model)

    @cached_property
    def _exact_models(self) -> Models:
        exact = {name: Model(name, sql, self.models[name].file) for name, sql in self.exact_sql.items()}
        return Models({**self.models, **exact}.values(), self.models.dialect, self.models.synonyms)
