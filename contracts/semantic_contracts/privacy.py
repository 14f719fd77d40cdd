"""The one place that decides whether a column's values may be shown or stored."""

from collections.abc import Iterable

from semantic_contracts.context import Context
from semantic_contracts.field_rules import PiiClass
from semantic_contracts.personal_data import looks_personal
from semantic_lineage.names import ColumnName


def may_show(context: Context, columns: Iterable[ColumnName], values: Iterable[object]) -> bool:
    """Whether `values`, which come from `columns`, are free of personal data."""
    lineage = context.metrics.definitions.lineage
    whole = {
        name._replace(column=name.column.partition(".")[0]) if context.catalog.holder(name) else name
        for name in columns
    }
    origins = {f"{origin}.".lower() for column in whole for origin in lineage.origins(column)}
    # A struct is as personal as any of its members.
    classed_personal = any(
        f"{promise.column}.".lower().startswith(tuple(origins))
        for promise in context.all_promises
        if promise.rules.pii_classification not in (None, PiiClass.NONE)
    )
    return not classed_personal and not any(looks_personal(value) for value in values)
