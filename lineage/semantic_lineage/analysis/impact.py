"""The models that would stop building without a column. They need not depend on it, only name it."""

from collections.abc import Mapping, Sequence

from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage


def broken_without(
    lineage: Lineage, column: ColumnName, below: Sequence[str], schemas: Mapping[str, Mapping[str, str]]
) -> list[str]:
    """Found by tracing the models `below` it again with the column gone."""
    relation = lineage.relation(column.table)
    # Where a table's columns are unknown, those that are read from it stand in.
    read = (
        source.column
        for model in below
        for name in lineage.columns(model)
        for source in lineage.sources(ColumnName(model, name))
        if source.table == column.table
    )
    known = read if relation.is_open else (name.spelled for name, _ in relation.fields)
    rest = {name: "" for name in known if name.lower() != column.column.lower()}
    trial = Lineage(lineage.models.without(column.table), {**schemas, column.table: rest}, [column])

    broken: list[str] = []
    for model in below:
        lacks_it = any(
            name.column.lower() == column.column.lower()
            for name in trial.missing(model) - lineage.missing(model)
        )
        if lacks_it or any(parent in broken for parent in lineage.models.inputs(model)):
            broken.append(model)
    return broken
