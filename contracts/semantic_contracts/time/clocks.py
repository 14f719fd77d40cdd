"""When a table's rows were loaded: which column says so, and how to compare it with an instant."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import sqlglot
from sqlglot import exp

from semantic_contracts.model.catalog import Catalog
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.limits import refuse_excess
from semantic_lineage.core.names import ColumnName

USUAL_LOAD_COLUMNS = ("_loaded_at", "_fivetran_synced", "_airbyte_extracted_at", "last_updated")
_ISO_START = "____-__-__%"


@dataclass(frozen=True)
class TimeColumn:
    name: str
    stored: exp.Expr
    """As the table holds it."""
    value: exp.Expr
    """As a date or a timestamp. NULL where text is not ISO 8601."""
    has_zone: bool
    zone: tzinfo
    is_date: bool = False

    def literal(self, moment: datetime) -> exp.Expr:
        """An instant in the column's own terms, so that no row has to be converted to compare it."""
        if self.has_zone:
            return exp.cast(exp.Literal.string(moment.astimezone(UTC).isoformat(" ")), "timestamptz")
        local = moment.astimezone(self.zone).replace(tzinfo=None)
        return exp.cast(exp.Literal.string(local.isoformat(" ")), "timestamp")

    def between(self, start: datetime, end: datetime) -> exp.Expr:
        return exp.and_(self.since(start), self.value < self._bound(end))

    def since(self, moment: datetime) -> exp.Expr:
        return self.value >= self._bound(moment)

    def _bound(self, moment: datetime) -> exp.Expr:
        """A date is compared with a date: an engine prunes no partition by a column that it must cast."""
        if not self.is_date:
            return self.literal(moment)
        local = moment.astimezone(self.zone)
        first_day = local.date() + timedelta(days=local.time() != time())
        return exp.cast(exp.Literal.string(first_day.isoformat()), "date")


def as_instant(value: date, zone: tzinfo) -> datetime:
    """A date means the start of that day, and a time without a zone is the project's."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def load_column(table: str, catalog: Catalog) -> str | None:
    usual = (name for name in USUAL_LOAD_COLUMNS if catalog.has(ColumnName(table, name)))
    return catalog.facts_of(table).loaded_at_field or next(usual, None)


def find_load_time(table: str, catalog: Catalog, zone: tzinfo, name: str | None = None) -> TimeColumn | None:
    catalog.columns(table)
    name = name or load_column(table, catalog)
    if name is None:
        return None
    column = ColumnName(table, name)
    if not catalog.has(column):
        written = parse_sql(name, catalog.dialect, "loaded_at_field")
        for read in written.find_all(exp.Column):
            if not catalog.has(ColumnName(table, read.name)):
                raise EvaluationError(f"its `loaded_at_field` names `{read.name}`, which {table} lacks")
        if not isinstance(written, exp.Column):
            inputs = (ColumnName(table, read.name) for read in written.find_all(exp.Column))
            value: exp.Expr = exp.cast(written, "timestamptz")
            if "text" in map(catalog.family, inputs):  # It may still be text.
                value = exp.case().when(exp.cast(written, "text").like(_ISO_START), value)
            return TimeColumn(name, written, value, True, zone)
        column = ColumnName(table, written.name)

    stored = catalog.column(column)
    match catalog.family(column):
        case "timestamptz":
            return TimeColumn(name, stored, stored, True, zone)
        case "timestamp" | "date" as kind:
            return TimeColumn(name, stored, stored, False, zone, kind == "date")
        case "text":
            return TimeColumn(name, stored, _parse_iso_text(stored), True, zone)
    raise EvaluationError(
        f"{column} holds no times; set `loaded_at_field` to a column or expression that does"
    )


def parse_sql(text: str, dialect: str, setting: str) -> exp.Expr:
    try:
        refuse_excess(text, dialect)
        return sqlglot.parse_one(text, read=dialect)
    except Exception:  # sqlglot's function builders raise plain errors on odd arguments
        raise EvaluationError(f"its `{setting}`, `{text}`, does not parse") from None


def _parse_iso_text(text: exp.Expr) -> exp.Expr:
    # Engines guess at `01/02/26`, so only text that starts like an ISO date is parsed.
    parsed = exp.TryCast(this=text.copy(), to=exp.DataType.build("timestamptz"))
    return exp.case().when(text.like(_ISO_START), parsed)
