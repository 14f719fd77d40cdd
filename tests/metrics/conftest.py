"""A few orders and users, with the NULLs, orphans and edges of periods that compilers get wrong."""

import duckdb
import pytest
import yaml

from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.query import Query
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine

TABLES = """
CREATE SCHEMA _ref;
USE _ref;
CREATE TABLE orders (id INT, user_id INT, placed TIMESTAMP, status TEXT, amount INT, box STRUCT(size INT));
INSERT INTO orders VALUES
    (1, 1,    '2024-01-29 00:00', 'paid',  10,   {size: 1}),
    (2, 1,    '2024-01-31 23:30', 'Paid',  20,   {size: 2}),
    (3, 2,    '2024-02-01 00:00', 'open',  NULL, {size: 2}),
    (4, 9,    '2024-02-05 08:00', 'paid',  40,   NULL),
    (5, NULL, '2024-03-01 12:00', NULL,    0,    NULL),
    (6, NULL, NULL,               'open',  5,    NULL),
    (7, 2,    '2024-03-02 12:00', 'void',  7,    NULL);
CREATE TABLE users AS FROM (VALUES (1, 'vip'), (2, NULL)) AS t(id, segment);
CREATE TABLE days AS
    SELECT d::DATE AS day, strftime(d + INTERVAL 3 DAY, 'P%m') AS fiscal
    FROM range(DATE '2023-12-29', DATE '2024-04-28', INTERVAL 1 DAY) AS t(d);
CREATE TABLE repeated_users AS FROM users UNION ALL FROM users;
"""

MODELS = """
- name: orders
  model: ref('orders')
  defaults: {agg_time_dimension: placed}
  entities:
    - {name: order, type: primary, expr: id}
    - {name: user, type: foreign, expr: user_id}
  dimensions:
    - {name: placed, type: time, type_params: {time_granularity: day}}
    - {name: status, type: categorical}
    - {name: doubled, type: categorical, expr: amount + amount}
    - {name: size, type: categorical, expr: box.size}
  measures:
    - {name: orders, agg: sum, expr: 1, create_metric: true}
    - {name: amount, agg: sum, create_metric: true}
    - {name: priced, agg: count, expr: amount}
    - {name: buyers, agg: count_distinct, expr: user_id}
    - {name: large, agg: sum_boolean, expr: amount > 15}
    - {name: least, agg: min, expr: amount}
    - {name: most, agg: max, expr: amount}
    - {name: mean, agg: average, expr: amount}
    - {name: middle, agg: median, expr: amount}
    - {name: p90, agg: percentile, expr: amount, agg_params: {percentile: 0.9}}
- name: users
  model: ref('users')
  entities:
    - {name: user, type: primary, expr: id}
  dimensions:
    - {name: segment, type: categorical}
    - {name: tier, type: categorical, expr: "coalesce(segment, 'basic')"}
"""

SPINE = TimeSpine.model_validate(
    {"model": "days", "standard_granularity_column": "day", "custom_granularities": ["fiscal"]}
)


@pytest.fixture
def ask(orders_warehouse):
    def rows(layer, *metrics, **options):
        tree = compile_query(layer, Query(metrics, sort=True, **options)).tree
        return orders_warehouse.execute(tree.sql("duckdb")).fetchall()

    return rows


@pytest.fixture(scope="session")
def orders_warehouse():
    with duckdb.connect() as connection:
        yield connection.execute(TABLES)


@pytest.fixture(scope="session")
def layer_with():
    """Builds a layer from metrics, in YAML or as dicts, and replacements in the text of the models."""

    def build(metrics=(), edits=None, dialect="duckdb", spines=(SPINE,)):
        text = MODELS
        for old, new in (edits or {}).items():
            assert old in text
            text = text.replace(old, new)
        if isinstance(metrics, str):
            metrics = yaml.load(metrics, yaml.BaseLoader)
        models = map(SemanticModel.model_validate, yaml.load(text, yaml.BaseLoader))
        return SemanticLayer(models, map(Metric.model_validate, metrics), dialect=dialect, time_spines=spines)

    return build
