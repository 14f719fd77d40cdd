import pytest
import sqlglot

from semantic_lineage.core.models import Model, Models
from semantic_lineage.trace.lineage import Lineage

SCHEMAS = {
    "raw.orders": {
        "order_id": "INTEGER",
        "user_id": "INTEGER",
        "order_status": "VARCHAR",
        "channel": "VARCHAR",
        "amount": "DECIMAL(12,2)",
        "discount": "DECIMAL(12,2)",
        "note": "VARCHAR",
    },
    "raw.users": {"user_id": "INTEGER", "country": "VARCHAR", "is_test": "BOOLEAN"},
}
MODELS = {
    "stg_users": "select user_id, country from raw.users where not is_test",
    "stg_orders": """
        select order_id, user_id, order_status as status, channel, amount - discount as net, note
        from raw.orders""",
    "fct": """
        with o as (select * from _ref.stg_orders), u as (select * from _ref."stg_users")
        select o.order_id, o.status = 'confirmed' as is_confirmed, o.channel, o.net, u.country
        from o inner join u on o.user_id = u.user_id""",
}


class Shop:
    """A small project for a test to edit, and then to trace."""

    def __init__(self):
        self.models = dict(MODELS)
        self.schemas = {table: dict(columns) for table, columns in SCHEMAS.items()}
        self.metric = "select sum(net) as revenue from _ref.fct"

    def lineage(self, formerly=()):
        models = [Model(name, sql, f"{name}.sql") for name, sql in self.models.items()]
        return Lineage(Models(models, "duckdb"), self.schemas, formerly)

    def trace(self, metric=None, formerly=()):
        return self.lineage(formerly).trace("metric", sqlglot.parse_one(metric or self.metric, "duckdb"))


@pytest.fixture
def shop():
    return Shop()
