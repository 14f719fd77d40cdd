"""Points a query's tables at the warehouse. A computed model becomes a CTE, so nothing is ever built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from semantic.project.manifest import Manifest
from semantic.warehouse.base import Relation, Warehouse
from semantic.warehouse.dialects.engine import AS_WRITTEN
from semantic.warehouse.dialects.names import exact_name
from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import REF_SCHEMA


@dataclass(frozen=True)
class Binder:
    """Says what each table's name means in one view."""

    manifest: Manifest
    warehouse: Warehouse
    view: DataView
    others: Mapping[str, Relation]
    """Where the tables and files that the view puts in a table's place are."""

    def relation(self, table: str) -> Relation:
        return self.others.get(table) or self.deferred.get(table) or self.manifest.tables.relation(table)

    @cached_property
    def deferred(self) -> dict[str, Relation]:
        """As with dbt's `--defer`: production's table, for each that this target lacks."""
        tables = {name: table for name, table in self.manifest.tables.by_name.items() if table.in_production}
        built = self.warehouse.describe(table.relation for table in tables.values()) if tables else {}
        return {
            name: each.in_production or each.relation
            for name, each in tables.items()
            if each.relation not in built
        }

    def is_computed(self, table: str) -> bool:
        """Whether it is computed from its SQL, and not read as it is stored."""
        is_asked = table in self.view.recompute or table in self._below_overrides
        return table not in self.others and self._is_computed(table, is_asked)

    @cached_property
    def recomputed(self) -> frozenset[str]:
        """The models that this view computes and the settings do not, and those computed from them."""
        models, found = self.manifest.models, set[str]()
        is_virtual = self.manifest.is_virtual
        differs = not is_virtual and (self.view.recompute or self.view.overrides)
        for model in filter(self.is_computed, models.upstream(models) if differs else ()):
            if not (self._is_computed(model, is_virtual) and found.isdisjoint(models.inputs(model))):
                found.add(model)
        return frozenset(found)

    @cached_property
    def blocked(self) -> dict[str, str]:
        """The models that would have to be built from an override, each with why it cannot be read."""
        tables = self.manifest.tables.by_name
        return {
            model: f"{model} is {tables[model].history}, so it cannot be computed from a stand-in"
            for model in self._below_overrides
            if tables[model].storage == "built"
        }

    def bind(self, query: exp.Query, model_tree: Callable[[str], exp.Query] | None = None) -> exp.Query:
        """`model_tree` gives the SQL of a computed model, which by default is all of it."""
        manifest, dialect = self.manifest, self.warehouse.dialect
        try:
            bound, computed, references = self._gather(query, model_tree or manifest.executable)
        except RecursionError:
            raise EvaluationError("too many virtual models read one another in a chain; build some") from None
        taken = {cte.alias.lower() for tree in (bound, *computed.values()) for cte in tree.find_all(exp.CTE)}
        taken |= {table.name.lower() for table, _, is_cte in references if not table.db and not is_cte}
        # BigQuery reads a dot as a path, even in quotes.
        spelt = {name: name.replace(".", "__") if dialect == "bigquery" else name for name in computed}
        ctes = {
            name: exact_name(f"model_{own}" if own in taken else own, dialect) for name, own in spelt.items()
        }
        stored = [
            (table, self.relation(name))
            for table, name, is_cte in references
            if not is_cte and (not table.catalog or name in manifest.tables.by_name or name in self.others)
        ]
        self.warehouse.locate(dict.fromkeys(relation for _, relation in stored))
        for table, relation in stored:
            _point(table, self.warehouse.table(relation), dialect)
        for table, name, is_cte in references:
            if is_cte:
                _point(table, exp.Table(this=ctes[name].copy()), dialect)
        if computed:
            first = (exp.CTE(this=computed[name], alias=exp.TableAlias(this=ctes[name])) for name in computed)
            own = bound.args.get("with_") or exp.With()
            own.set("expressions", [*first, *own.expressions])
            bound.set("with_", own)
        return bound

    def _gather(
        self, query: exp.Query, model_tree: Callable[[str], exp.Query]
    ) -> tuple[exp.Query, dict[str, exp.Query], list[tuple[exp.Table, str, bool]]]:
        """Copies of the query and of the CTEs that it needs, parents first, and the tables in all of them."""
        models = self.manifest.models
        queries = {table: other for table, other in self.view.overrides if not isinstance(other, str)}
        computed: dict[str, exp.Query] = {}
        references = []

        def gather(tree: exp.Query, own_name: str = "") -> exp.Query:
            tree = tree.copy()
            tables = models.tables_in(tree)
            _drop_schema_qualifiers(tree, [table for table, _ in tables])
            for table, name in tables:
                if name in self.blocked:
                    raise EvaluationError(self.blocked[name])
                # A query that reads its own name means the stored table.
                is_cte = name != own_name and (name in queries or self.is_computed(name))
                if is_cte and name not in computed:
                    cte = computed[name] = gather(queries.get(name) or model_tree(name), name)
                    cte.meta[AS_WRITTEN] = models.dialect == self.warehouse.dialect and name not in queries
                references.append((table, name, is_cte))
            return tree

        return gather(query), computed, references

    def _is_computed(self, table: str, is_asked: bool) -> bool:
        storage = self.manifest.tables.by_name[table].storage if table in self.manifest.models else "built"
        return storage == "computed" or (storage == "either" and is_asked)

    @cached_property
    def _below_overrides(self) -> set[str]:
        return set(self.manifest.models.below(dict(self.view.overrides)))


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
