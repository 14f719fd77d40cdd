"""A seed's rows. They are written in the project, so an edit to them is a change like an edit to SQL."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import digest
from semantic_contracts.pii.shapes import looks_personal
from semantic_contracts.wording import counted, listed
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.types import family, parse_type

Row = tuple[str, ...]
_MOST_STORED = 2000
_MOST_SHOWN = 10
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True, eq=False)
class Seed:
    columns: tuple[str, ...]
    """In lower case."""
    read_rows: Callable[[], Sequence[Row] | None] = lambda: None
    types: Mapping[str, str] = field(default_factory=dict)
    """Its `column_types`."""
    personal: Collection[str] = ()
    """The columns that are classed as personal."""
    stored_digests: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Sequence[Row] | None:
        """None where they were too many or too personal to be stored."""
        return self.read_rows()

    @cached_property
    def digests(self) -> Mapping[str, str]:
        """By column. Each value is tied to its row's key, so a swap is seen and a new order is not."""
        if self.rows is None:
            return self.stored_digests
        values = list(zip(*self.rows, strict=True)) or [()] * len(self.columns)
        keys = next((each for each in values if len(set(each)) == len(each)), range(len(self.rows)))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        by_column = {
            name: digest(*(column[at] for at in order))
            for name, column in zip(self.columns, values, strict=True)
        }
        return by_column | {"": str(len(self.rows))}

    def digest_of(self, columns: Collection[str]) -> str:
        rows = sorted(self._cells(sorted(columns)).elements())
        return digest(*map(repr, rows), *(self.types.get(name, "") for name in sorted(columns)))

    def changes_to(self, new: "Seed", read: Collection[str]) -> tuple[str, str] | None:
        """The rows that are gone and those that came, as far as these columns tell them apart."""
        columns = [name for name in new.columns if name in read and name in self.columns]
        if self.rows is None or new.rows is None:
            names = [name for name in ("", *columns) if self.digests.get(name) != new.digests.get(name)]
            rows = (f"{int(each.digests['']):,}" if "" in each.digests else "its" for each in (self, new))
            was, now = (f"{count} rows" for count in rows)
            return (was, f"{now}, with other values of {listed(filter(None, names))}") if names else None
        before, after = self._cells(columns), new._cells(columns)
        if before == after:
            return None
        gone, added = before - after, after - before
        cells = (cell for rows in (gone, added) for row in list(rows)[:_MOST_SHOWN] for cell in row)
        is_open = {*self.personal, *new.personal}.isdisjoint(columns) and not any(map(looks_personal, cells))
        return _shown(gone, columns, is_open), _shown(added, columns, is_open)

    def query(self, built: Mapping[str, str], dialect: str) -> exp.Query:
        """Its rows as a query. `built` has the types that the warehouse gave some version of it."""
        if not self.rows or len(self.rows) > _MOST_STORED:
            raise EvaluationError(
                f"only a seed of up to {_MOST_STORED:,} rows can be read without loading it"
            )
        spelled = {name.lower(): name for name in built}
        cells, outputs = [], []
        for at, (name, values) in enumerate(zip(self.columns, zip(*self.rows, strict=True), strict=True)):
            kind = self.types.get(name) or built.get(spelled.get(name, ""), "")
            # An edit may put a fraction where there were only whole numbers.
            is_number = name not in self.types and all(map(_NUMBER.fullmatch, filter(None, values)))
            is_number = is_number and (not kind or family(kind, dialect) in ("integer", "decimal", "float"))
            write = exp.Literal.number if is_number else exp.Literal.string
            cells.append([write(value) if value else exp.Null() for value in values])
            column: exp.Expr = exp.column(f"c{at}")
            if not is_number and (parsed := parse_type(kind, dialect) if kind else None):
                column = exp.cast(column, parsed)
            outputs.append(exp.alias_(column, spelled.get(name, name), quoted=name in spelled or None))
        names = [f"c{at}" for at in range(len(self.columns))]
        return exp.select(*outputs).from_(exp.values(list(zip(*cells, strict=True)), "seed", names))

    def to_json(self) -> dict[str, Any]:
        rows = self.rows
        is_kept = rows is not None and len(rows) <= _MOST_STORED and not self.personal
        if rows and is_kept:
            is_kept = not any(map(looks_personal, {cell for row in rows for cell in row}))
        kept = {"rows": rows} if is_kept else {"digests": self.digests}
        return {"columns": self.columns, "types": dict(self.types), **kept}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        rows = list(map(tuple, data["rows"])) if "rows" in data else None
        return cls(tuple(data["columns"]), lambda: rows, data["types"], (), data.get("digests", {}))

    def _cells(self, columns: Sequence[str]) -> Counter[Row]:
        places = [self.columns.index(name) for name in columns if name in self.columns]
        return Counter(tuple(row[at] for at in places) for row in self.rows or ())


def _shown(rows: Counter[Row], columns: Sequence[str], is_open: bool) -> str:
    if not (rows and columns and is_open):
        return counted(rows.total(), "row") + ", withheld as personal data" * (not is_open) if rows else ""
    written = (
        "(" + ", ".join(f"{name} {cell or 'NULL'}" for name, cell in zip(columns, row, strict=True)) + ")"
        for row in list(rows.elements())[:_MOST_SHOWN]
    )
    return listed(written, most=_MOST_SHOWN, total=rows.total())
