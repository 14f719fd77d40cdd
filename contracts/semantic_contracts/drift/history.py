"""Whether a value has been as rare before: a shop that closes on Sundays has not drifted."""

import json
from datetime import datetime, timedelta

from sqlglot import exp

from semantic_contracts.context import Context
from semantic_contracts.drift.census import Label
from semantic_contracts.drift.shifts import View
from semantic_contracts.measurements import ByDay, count_where
from semantic_contracts.planner import Measured
from semantic_contracts.row_times import RowTime
from semantic_lineage.names import ColumnName

_LOOK_BACK = timedelta(days=35)
_TELLING_COUNT = 5


def days_as_rare(
    context: Context,
    measured: Measured,
    column: ColumnName,
    clock: RowTime,
    until: datetime,
    value: Label,
    view: View,
) -> float:
    """The share of recent days on which it was. One such day does not count: it may have been an incident."""
    is_value = exp.cast(context.catalog.column(column), "text").eq(
        exp.Literal.string(json.loads(value) or "")
    )
    days = measured[
        ByDay(column.table, clock, until - _LOOK_BACK, until, (count_where(), count_where(is_value)))
    ]
    telling = [
        count / rows for rows, count in days.values() if rows * view.expected_share(value) >= _TELLING_COUNT
    ]
    as_rare = sum(share <= (view.share(value) * 3 + view.expected_share(value)) / 4 for share in telling)
    return as_rare / len(telling) if as_rare > 1 else 0
