"""dbt's `sources:`, `models:` and `groups:`. Keys that mean nothing to a contract are known, and unused."""

from typing import Any

from pydantic import Field

from semantic_metrics.spec import LocatedDict, Spec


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
        return str(self.config.get("enabled")).lower() != "false"


class _Tested(_Described):
    tests: Any = None
    data_tests: Any = None
    constraints: Any = None


class Column(_Tested):
    data_type: str | None = None
    quote: Any = None
    policy_tags: Any = None
    granularity: str | None = None


class _Loaded(_Tested):
    """What a source and its tables both set, directly or under `config`."""

    loaded_at_field: str | None = None
    freshness: Any = None
    quoting: Any = None

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, LocatedDict):
            return data
        config = data["config"] if isinstance(data.get("config"), dict) else {}
        merged = data | {key: config[key] for key in ("loaded_at_field", "freshness") if key in config}
        # `freshness: null` exempts a table, so it must not read as unset.
        return merged | {"freshness": merged["freshness"] or False} if "freshness" in merged else merged


class SourceTable(_Loaded):
    identifier: str | None = None
    external: Any = None
    columns: tuple[Column, ...] = ()


class Source(_Loaded):
    database: str | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    loader: Any = None
    tables: tuple[SourceTable, ...] = ()


class ModelProperties(_Tested):
    columns: tuple[Column, ...] = ()
    group: str | None = None
    access: Any = None
    deprecation_date: Any = None
    time_spine: Any = None


class Group(_Described):
    owner: dict[str, Any] = Field(default_factory=dict)
