"""What dbt's definitions have in common: a name, words for people, and a `config` block."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from semantic_metrics.spec.base import OneOrMany, Spec

# dbt allows `expr: 1` and `expr: true`, which its JSON artifacts keep as a number and a flag.
SqlText = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)
]
Name = Annotated[str, Field(min_length=1)]

DOCUMENTATION_KEYS = frozenset(
    {"label", "description", "meta", "config", "tags", "role", "hidden"}
    | {"create_metric", "create_metric_display_name"}
)
"""The keys, at any depth, that cannot alter the numbers of a metric that exists."""


class Config(Spec):
    enabled: bool = True
    group: str | None = None
    tags: OneOrMany[str] = ()
    meta: dict[str, Any] = Field(default_factory=dict)


class Resource(Spec):
    name: Name
    label: str | None = None
    description: str | None = None
    meta: dict[str, Any] = Field(default_factory=dict)
    config: Config = Field(default_factory=Config)

    @property
    def all_meta(self) -> dict[str, Any]:
        return {**self.meta, **self.config.meta}

    @property
    def group(self) -> str | None:
        return self.config.group

    @property
    def enabled(self) -> bool:
        return self.config.enabled


class TaggedResource(Resource):
    own_tags: OneOrMany[str] = Field(default=(), alias="tags")

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.own_tags + self.config.tags))


class Named(Spec):
    """A mapping that may be written as its name alone."""

    name: Name

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data
