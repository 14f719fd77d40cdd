"""What the rest of the application may ask of a warehouse."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime
from threading import Lock
from typing import Any, NamedTuple, Self

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from semantic.warehouse.costs import Cost, Costs
from semantic.warehouse.files.options import FileTable
from semantic_lineage.core.errors import EvaluationError

Rows = list[tuple[Any, ...]]


class Relation(NamedTuple):
    """A table or view. Parts are matched as the engine matches unquoted names; None is its default."""

    catalog: str | None
    schema: str | None
    name: str

    def __str__(self) -> str:
        return ".".join(part for part in self if part)


class Warehouse(ABC):
    """A read-only connection. Leave its `with` block early: an open one can keep a pipeline out."""

    dialect: str
    threads = 1
    """How many calls of `run` it takes at once."""
    bills_a_column_once = False
    """However often one statement reads it, so that the queries of a table are best sent as one."""

    def __init__(self) -> None:
        self._counting = Lock()
        self.queries = 0
        """How many data queries have been run."""
        self.costs = Costs()
        self.with_statistics: set[Relation] = set()
        """Those of the described tables that `Catalog.with_statistics` means."""
        self.unreadable: dict[Relation, str] = {}
        """Why `describe` left out a table that is declared, or exists, but cannot be read."""

    @abstractmethod
    def describe(self, relations: Iterable[Relation]) -> dict[Relation, dict[str, str]]:
        """The columns of each table or view, in order, with their types. Absent ones are left out."""

    @abstractmethod
    def table(self, relation: Relation) -> exp.Table:
        """How a query names `relation`."""

    @abstractmethod
    def close(self) -> None:
        """Cancel what is running, and let go of the warehouse. Closing twice is harmless."""

    @abstractmethod
    def _result_columns(self, sql: str) -> dict[str, str]:
        """The columns that one SELECT would give, without running it."""

    @abstractmethod
    def _fetch(self, sql: str) -> Rows:
        """The rows of one SELECT, or an `EvaluationError` of one line that does not echo the SQL."""

    def locate(self, relations: Iterable[Relation]) -> None:  # noqa: B027
        """Look these up together, where `table` would else ask the engine about each."""

    def add_file(self, name: str, file: FileTable) -> Relation:
        """Make a further file a table, beside those of `files:`. It is read when it is first asked for."""
        raise EvaluationError(f"`files` are read by DuckDB, and this project's warehouse is {self.dialect}")

    def file_time(self, relation: Relation) -> datetime | None:
        """When the newest of its files was written. None for a table that is not read from files."""
        return None

    def altered_at(self, relations: Sequence[Relation]) -> dict[Relation, datetime]:
        """When each table last changed, on the engines whose metadata dbt takes freshness from."""
        return {}

    def checksum(self, relation: Relation) -> str:
        """Of all its rows, in any order."""
        raise EvaluationError(f"`promote` is not supported on {self.dialect}")

    def replace_rows(self, target: Relation, batch: Relation, checksum: str) -> int:
        """By column name, in one transaction, if the batch still has that checksum. Needs `is_writable`."""
        raise EvaluationError(f"`promote` is not supported on {self.dialect}")

    def apply(self, statements: Sequence[exp.Expr]) -> None:
        """Create objects, all or none. Needs `is_writable`."""
        raise EvaluationError(f"--apply is not supported on {self.dialect}; run the printed statements")

    def run(self, tree: exp.Query) -> Rows:
        """The rows of one SELECT. Anything else is refused."""
        sql = self._select(tree)
        with self._counting:
            self.queries += 1
        rows = self._fetch(sql)
        self.costs.add(self._costs_of_last(tree))
        return rows

    def estimate(self, tree: exp.Query, costs: Costs) -> int | None:
        """The bytes that it would be billed for, where the engine tells for nothing. They join `costs`."""
        return None

    def _costs_of_last(self, tree: exp.Query) -> list[Cost]:
        """Of the query that this thread has just run."""
        return [Cost(tables_in(tree), 1)]

    def describe_query(self, tree: exp.Query) -> dict[str, str]:
        """The columns of one SELECT, with their types. It reads no rows."""
        return self._result_columns(self._select(tree))

    def sql(self, tree: exp.Expr) -> str:
        """The SQL that `run` would send, laid out for reading."""
        return self._render(tree, pretty=True)

    def _select(self, tree: exp.Query) -> str:
        if not isinstance(tree, exp.Query) or tree.find(exp.DML, exp.Into):
            raise EvaluationError("only a SELECT can be run on the warehouse")
        return self._render(tree, pretty=False)

    def _adapt(self, tree: exp.Expr) -> None:  # noqa: B027
        """Rewrite a statement for this engine, in place."""

    def _render(self, tree: exp.Expr, *, pretty: bool) -> str:
        self._adapt(tree := tree.copy())
        try:
            # By default sqlglot only logs what it cannot translate, and the answer is silently different.
            return tree.sql(self.dialect, pretty=pretty, copy=False, unsupported_level=ErrorLevel.IMMEDIATE)
        except UnsupportedError as error:
            raise EvaluationError(f"the query cannot be written for {self.dialect}: {error}") from error
        except RecursionError:
            raise EvaluationError("the query is nested too deeply to be written") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def tables_in(tree: exp.Query) -> str:
    return ", ".join(sorted({f"{table.db}.{table.name}" for table in tree.find_all(exp.Table) if table.db}))
