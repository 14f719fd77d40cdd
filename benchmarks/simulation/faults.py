"""The kinds of incident. Each draws its own column and size."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from simulation.shop import Shop, midnight

# Table, column, a value that some metric relies on, and what it might be renamed to.
_LABELS = (
    ("orders", "status", "pending", "awaiting_payment"),
    ("orders", "status", "cancelled", "canceled"),
    ("orders", "channel", "web", "website"),
    ("orders", "channel", "app", "mobile_app"),
    ("payments", "method", "visa", "VISA"),
    ("payments", "outcome", "succeeded", "success"),
    ("sessions", "device", "Mobile", "Phone"),
    ("sessions", "source", "organic", "seo"),
    ("sessions", "source", "paid_search", "cpc"),
    ("users", "plan", "pro", "professional"),
    ("users", "country", "US", "USA"),
    ("products", "category", "electronics", "tech"),
)
_AMOUNTS = (
    ("orders", "amount"),
    ("orders", "discount"),
    ("payments", "amount_cents"),
    ("payments", "fee_cents"),
    ("sessions", "seconds"),
    ("products", "unit_cost"),
)
_NULLABLE = (*_AMOUNTS, ("orders", "quantity"), ("orders", "channel"), ("sessions", "device"))
_FLAGS = (
    ("orders", "is_gift"),
    ("sessions", "converted"),
    ("sessions", "is_bot"),
    ("users", "is_subscribed"),
    ("users", "is_test"),
)
# Model, the column that changes (none for a filter), the old text and the new.
_EDITS = (
    ("stg_orders", "net_amount", "amount - discount as", "amount + discount * 3 as"),
    ("fct_orders", "cost", "orders.quantity * products.unit_cost", "products.unit_cost"),
    ("fct_payments", "amount", "amount_cents / 100", "amount_cents"),
    ("fct_payments", "method", "in ('visa', 'mastercard')", "in ('visa')"),
    ("fct_sessions", "minutes", "seconds / 60", "seconds / 3600"),
    ("fct_sessions", "", "where not is_bot", "where not is_bot and page_views > 3"),
    ("stg_users", "", "where not is_test", "where not is_test and is_subscribed"),
)
_KEYS = {"users": "user_id", "products": "product_id", "orders": "order_id"}
_KEYS |= {"payments": "payment_id", "sessions": "session_id"}
_FACTS = ("orders", "payments", "sessions")
_DIMENSIONS = ("users", "products")


@dataclass(frozen=True)
class Fault:
    description: str
    causes: tuple[str, ...]
    """The subjects that count as naming it."""
    sql: str = ""
    """Run after the day's load."""
    unloaded: str = ""
    edit: tuple[str, str, str] | None = None

    def strike(self, shop: Shop, day: int) -> None:
        """Load the day as this fault would have it."""
        shop.load(day, day, without=self.unloaded)
        if self.sql:
            shop.sql(f"set variable today = timestamp '{midnight(day)}'", self.sql)
        if self.edit:
            model, old, new = self.edit
            file = shop.root / "models" / f"{model}.sql"
            file.write_text(file.read_text().replace(old, new))


def _rows(table: str, percent: int = 100, *, history: bool = False) -> tuple[str, str]:
    """A condition for a share of the day's rows or of all rows, and its words. Products reload whole."""
    share = f"hash({_KEYS[table]}) % 100 < {percent}"
    if history or table == "products":
        return share, f"{percent}% of all rows"
    return f"{share} and created_at >= getvariable('today')", f"{percent}% of new rows"


def _update(table: str, column: str, value: str, rows: tuple[str, str], where: str = "true") -> Fault:
    subject, (condition, words) = f"raw.{table}.{column}", rows
    sql = f"update raw.{table} set {column} = {value} where {where} and {condition}"
    return Fault(f"{subject} = {value} where {where}, in {words}", (subject,), sql)


def _rename(chance: Random, percent: int) -> Fault:
    table, column, old, new = chance.choice(_LABELS)
    rows = _rows(table, percent, history=chance.random() < 0.3)
    return _update(table, column, f"'{new}'", rows, f"{column} = '{old}'")


def _value_vanishes(chance: Random) -> Fault:
    """Its rows take another value that the column already holds."""
    table, column, old, _ = chance.choice(_LABELS)
    other = f"(select max({column}) from raw.{table} where {column} <> '{old}')"
    return _update(table, column, other, _rows(table), f"{column} = '{old}'")


def _change_of_unit(chance: Random) -> Fault:
    table, column = chance.choice(_AMOUNTS)
    return _update(table, column, f"{column} * {chance.choice([0.01, 0.1, 2.2, 100, 1000])}", _rows(table))


def _gone_null(chance: Random) -> Fault:
    table, column = chance.choice(_NULLABLE)
    return _update(table, column, "null", _rows(table, chance.randint(40, 100)))


def _flag_flipped(chance: Random) -> Fault:
    table, column = chance.choice(_FLAGS)
    return _update(table, column, f"not {column}", _rows(table, chance.randint(60, 100)))


def _lost_matches(chance: Random) -> Fault:
    key = _KEYS[chance.choice(_DIMENSIONS)]
    return _update("orders", key, f"{key} + 1000000", _rows("orders", chance.randint(30, 90)))


def _duplicated_key(chance: Random) -> Fault:
    table = chance.choice(_DIMENSIONS)
    condition, words = _rows(table, chance.randint(30, 100), history=True)
    sql = f"insert into raw.{table} from raw.{table} where {condition}"
    return Fault(f"raw.{table} repeats {words}", (f"raw.{table}.{_KEYS[table]}",), sql)


def _volume_drop(chance: Random) -> Fault:
    table = chance.choice(_FACTS)
    condition, words = _rows(table, chance.randint(30, 90))
    return Fault(
        f"raw.{table} lacks {words}", (f"raw.{table}",), f"delete from raw.{table} where {condition}"
    )


def _double_load(chance: Random) -> Fault:
    """The table's volume and its repeated key are equally true accounts of it."""
    table = chance.choice(_FACTS)
    condition, words = _rows(table, chance.choice([100, chance.randint(40, 100)]))
    sql = f"insert into raw.{table} from raw.{table} where {condition}"
    return Fault(f"raw.{table} repeats {words}", (f"raw.{table}", f"raw.{table}.{_KEYS[table]}"), sql)


def _stale_source(chance: Random) -> Fault:
    table = chance.choice((*_FACTS, "users"))
    return Fault(f"raw.{table} is not loaded", (f"raw.{table}",), unloaded=table)


def _edited_model(chance: Random) -> Fault:
    model, column, old, new = chance.choice(_EDITS)
    return Fault(
        f"{model} now has `{new}`", (f"{model}.{column}" if column else model,), edit=(model, old, new)
    )


KINDS: dict[str, Callable[[Random], Fault]] = {
    "full rename": lambda chance: _rename(chance, 100),
    "partial rename": lambda chance: _rename(chance, chance.randint(30, 80)),
    "value vanishes": _value_vanishes,
    "change of unit": _change_of_unit,
    "column gone null": _gone_null,
    "flag flipped": _flag_flipped,
    "duplicated join key": _duplicated_key,
    "lost join matches": _lost_matches,
    "volume drop": _volume_drop,
    "double load": _double_load,
    "stale source": _stale_source,
    "edited model": _edited_model,
}
