"""A DuckDB connection that cannot write to the warehouse, and sees no file outside the project."""

import glob
import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any

import duckdb
from sqlglot import exp

from semantic.warehouse.adapters.pool import timed_out
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import DataError, EvaluationError
from semantic_lineage.core.logs import passed_over

FILES_CATALOG = "_files"
"""Holds the file tables. It is in memory, so it is writable while the warehouse is not."""

LOCK_WAIT_SECONDS = 3.0

_LOCKED = re.compile("could not set lock|file handle conflict|already open in|used by another process", re.I)
_WRITES_A_FILE = re.compile(
    r"""\b(enable_logging|enable_profiling|query|json_execute_serialized_sql)"?(?:\s|/\*.*?\*/)*\(""",
    re.I | re.S,
)
"""DuckDB 1 lets the first two pass a locked configuration, and the others can spell them."""
_ABOUT_VALUES = (duckdb.DataError, duckdb.IntegrityError, duckdb.InvalidInputException)


def identifier(*parts: str) -> str:
    return ".".join(exp.to_identifier(part, quoted=True).sql("duckdb") for part in parts)


def literal(value: object) -> str:
    """A value as SQL. Parameters will not do: views refuse them, and binding one imports pandas."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    return exp.Literal.string(str(value)).sql("duckdb")


def file_list(paths: list[Path]) -> str:
    return literal([glob.escape(str(path)) for path in paths])


class DuckDBConnection:
    """Starts in memory and attaches the warehouse, so that its settings are its own even in one process."""

    def __init__(self, settings: ConnectionSettings) -> None:
        self.root = settings.root.resolve()
        self.permitted = settings.permitted
        self._timeout = settings.timeout
        self._mode = "" if settings.is_writable else ", READ_ONLY"
        self.catalog = _catalog_name(settings.database)
        self._scratch = ExitStack()
        self.scratch = self.root / ".semantic" / "no room"  # Most checks need none, so a full disk stops few.
        with passed_over(OSError):
            self.scratch = Path(self._scratch.enter_context(TemporaryDirectory(prefix="semantic-"))).resolve()
        self._duckdb = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(self.scratch / "spill"),
                **({"threads": settings.threads} if settings.threads else {}),
            }
        )
        try:
            self._attach_all(settings)
            self._confine(settings.timezone)
        except BaseException:
            self.close()
            raise

    def execute(self, sql: str | duckdb.Statement) -> list[tuple[Any, ...]]:
        try:
            return self._duckdb.execute(sql).fetchall()
        except duckdb.InterruptException:
            raise timed_out() from None
        except RuntimeError as error:  # How DuckDB passes on what a signal's handler raised.
            raise error.__cause__ or error from None
        except duckdb.Error as error:
            # One that is "not implemented" may be so for a value, such as an unknown time zone.
            quotes_a_value = isinstance(error, duckdb.NotImplementedException) and "'" in str(error)
            if quotes_a_value or isinstance(error, _ABOUT_VALUES):
                raise DataError(_one_line(error), _without_values(error)) from error
            raise EvaluationError(_one_line(error)) from error

    def select(self, sql: str) -> list[tuple[Any, ...]]:
        """Like `execute`, for SQL that a project had a hand in: permitted files are also writable."""
        try:
            statements = self._duckdb.extract_statements(sql)
        except duckdb.Error as error:
            raise EvaluationError(_one_line(error)) from error
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise EvaluationError("only a single SELECT can be run on the warehouse")
        if duckdb.__version__.startswith("1.") and (call := _WRITES_A_FILE.search(sql)):
            raise EvaluationError(f"`{call[1]}` could write a file, and is refused before DuckDB 2")
        watchdog = Timer(self._timeout.total_seconds(), self._duckdb.interrupt)
        watchdog.daemon = True
        watchdog.start()
        try:
            return self.execute(statements[0])
        finally:
            watchdog.cancel()

    def last_scans(self) -> list[dict[str, Any]]:
        """The last query's scans of stored tables. DuckDB 1 does not count the rows that they skip."""
        scans, operators = [], json.loads(self._duckdb.get_profiling_information()).get("operator", [])
        for operator in operators:
            operators += operator.get("children", ())
            if "rows_scanned" in operator and "Table" in operator["extra_info"]:
                scans.append(operator["extra_info"] | {"rows": operator["rows_scanned"]})
        return scans

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN")
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            with passed_over(EvaluationError):
                self.execute("ROLLBACK")
            raise

    def columns(self, source: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.execute(f"DESCRIBE SELECT * FROM {source}")}

    def close(self) -> None:
        self._duckdb.close()
        self._scratch.close()

    def _attach_all(self, settings: ConnectionSettings) -> None:
        self.execute(f"ATTACH ':memory:' AS {FILES_CATALOG}")
        if settings.database is not None:
            self.execute(f"USE {FILES_CATALOG}; DETACH memory")
            self._attach(settings.database, self.catalog)
            self.execute(f"USE {identifier(self.catalog, 'main')}")
        for alias, file in settings.attach.items():
            self._attach(file, alias)

    def _attach(self, file: str, alias: str) -> None:
        path = self.root / file
        if not path.is_file():
            raise EvaluationError(f"the DuckDB file {file} does not exist (looked for {path})")
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self.execute(f"ATTACH {literal(path)} AS {identifier(alias)} (TYPE duckdb{self._mode})")
                return
            except EvaluationError as error:
                if not _LOCKED.search(str(error)):
                    raise EvaluationError(f"cannot open {file}: {error}") from error
                if time.monotonic() >= deadline:
                    holder = re.search(r"PID \d+", str(error))
                    raise EvaluationError(
                        f"{file} is locked: another program{f' ({holder[0]})' if holder else ''} has it "
                        "open for writing; close that, or let it finish, and try again"
                    ) from error
            time.sleep(0.1)

    def _confine(self, timezone: str) -> None:
        # With that threshold, integers in a range of 2^18 are grouped by an array instead of a hash table.
        # The order matters: each of the last three forbids changing what comes before it.
        self.execute(f"""
            SET TimeZone = {literal(timezone)};
            SET file_search_path = {literal(self.root)};
            SET enable_progress_bar = false;
            SET perfect_ht_threshold = 18;
            SET enable_profiling = 'no_output';
            SET allowed_paths = {literal(_spellings(*self.permitted))};
            SET allowed_directories = {literal([*_spellings(self.root), self.scratch])};
            SET enable_external_access = false;
            SET lock_configuration = true;
        """)


