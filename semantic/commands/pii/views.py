"""Views in which every column is kept, hashed or NULL, by its class.

They name their columns, so one that appears later cannot leak through.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from semantic.engine.session import Session
from semantic.engine.views import view_of
from semantic.project.manifest import Manifest
from semantic.warehouse.base import Relation, Warehouse
from semantic.warehouse.dialects.engine import OF_TEXT
from semantic_contracts.spec.fields import PiiClass
from semantic_lineage.core.errors import invalid
from semantic_lineage.core.names import ColumnName

_STRICTEST_FIRST = ("null", "hash", "keep")
_DEFAULT_POLICY = {PiiClass.NONE: "keep", PiiClass.USER_IDENTIFIER: "hash"}
# In a table of its own, so that neither the views' SQL nor our output holds it.
_KEY_TABLE = exp.table_("pii_key", "semantic_private")


@dataclass(frozen=True)
class SafeViews:
    statements: list[str]
    views: Mapping[str, Mapping[str, str]]
    """For each view, what is done to each column."""
    left_out: Mapping[str, str]


def safe_views(manifest: Manifest, *, apply: bool) -> SafeViews:
    policy = _DEFAULT_POLICY | {
        pii_class: action or "null" for pii_class, action in manifest.settings.pii_policy.items()
    }
    with Session(manifest, is_writable=apply) as session:
        context = session.context(view_of(manifest))
        catalog, metrics, warehouse = context.catalog, context.metrics, session.warehouse
        statements: list[exp.Expr] = []
        views, left_out = {}, {}
        for table in sorted(metrics.watched_tables):
            relation = manifest.tables.relation(table)
            if table not in catalog.schemas or table not in catalog.addresses or table in catalog.file_times:
                left_out[table] = "it is not a table of the warehouse"
                continue
            actions = {}
            for name in catalog.schemas[table]:
                chosen = [policy.get(each, "null") for each in metrics.classes.of(ColumnName(table, name))]
                actions[name] = min(chosen or ["null"], key=_STRICTEST_FIRST.index)
            view = Relation(
                relation.catalog,
                f"{relation.schema or warehouse.table(relation).db}_safe",
                relation.name,
            )
            views[str(view)] = actions
            statements += _create(view, relation, actions, catalog.schemas[table], warehouse)
        if not views:
            raise invalid("no declared source or contracted table is in the warehouse")
        if any("hash" in actions.values() for actions in views.values()):
            statements[:0] = _create_key()
        statements = list(dict.fromkeys(statements))
        if apply:
            warehouse.apply(statements)
        return SafeViews([warehouse.sql(statement) for statement in statements], views, left_out)


def _create(
    view: Relation,
    table: Relation,
    actions: Mapping[str, str],
    types: Mapping[str, str],
    warehouse: Warehouse,
) -> list[exp.Expr]:
    columns = (
        _treated(name, action, types[name], warehouse.dialect).as_(name, quoted=True)
        for name, action in actions.items()
    )
    name = exp.table_(view.name, view.schema, view.catalog, quoted=True)
    query = exp.select(*columns).from_(warehouse.table(table))
    return [_create_schema(name), exp.Create(this=name, kind="VIEW", replace=True, expression=query)]


def _treated(name: str, action: str, kind: str, dialect: str) -> exp.Expr:
    column = exp.column(name, quoted=True)
    if action == "keep":
        return column
    if action == "null":
        return exp.Cast(this=exp.null(), to=exp.DataType.build(kind, dialect=dialect, udt=True))
    key = exp.select("secret").from_(_KEY_TABLE.copy()).subquery()
    # Hashed twice, as in an HMAC, so that a known hash cannot be extended.
    return _keyed(key, _keyed(key, exp.cast(column, "text")))


def _keyed(key: exp.Expr, text: exp.Expr) -> exp.Expr:
    digest = exp.SHA2(this=exp.DPipe(this=key.copy(), expression=text), length=exp.Literal.number(256))
    digest.meta[OF_TEXT] = True
    return digest


def _create_key() -> list[exp.Expr]:
    secret = exp.DPipe(this=exp.cast(exp.Uuid(), "text"), expression=exp.cast(exp.Uuid(), "text"))
    table = exp.Create(
        this=_KEY_TABLE.copy(), kind="TABLE", exists=True, expression=exp.select(secret.as_("secret"))
    )
    return [_create_schema(_KEY_TABLE), table]


def _create_schema(of: exp.Table) -> exp.Expr:
    return exp.Create(
        this=exp.Table(db=of.args["db"].copy(), catalog=of.args.get("catalog")), kind="SCHEMA", exists=True
    )
