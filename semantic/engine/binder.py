"""Points a query's tables at the warehouse. A virtual model becomes a CTE, so nothing is ever built."""

from collections.abc import Callable

from sqlglot import exp

from semantic.project.manifest import Manifest
from semantic.warehouse.base import Warehouse
from semantic.warehouse.dialects.engine import AS_WRITTEN
from semantic.warehouse.dialects.names import exact_name
from semantic_contracts.model.catalog import AFRESH, STAND_INS
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import REF_SCHEMA


def bind(
    query: exp.Query, manifest: Manifest, warehouse: Warehouse, model_tree: Callable[[str], exp.Query]
) -> exp.Query:
    models, stand_ins = manifest.models, query.meta.get(STAND_INS) or {}
    afresh = bool(query.meta.get(AFRESH) or stand_ins)
    computed: dict[str, exp.Query] = {}
    references: list[tuple[exp.Table, str, bool]] = []

    def gather(tree: exp.Query, own_name: str = "") -> exp.Query:
        tree = tree.copy()
        tables = models.tables_in(tree)
        _drop_schema_qualifiers(tree, [table for table, _ in tables])
        for table, name in tables:
            if name in manifest.blocked:
                raise EvaluationError(manifest.blocked[name])
            # A query that reads its own name means the stored table.
            is_cte = name != own_name and (name in stand_ins or manifest.is_computed(name, afresh=afresh))
            if is_cte and name not in computed:
                computed[name] = gather(stand_ins.get(name) or model_tree(name), name)  # Parents come first.
                computed[name].meta[AS_WRITTEN] = (
                    models.dialect == warehouse.dialect and name not in stand_ins
                )
            references.append((table, name, is_cte))
        return tree

    try:
        bound = gather(query)
    except RecursionError:
        raise EvaluationError("too many virtual models read one another in a chain; build some") from None
    taken = {cte.alias.lower() for tree in (bound, *computed.values()) for cte in tree.find_all(exp.CTE)}
    taken |= {table.name.lower() for table, _, is_cte in references if not table.db and not is_cte}
    cte_names = {
        name: exact_name(f"model_{name}" if name in taken else name, warehouse.dialect) for name in computed
    }
    stored = {
        name: manifest.tables.relation(name)
        for table, name, is_cte in references
        if not is_cte and (not table.catalog or name in manifest.tables.by_name)
    }
    warehouse.locate(stored.values())

    for table, name, is_cte in references:
        if is_cte:
            _point(table, exp.Table(this=cte_names[name].copy()), warehouse.dialect)
        elif not table.catalog or name in manifest.tables.by_name:
            _point(table, warehouse.table(stored[name]), warehouse.dialect)

    if computed:
        ctes = [
            exp.CTE(this=tree, alias=exp.TableAlias(this=cte_names[name])) for name, tree in computed.items()
        ]
        own = bound.args.get("with_") or exp.With()
        own.set("expressions", [*ctes, *own.expressions])
        bound.set("with_", own)
    return bound


def _point(table: exp.Table, target: exp.Table, dialect: str) -> None:
    own_name = exact_name(table.name, dialect) if table.db == REF_SCHEMA else table.this.copy()
    if not table.alias and own_name.name != target.name:
        table.set("alias", exp.TableAlias(this=own_name))
    for part in ("this", "db", "catalog"):
        table.set(part, target.args.get(part))


def _drop_schema_qualifiers(tree: exp.Query, tables: list[exp.Table]) -> None:
    """`raw.orders.amount` no longer resolves once `raw.orders` is a CTE or a file; `orders.amount` does."""
    qualifiers = {(table.db.lower(), table.name.lower()) for table in tables if table.db and not table.alias}
    names = [name for _, name in qualifiers]
    for column in tree.find_all(exp.Column):
        if (column.db.lower(), column.table.lower()) in qualifiers and names.count(column.table.lower()) == 1:
            column.set("db", None)
            column.set("catalog", None)
