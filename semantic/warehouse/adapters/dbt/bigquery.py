"""BigQuery, whose tables are described by its API and may refuse a query that has no partition filter."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlglot import exp

from semantic.warehouse.adapters.catalogs import Tables
from semantic.warehouse.adapters.dbt.adapter import DbtWarehouse
from semantic.warehouse.base import Relation, tables_in
from semantic.warehouse.costs import Cost, Costs
from semantic.warehouse.dialects.engine import AS_WRITTEN
from semantic.warehouse.settings import ConnectionSettings

_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}
_DIGITS = {"NUMERIC": (38, 9), "BIGNUMERIC": (76, 38)}


class BigQueryWarehouse(DbtWarehouse):
    bills_a_column_once = True

    def __init__(self, settings: ConnectionSettings) -> None:
        super().__init__(settings)
        self._modified: dict[Relation, datetime] = {}
        self._required_filters: dict[Relation, exp.Expr] = {}

    def list_columns(self, catalog: str | None, relations: Sequence[Relation]) -> Tables:
        plain = [each for each in dict.fromkeys(relations) if not each.name.endswith("*")]
        tables = self.columns_one_by_one([each for each in relations if each.name.endswith("*")])
        answers = self.ask(lambda connection: connection.tables(list(map(str, plain)))) if plain else []
        for relation, table in zip(plain, answers, strict=True):
            if "error" in table:
                if not table["error"].startswith("Not found: Table"):
                    self.unreadable[relation] = table["error"]
                continue
            tables[relation] = {
                each["name"]: _type_of(each) for each in table.get("schema", {}).get("fields", ())
            }
            if table.get("type") == "TABLE" and "lastModifiedTime" in table:
                self._modified[relation] = datetime.fromtimestamp(int(table["lastModifiedTime"]) / 1000, UTC)
            if condition := _any_partition(table):
                self._required_filters[relation] = condition
        return tables

    def last_modified(self, relations: Sequence[Relation]) -> dict[Relation, datetime]:
        return {each: self._modified[each] for each in relations if each in self._modified}

    def estimate(self, tree: exp.Query, costs: Costs) -> int:
        sql = self._select(tree)
        size = self.ask(lambda connection: connection.estimate(sql))
        costs.add([Cost(tables_in(tree), 1, size)])
        return size

    def _adapt(self, tree: exp.Expr) -> None:
        if self._required_filters:
            for table in list(tree.dfs(prune=lambda node: bool(node.meta_get(AS_WRITTEN)))):
                if isinstance(table, exp.Table):
                    self._add_filter(table)
        super()._adapt(tree)

    def _add_filter(self, table: exp.Table) -> None:
        condition = self._required_filters.get(Relation(table.catalog, table.db, table.name))
        select = table.parent_select
        if condition is None or select is None:
            return
        if not select.args.get(
            "joins"
        ):  # A subquery would hide `_PARTITIONTIME` from the query's own filter.
            select.where(condition.copy(), copy=False)
            return
        alias, bare = table.args.get("alias") or exp.TableAlias(this=table.this.copy()), table.copy()
        bare.set("alias", None)
        table.replace(exp.Subquery(this=exp.select("*").from_(bare).where(condition.copy()), alias=alias))


def _type_of(field: Mapping[str, Any]) -> str:
    kind = _TYPES.get(field["type"], field["type"])
    if kind in ("RECORD", "STRUCT"):
        members = (f"`{each['name']}` {_type_of(each)}" for each in field.get("fields", ()))
        kind = f"STRUCT<{', '.join(members)}>"
    elif kind in _DIGITS:
        digits = (field["precision"], field.get("scale", 0)) if "precision" in field else _DIGITS[kind]
        kind = f"{kind}({digits[0]}, {digits[1]})"
    return f"ARRAY<{kind}>" if field.get("mode") == "REPEATED" else str(kind)


def _any_partition(table: Mapping[str, Any]) -> exp.Expr | None:
    """A filter that every row passes, for a table that must have one. A rule's own window still prunes."""
    by_time, by_range = table.get("timePartitioning"), table.get("rangePartitioning")
    if not (table.get("requirePartitionFilter") or (by_time or {}).get("requirePartitionFilter")):
        return None
    column = exp.column((by_range or by_time or {}).get("field") or "_PARTITIONTIME", quoted=True)
    least = exp.Literal.number(-(2**63)) if by_range else exp.Literal.string("0001-01-01")
    return exp.or_(column >= least, column.is_(exp.null()))
