"""Week starts, days of the week, time zones and the precision of times."""

from sqlglot import exp

from semantic.warehouse.dialects.engine import Engine, call
from semantic_metrics.resolve.definitions import IS_TIME

_ISO_WEEKDAY = {"trino": "DOW", "spark": "DAYOFWEEK_ISO", "snowflake": "DAYOFWEEKISO"}
_ZONELESS = (exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ)
_KEEP_OFFSETS = ("trino", "snowflake")
_SUNDAY_IS = {"bigquery": ("DAYOFWEEK", 1), "redshift": ("DOW", 0)}


def period_start(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """Weeks start on Monday. On Snowflake a setting of the session sees to that."""
    if not isinstance(node, exp.TimestampTrunc):
        return None
    unit = node.text("unit").upper()
    if engine.family == "bigquery":
        return call(
            "DATETIME_TRUNC", _local(node.this, engine), exp.var("ISOWEEK" if unit == "WEEK" else unit)
        )
    if engine.family == "trino":  # It cuts a date to no unit under a day, and no time to microseconds.
        moment = _local(node.this, engine)
        return moment if unit == "MICROSECOND" else call("DATE_TRUNC", unit, moment)
    if engine.family == "snowflake" and engine.reads_zoned_times:
        return call("DATE_TRUNC", unit, _local(node.this, engine))
    return None


def date_part(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    if not isinstance(node, exp.Extract):
        return None
    part, moment = node.name.upper(), node.expression.copy()
    if engine.family in _KEEP_OFFSETS and engine.reads_zoned_times:
        moment = _local(moment, engine)
    if part == "ISODOW" and engine.family in _SUNDAY_IS:
        part, sunday = _SUNDAY_IS[engine.family]
        return exp.paren(
            call("MOD", exp.Extract(this=exp.var(part), expression=moment) + (6 - sunday), 7) + 1
        )
    if part == "ISODOW":
        part = _ISO_WEEKDAY.get(engine.family, part)
    if part == "DOY" and engine.family == "bigquery":
        part = "DAYOFYEAR"
    return exp.Extract(this=exp.var(part), expression=moment)


def time_cast(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    if not isinstance(node, exp.Cast) or engine.family not in _KEEP_OFFSETS:
        return None
    if node.to.is_type(exp.DType.DATE) and engine.reads_zoned_times and type(node) is exp.Cast:
        return None if node.this.is_string else exp.cast(_local(node.this, engine), "date")
    if (
        not node.to.is_type(exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.TIMESTAMPTZ)
        or node.to.expressions
        or engine.family != "trino"
    ):
        return None
    value = node.this.copy()
    if isinstance(node, exp.TryCast):  # It reads no `T` between a date and a time.
        value = call("REGEXP_REPLACE", exp.cast(value, "text"), "^(.{10})T", "$1 ")
    return type(node)(this=value, to=_in_microseconds(node.to.this))


def time_beside_text(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """Trino alone does not read text as a time where it is compared with one."""
    if engine.family == "trino" and isinstance(node, exp.Predicate):
        sides = list(node.iter_expressions())
        if any(side.unnest().meta_get(IS_TIME) for side in sides):
            for text in [side for side in sides if side.is_string]:
                text.replace(exp.Cast(this=text.copy(), to=_in_microseconds(exp.DType.TIMESTAMP)))
    return None


def comparable_times(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """BigQuery compares a TIMESTAMP with no DATE or DATETIME. Text becomes any of them, and still prunes."""
    if engine.family != "bigquery" or not isinstance(node, exp.Predicate) or isinstance(node, exp.Is):
        return None
    sides: list[exp.Expr] = list(node.iter_expressions())
    has_time = any(side.unnest().meta_get(IS_TIME) for side in sides)
    is_zoned = any(engine.holds(side, "timestamptz") for side in sides)
    constants = [side for side in sides if side.key == "cast" and side.this.is_string]
    for constant in constants if len(constants) < len(sides) else ():
        if constant.is_type(exp.DType.DATE) or ((has_time or is_zoned) and constant.is_type(*_ZONELESS)):
            constant.replace(constant.this.copy())
    if has_time and not constants and not any(side.is_string for side in sides):
        for side in sides:
            side.replace(_local(side, engine))
    return None


def moved_by_months(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    """BigQuery's operators take an interval, but only its function keeps to the month's last day."""
    if (
        engine.family == "bigquery"
        and isinstance(node, exp.Sub)
        and isinstance(node.expression, exp.Interval)
    ):
        length = exp.Interval(
            this=exp.cast(node.expression.this, "bigint"), unit=exp.var(node.expression.text("unit"))
        )
        return call("DATETIME_SUB", _local(node.this, engine), length)
    return None


def _local(moment: exp.Expr, engine: Engine) -> exp.Expr:
    """As the project's clocks show it. Trino and Snowflake would cut a zoned time in its own zone."""
    if engine.family == "bigquery":
        return exp.cast(moment, exp.DType.DATETIME)
    if engine.family == "snowflake":
        in_session = exp.Cast(this=moment.copy(), to=exp.DataType(this=exp.DType.TIMESTAMPLTZ))
        return exp.Cast(this=in_session, to=exp.DataType(this=exp.DType.TIMESTAMPNTZ))
    if engine.reads_zoned_times:
        zoned = exp.Cast(this=moment.copy(), to=_in_microseconds(exp.DType.TIMESTAMPTZ))
        moment = call("AT_TIMEZONE", zoned, engine.zone)
    return exp.Cast(this=moment.copy(), to=_in_microseconds(exp.DType.TIMESTAMP))


def _in_microseconds(kind: exp.DType) -> exp.DataType:
    """Trino's default is milliseconds."""
    return exp.DataType(this=kind, expressions=[exp.DataTypeParam(this=exp.Literal.number(6))])
