"""What a rewrite may know, and the pieces that it builds with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlglot import exp

from semantic_lineage.core.types import Family, family

AS_WRITTEN = "as_written"
"""Marks a model in the engine's own dialect, which must give what building it would."""
OF_TEXT = "of_text"
"""Marks a SHA-256 that takes and gives text. On some engines, one in a user's SQL takes and gives bytes."""

_FAMILIES = {"databricks": "spark", "athena": "trino"}


@dataclass(frozen=True)
class Engine:
    dialect: str
    zone: str
    reads_zoned_times: bool
    type_of: Callable[[exp.Query], str]
    """Of a query's one column. It asks the engine, which reads no rows for it."""
    columns: Mapping[str, str]
    """The types of the columns of the tables that the query reads, by their names in lower case."""

    @property
    def family(self) -> str:
        return _FAMILIES.get(self.dialect, self.dialect)

    def holds(self, value: exp.Expr, kind: Family) -> bool:
        column = value.unnest()
        return (
            isinstance(column, exp.Column)
            and family(self.columns.get(column.name.lower(), ""), self.dialect) == kind
        )


def call(function: str, *arguments: exp.Expr | str | float) -> exp.Expr:
    """A call that sqlglot passes on untranslated."""
    return exp.Anonymous(this=function, expressions=[exp.convert(each, copy=True) for each in arguments])