def _catalog_name(database: str | None) -> str:
    """The name that DuckDB itself gives a file's catalog, which views and dbt's SQL rely on."""
    if database is None:
        return "memory"
    name = Path(database).name.lstrip(".").split(".")[0]
    return f"{name}_db" if name.lower() in ("main", "system", "temp") else name


def _spellings(*paths: Path) -> list[str]:
    """DuckDB reads a path such as `shop [old]` as a pattern, and asks for permission before it expands it."""
    return [spelling for path in paths for spelling in (str(path), glob.escape(str(path)))]


def _one_line(error: duckdb.Error) -> str:
    # What follows these marks is the query, or a row of the user's data.
    message = re.split(r"\n\s*(?:LINE \d+:|Original Line:|Candidate functions:)", str(error))[0]
    if isinstance(error, duckdb.PermissionException):
        message += " (only files inside the project can be read)"
        if re.search(r'(file|directory) "(?![/\\~]|\w+:)', message):
            message += "; here a relative path is not taken from the project's root, so write it in full"
    return " ".join(message.split())


def _without_values(error: duckdb.Error) -> str:
    """Only words that DuckDB is known to choose itself."""
    message = str(error)
    kind = re.match(r"[A-Za-z ]+ Error", message)
    detail = re.search(
        r"\bto (U?INT\d+|DOUBLE|FLOAT|BOOL|DECIMAL|UUID)\b|NOT NULL|(?i:\b(timestamp|date|json)\b)", message
    )
    about = f" ({detail[0]})" if detail else ""
    return f"{kind[0] if kind else 'Error'}{about} on a value that is withheld, as it may be personal"
