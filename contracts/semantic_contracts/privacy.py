"""The one place that decides whether a column's values may be shown or stored."""

from collections.abc import Iterable

from semantic_contracts.context import Context
from semantic_contracts.metric_contract import PiiClass
from semantic_contracts.personal_data import looks_personal
from semantic_lineage.names import ColumnName


def may_show(context: Context, columns: Iterable[ColumnName], values: Iterable[object]) -> bool:
    """Whether `values`, which come from `columns`, are free of personal data."""
    lineage = context.metrics.definitions.lineage
    origins = {str(origin).lower() for column in columns for origin in lineage.origins(column)}
    classed_personal = any(
        str(context.column_name(declared)).lower() in origins
        for contract in context.metrics.contracts.values()
        for declared in contract.source_columns
        if declared.pii_classification not in (None, PiiClass.NONE)
    )
    return not classed_personal and not any(looks_personal(value) for value in values)
