"""dbt's `saved_queries:`. dbt itself writes their exports and caches."""

from pydantic import Field

from semantic_metrics.spec.base import OneOrMany, Spec
from semantic_metrics.spec.grains import Keyword
from semantic_metrics.spec.query import Query
from semantic_metrics.spec.resources import Config, Named, SqlText, TaggedResource


class QueryParams(Spec):
    metrics: OneOrMany[str] = ()
    group_by: OneOrMany[str] = ()
    where: OneOrMany[SqlText] = ()
    order_by: OneOrMany[str] = ()
    limit: int | None = None


class ExportKind(Keyword):
    TABLE = "table"
    VIEW = "view"


class ExportConfig(Spec):
    export_as: ExportKind | None = None
    database: str | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    alias: str | None = None


class Export(Named):
    config: ExportConfig = Field(default_factory=ExportConfig)


class CacheConfig(Spec):
    enabled: bool = False


class SavedQueryConfig(Config):
    export_as: ExportKind | None = None
    schema_name: str | None = Field(default=None, alias="schema")
    cache: CacheConfig = Field(default_factory=CacheConfig)


class SavedQuery(TaggedResource):
    query_params: QueryParams
    exports: tuple[Export, ...] = ()
    config: SavedQueryConfig = Field(default_factory=SavedQueryConfig)

    @property
    def query(self) -> Query:
        params = self.query_params
        return Query(params.metrics, params.group_by, params.where, order=params.order_by, limit=params.limit)
