"""Finds the table or column that a user means."""

from semantic.project.contents import Contents
from semantic_lineage.lineage import Lineage
from semantic_lineage.names import ColumnName, did_you_mean, find_name
from semantic_lineage.problems import InvalidError, Problem


def find_subject(typed: str, contents: Contents, lineage: Lineage) -> ColumnName | str:
    tables = {
        *contents.tables.by_name,
        *(table for model in contents.models for table in contents.models.inputs(model)),
    }
    if (name := contents.tables.name_of(typed)) in tables:
        return name
    # A column's name may hold a dot, so the table is the longest start that names one.
    splits = [(typed[:at], typed[at + 1 :]) for at in reversed(range(len(typed))) if typed[at] == "."]
    known = (split for split in splits if contents.tables.name_of(split[0]) in tables)
    written, column = next(known, splits[0] if splits else ("", typed))
    table, column = contents.tables.name_of(written), column.strip('"`')
    if table in tables:
        if found := find_name(column, lineage.columns(table)):
            return ColumnName(table, found)
        if lineage.relation(table).is_open:
            return ColumnName(table, contents.models.case.stored(column).shown)
        hint = did_you_mean(column, lineage.columns(table))
        raise InvalidError(
            Problem(f"{table} has no column `{column}`", hint=hint and hint.replace(" `", f" `{table}."))
        )
    near = (name for name in tables if did_you_mean(written or typed, [name]))
    names = [
        *tables,
        *contents.contracts,
        *(f"{name}.{column}" for name in near for column in lineage.columns(name)),
    ]
    raise InvalidError(Problem(f"unknown table or column `{typed}`", hint=did_you_mean(typed, names)))
