"""`semantic.yml`."""

import os
import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, TypeAdapter, ValidationError

from semantic.project.holidays import known_holidays
from semantic.project.owners import Owner, Smtp, WebAddress
from semantic.warehouse.files.options import FileTable
from semantic.warehouse.settings import DEFAULT_TIMEOUT, ConnectionSettings
from semantic.warehouse.urls import parse_url
from semantic_contracts.findings import Kind
from semantic_contracts.spec.durations import Duration
from semantic_contracts.spec.fields import PiiClass
from semantic_lineage.core.errors import Problem, SemanticError, invalid
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.spec.base import OneOrMany, Spec

SETTINGS_FILE = "semantic.yml"
DBT_PROJECT_FILE = "dbt_project.yml"
_WATCH_VARIABLE = "SEMANTIC_WATCH"
_DIALECT_VARIABLE = "SEMANTIC_DIALECT"
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class UnsetVariableError(SemanticError):
    pass


def expand(text: str) -> str:
    """Fill in `${NAME}` from the environment. Done at the last moment, so that no secret is stored."""
    unset = [name for name in _VARIABLE.findall(text) if not os.environ.get(name)]
    if unset:
        raise UnsetVariableError(f"the environment variable {unset[0]} is not set")
    return _VARIABLE.sub(lambda match: os.environ[match[1]], text)


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones()) or "use a name such as `Europe/Oslo`"
        raise ValueError(f"is no time zone; {hint}") from None
    return name


def _known_dialect(name: str) -> str:
    from sqlglot.dialects import DIALECT_MODULE_NAMES

    dialect = {"postgresql": "postgres"}.get(name.lower(), name.lower())
    if dialect not in DIALECT_MODULE_NAMES:
        hint = did_you_mean(name, DIALECT_MODULE_NAMES) or "use a name such as `postgres` or `snowflake`"
        raise ValueError(f"is no SQL dialect; {hint}")
    return dialect


def _state_address(text: str) -> str:
    if not text.startswith(("sqlite:///", "postgresql://", "postgres://", "${")) or text == "sqlite:///":
        raise ValueError("must look like `sqlite:///.semantic/state.db` or `postgresql://host/database`")
    return text


class Subscription(Spec):
    owner: str
    select: OneOrMany[str] = ()
    kinds: OneOrMany[Kind] = ()
    digest: Literal["daily", "weekly"] | None = None


class Settings(Spec):
    warehouse: str | None = None
    dialect: Annotated[str, AfterValidator(_known_dialect)] | None = None
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    models: Literal["virtual", "built"] | None = None
    query_timeout: Duration = DEFAULT_TIMEOUT
    max_bytes_scanned: Annotated[ByteSize, Field(gt=0)] | None = None
    threads: int | None = Field(default=None, ge=1)
    state: Annotated[str, AfterValidator(_state_address)] = "sqlite:///.semantic/state.db"
    keep_history: Duration = timedelta(days=400)
    watch: bool = True
    responder: OneOrMany[str] = ()
    report_url: WebAddress | None = None
    full_scan_every: Duration | None = None
    holidays: OneOrMany[Annotated[str, BeforeValidator(str), AfterValidator(known_holidays)]] = ()
    files: dict[str, FileTable] = Field(default_factory=dict)
    vars: dict[str, object] = Field(default_factory=dict)
    name: str | None = None
    smtp: Smtp | None = None
    notify_targets: OneOrMany[str] | None = None
    resolve_after: int = Field(default=1, ge=1)
    subscriptions: tuple[Subscription, ...] = ()
    pii_policy: dict[PiiClass, Literal["keep", "hash", "null"] | None] = Field(default_factory=dict)
    """YAML reads a bare `null` as None."""
    default_owner: OneOrMany[str] = ()
    owners: dict[str, Annotated[Owner, BeforeValidator(lambda owner: owner or {})]] = Field(
        default_factory=dict
    )

    @property
    def watches(self) -> bool:
        """The environment has the last word, so that one job can differ from the rest."""
        written = os.environ.get(_WATCH_VARIABLE)
        try:
            return TypeAdapter(bool).validate_python(written.strip()) if written else self.watch
        except ValidationError:
            raise invalid(f"{_WATCH_VARIABLE} must be `on` or `off`, not `{written}`") from None

    @property
    def named_dialect(self) -> str | None:
        written = os.environ.get(_DIALECT_VARIABLE, "").strip()
        try:
            return _known_dialect(written) if written else self.dialect
        except ValueError as error:
            raise invalid(f"{_DIALECT_VARIABLE} {error}") from None

    def connection(self, root: Path, address: Mapping[str, Any]) -> ConnectionSettings:
        return ConnectionSettings(
            root=root,
            timezone=self.timezone,
            files=self.files,
            timeout=self.query_timeout,
            max_bytes_scanned=self.max_bytes_scanned and int(self.max_bytes_scanned),
            **{**address, "threads": self.threads or address.get("threads")},
        )


def warehouse_address(settings: Settings, problems: list[Problem]) -> dict[str, Any]:
    """The fields of a `Connection` that `warehouse:` sets."""
    try:
        return parse_url(expand(settings.warehouse)) if settings.warehouse else {}
    except (ValueError, UnsetVariableError) as error:
        problems.append(Problem(f"`warehouse`: {error}", settings.location("warehouse")))
        return {}
