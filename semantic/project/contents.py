"""A loaded project."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from semantic.project.settings import Settings
from semantic.project.tables import Tables
from semantic.warehouse.settings import Connection
from semantic_contracts.metric_contract import MetricContract
from semantic_lineage.models import Models
from semantic_metrics.layer import SemanticLayer


@dataclass(frozen=True)
class Contents:
    root: Path
    settings: Settings
    connection: Connection
    tables: Tables
    models: Models
    layer: SemanticLayer
    contracts: Mapping[str, MetricContract]
    owners: Mapping[str, tuple[str, ...]]
    """Of each metric."""
    is_virtual: bool
    """Whether models are computed from their SQL, not read from the warehouse."""
    scope: str = "default"
    """Keeps apart the projects and targets that share a state."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    def is_computed(self, table: str) -> bool:
        return self.is_virtual and table in self.models
