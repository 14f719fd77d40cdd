"""What differs between a plain project and a dbt project."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from semantic.project.documents import Documents
from semantic.project.tables import Tables
from semantic.warehouse.settings import ConnectionSettings
from semantic_contracts.model.build_inputs import BuildInputs
from semantic_lineage.core.models import Models

YAML_FOLDERS = ["models", "metrics", "contracts"]
YAML_SUFFIXES = (".yml", ".yaml")


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    virtual: bool = False
    target: str | None = None
    profiles_dir: Path | None = None
    compile: bool = False
    threads: int | None = None
    home: Path | None = None
    """For the base of a comparison: the working project, which lends what git does not hold."""
    manifest_folder: Path | None = None
    """Read the project from dbt's artifacts there, not from its files."""
    state_folder: Path | None = None
    """Other artifacts, which lend their SQL for the models that have not changed since."""
    now: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    documents: Documents
    tables: Tables
    models: Models
    connection: ConnectionSettings
    is_virtual: bool
    """Its settings, not an option of this call, have the models computed from their SQL."""
    name: str
    target: str | None = None
    """dbt's."""
    model_texts: dict[str, str] = field(default_factory=dict)
    """Each model as it is written in its file."""
    inputs: BuildInputs
    reads_clock: bool = False
    """A freshness limit depends on the time of the run."""
    exact_sql: dict[str, str] = field(default_factory=dict)
    """For models whose SQL in `models` masks what varies between compiles: the SQL to run."""
    lent: Collection[str] = ()
    """The models whose SQL is from production's artifacts."""
