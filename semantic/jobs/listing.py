"""The names that a query may use."""

from collections.abc import Sequence
from dataclasses import dataclass

from semantic.project.contents import Contents


@dataclass(frozen=True)
class MetricSummary:
    name: str
    type: str
    label: str | None
    description: str | None
    owners: tuple[str, ...]
    tags: tuple[str, ...]


def list_metrics(contents: Contents) -> list[MetricSummary]:
    return [
        MetricSummary(name, spec.type.value, spec.label, spec.description, contents.owners[name], spec.tags)
        for name, spec in sorted(contents.layer.metrics.items())
        if not spec.hidden
    ]


def list_dimensions(contents: Contents, metrics: Sequence[str]) -> dict[str, str]:
    groups = [metrics] if metrics else [[metric] for metric in contents.layer.metrics]
    return dict(sorted(named for group in groups for named in contents.layer.group_by_names(group)))
