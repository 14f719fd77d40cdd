"""dbt's `sources:`, `models:`, `groups:` and the like. Keys that mean nothing to a contract are unused."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from semantic_metrics.spec.base import LocatedDict, Spec

_CALL = re.compile(r"\s*(?:\{\{)?\s*(ref|source|metric)\s*\((.*)\)\s*(?:\}\})?\s*")


def called_name(call: str) -> tuple[str, str]:
    """The function and the name, as `model.v2` or `source.table`. Both are empty for any other text."""
    if not (found := _CALL.fullmatch(call)):
        return "", ""
    arguments, *version = re.split(r",\s*v(?:ersion)?\s*=", found[2])
    names = re.findall(r"""['"]([^'"]+)['"]""", arguments)
    suffix = ["v" + each.strip("'\" ") for each in version] if names else []
    return found[1], ".".join([*(names if found[1] == "source" else names[-1:]), *suffix])


def read_test(entry: Any) -> tuple[str, dict[str, Any]]:
    """A test is `name`, `{name: settings}` or `{test_name: name, ...}`."""
    if not isinstance(entry, dict) or not entry:
        return str(entry), {}
    name, body = (entry["test_name"], entry) if "test_name" in entry else next(iter(entry.items()))
    settings = dict(body) if isinstance(body, dict) else {}
    for nested in (settings.get("arguments"), settings.get("config")):
        settings |= nested if isinstance(nested, dict) else {}
    return str(name), settings


class _Described(Spec):
    name: str
    description: Any = None
    config: dict[str, Any] = Field(default_factory=dict)
    meta: dict[str, Any] = Field(default_factory=dict)
    tags: Any = None
    docs: Any = None

    @property
    def all_meta(self) -> dict[str, Any]:
        configured = self.config.get("meta")
        return self.meta | (configured if isinstance(configured, dict) else {})

    @property
    def enabled(self) -> bool:
        return is_enabled(self.config)


def is_enabled(config: dict[str, Any]) -> bool:
    return str(config.get("enabled")).strip().lower() not in ("false", "no", "off")


def owners_in(meta: Any, group: Any = None) -> tuple[str, ...]:
    """`meta.owner`, which is one name or a list, else the group."""
    written = (meta.get("owner") if isinstance(meta, dict) else None) or group
    owners = written if isinstance(written, list) else [written]
    names = (
        owner.get("name") or owner.get("email") if isinstance(owner, dict) else owner for owner in owners
    )
    return tuple(name for name in names if isinstance(name, str))


class _Tested(_Described):
    tests: Any = None
    data_tests: Any = None
    constraints: Any = None


class Column(_Tested):
    data_type: str | None = None
    quote: Any = None
    policy_tags: Any = None


class Threshold(Spec):
    count: float | None = Field(default=None, ge=0, lt=300_000)
    period: Literal["minute", "hour", "day"] | None = None

    @property
    def length(self) -> timedelta | None:
        return timedelta(**{f"{self.period}s": self.count}) if self.period and self.count else None


class Freshness(Spec):
    warn_after: Threshold | None = None
    error_after: Threshold | None = None
    filter: str | None = None

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """`error_after: null` on a table takes back what its source sets."""
        if not isinstance(data, dict):
            return data
        return data | {key: {} for key in ("warn_after", "error_after") if key in data and data[key] is None}


class _Loaded(_Tested):
    """What a source and its tables both set, directly or under `config`."""

    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
    freshness: Freshness | Literal[False] | None = None
    quoting: Any = None

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, LocatedDict):
            return data
        config = data["config"] if isinstance(data.get("config"), dict) else {}
        merged = data | {key: config[key] for key in LOAD_SETTINGS if key in config}
        # `freshness: null` exempts a table, so it must not read as unset.
        return merged | {"freshness": False} if merged.get("freshness", ...) is None else merged


LOAD_SETTINGS = ("loaded_at_field", "loaded_at_query", "freshness")


class SourceTable(_Loaded):
    identifier: str | None = None
    external: Any = None
    columns: tuple[Column, ...] = ()


class Source(_Loaded):
    database: str | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    loader: Any = None
    overrides: str | None = None
    tables: tuple[SourceTable, ...] = ()


class ModelVersion(Spec):
    v: str
    defined_in: str | None = None
    config: dict[str, Any] = Field(default_factory=dict)
    columns: Any = None
    description: Any = None
    deprecation_date: Any = None


class ModelProperties(_Tested):
    """Of a model, a seed or a snapshot."""

    columns: Annotated[tuple[Column, ...], BeforeValidator(lambda columns: columns or ())] = ()
    group: str | None = None
    versions: tuple[ModelVersion, ...] = ()
    latest_version: str | None = None
    relation: str | None = None
    """What a snapshot that has no SQL file takes its rows from."""
    access: Any = None
    deprecation_date: Any = None

    @property
    def all_config(self) -> dict[str, Any]:
        return ({"group": self.group} if self.group else {}) | self.config | {"meta": self.all_meta}


class Group(_Described):
    owner: dict[str, Any] = Field(default_factory=dict)


class ExposureProperties(_Described):
    type: str = "dashboard"
    label: str | None = None
    url: str | None = None
    owner: dict[str, Any] = Field(default_factory=dict)
    depends_on: tuple[str, ...] = ()
    maturity: Any = None
