"""What differs between a plain project and a dbt project."""

from dataclasses import dataclass, field
from pathlib import Path

from semantic.project.documents import Documents
from semantic.project.tables import Tables
from semantic.warehouse.settings import ConnectionSettings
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
    recipes: dict[str, str] = field(default_factory=dict)
    """See `Definitions.recipes`."""
    increments: dict[str, str] = field(default_factory=dict)
    """See `Definitions.increments`."""
    exact_sql: dict[str, str] = field(default_factory=dict)
    """For models whose SQL in `models` masks what varies between compiles: the SQL to run."""
