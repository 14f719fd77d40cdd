"""What the last days' runs would have said. It records and sends nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from semantic.engine.selection import select_metrics, selected_datasets
from semantic.engine.session import Session
from semantic.engine.views import view_of
from semantic.project.manifest import Manifest
from semantic.results.incidents import causes_first
from semantic.results.report import document
from semantic_contracts import replay as replaying
from semantic_contracts.measure.planner import Progress
from semantic_lineage.core.errors import invalid

_MOST_DAYS = 730


@dataclass(frozen=True)
class Replay:
    days: Sequence[replaying.ReplayedDay]
    """Oldest first."""

    def to_json(self) -> dict[str, Any]:
        days = [
            {
                "day": day.isoformat(),
                "opened": [finding.to_json() for finding in causes_first(opened)],
                "resolved": [finding.to_json() for finding in resolved],
            }
            for day, opened, resolved in self.days
        ]
        return document(days=days)


def replay(
    manifest: Manifest, select: Sequence[str], days: int, now: datetime, progress: Progress | None
) -> Replay:
    if not 1 <= days <= _MOST_DAYS:
        raise invalid(f"--days must be from 1 to {_MOST_DAYS}")
    with Session(manifest) as session:
        context = session.context(view_of(manifest, now))
        context = replace(
            context,
            selected=select_metrics(select, manifest, context.metrics),
            tables=selected_datasets(select, manifest),
            watches=manifest.settings.watches,
        )
        return Replay(list(replaying.replay(context, session.planner, days, progress)))
