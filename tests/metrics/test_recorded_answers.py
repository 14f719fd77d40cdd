"""The shop project's queries, against the answers that MetricFlow 0.213.0 gave."""

import json
from contextlib import chdir
from datetime import datetime
from pathlib import Path

import duckdb
import jinja2
import pytest

from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.model.build_inputs import BuildInputs
from semantic_contracts.model.definitions import Definitions
from semantic_lineage.core.errors import InvalidError
from semantic_lineage.core.models import Model, Models
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.model_spelling import split_model
from semantic_metrics.spec.query import Query
from semantic_metrics.spec.saved_queries import SavedQuery
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine
from tests.support.answers import CASES, SHOP, assert_answers

SEMANTIC = SHOP / "models" / "semantic"


def read(path, section):
    return parse_yaml(path.read_text(), path.name, [])[0][section]


SPINE = split_model(read(SHOP / "models/marts/time_spine.yml", "models")[0]).time_spine


def model_sql(path):
    macros = {"ref": "_ref.{}".format, "source": "{}.{}".format, "config": lambda **_: ""}
    return jinja2.Template(path.read_text()).render(macros)


def layer_of(semantic_models, metrics):
    return SemanticLayer(
        map(SemanticModel.model_validate, semantic_models),
        map(Metric.model_validate, metrics),
        dialect="duckdb",
        time_spines=[TimeSpine.model_validate(SPINE)],
        saved_queries=map(SavedQuery.model_validate, read(SEMANTIC / "saved_queries.yml", "saved_queries")),
    )


@pytest.fixture(scope="module")
def layer():
    return layer_of(
        read(SEMANTIC / "semantic_models.yml", "semantic_models"), read(SEMANTIC / "metrics.yml", "metrics")
    )


@pytest.fixture(scope="module")
def newer_layer():
    folder = SHOP.with_name("shop-new-spec")
    parts = [split_model(entry) for entry in read(folder / "marts.yml", "models")]
    metrics = [metric for each in parts for metric in each.metrics] + read(folder / "metrics.yml", "metrics")
    return layer_of([each.semantic_model for each in parts], metrics)


@pytest.fixture(scope="module")
def warehouse():
    connection = duckdb.connect()
    with chdir(SHOP):
        connection.execute(Path("load.sql").read_text() + "; CREATE SCHEMA _ref")
        for folder in ("staging", "marts"):
            for model in Path("models", folder).glob("*.sql"):
                connection.execute(f"CREATE TABLE _ref.{model.stem} AS {model_sql(model)}")
    yield connection
    connection.close()


def query_of(case):
    times = {key: datetime.fromisoformat(case[key]) for key in ("start_time", "end_time") if key in case}
    lists = {key: tuple(case.get(key, ())) for key in ("metrics", "group_by", "where", "order")}
    return Query(**lists, **times, limit=case.get("limit"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_answers_as_metricflow_does(layer, warehouse, case):
    if case.get("refused"):
        with pytest.raises(InvalidError):
            compile_query(layer, query_of(case))
        return
    compiled = compile_query(layer, query_of(case))
    result = warehouse.execute(compiled.tree.sql("duckdb"))
    assert tuple(column for column, *_ in result.description) == compiled.columns
    assert_answers(case, compiled.columns, result.fetchall())


def test_both_spellings_compile_to_the_same_sql(layer, newer_layer):
    assert layer.problems() == newer_layer.problems() == []
    restored = SemanticLayer.from_json(json.loads(json.dumps(newer_layer.to_json())))
    for query in (query_of(case) for case in CASES if not case.get("refused")):
        assert len({compile_query(each, query).tree.sql() for each in (layer, newer_layer, restored)}) == 1


def test_each_metric_reads_only_the_columns_that_it_needs(layer, warehouse):
    models = [Model(path.stem, model_sql(path), path.name) for path in SHOP.glob("models/*/*.sql")]
    schemas = {}
    for table, name, kind in warehouse.execute(
        "select 'raw.' || table_name, column_name, data_type from duckdb_columns where schema_name = 'raw'"
    ).fetchall():
        schemas.setdefault(table, {})[name] = kind
    definitions = Definitions(Models(models, "duckdb"), layer, schemas, BuildInputs())
    for metric, expected in json.loads((SHOP / "impact.json").read_text()).items():
        read_columns = set(map(str, definitions.trace(metric).sources))
        assert read_columns - set(expected["may"]) == set(expected["must"]), metric


def test_definitions_survive_json(layer):
    for spec in (*layer.metrics.values(), *layer.semantic_models.values(), *layer.saved_queries.values()):
        dumped = spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        assert type(spec).model_validate(dumped).model_dump() == spec.model_dump()
    restored = SemanticLayer.from_json(json.loads(json.dumps(layer.to_json())))
    assert restored.to_json() == layer.to_json()
    for name in layer.metrics:
        assert restored.describe(name) == layer.describe(name)


def test_metrics_that_differ_are_described_differently(layer):
    assert len({layer.describe(name) for name in layer.metrics}) == len(layer.metrics)


def test_only_windows_and_offsets_need_time(layer):
    refused = {case["metrics"][0] for case in CASES if case.get("refused") and not case["group_by"]}
    assert {name for name in layer.metrics if layer.needs_time(name)} == refused - {"profit"}


def test_a_saved_query_groups_by_calls(layer):
    compiled = compile_query(layer, layer.saved_queries["monthly_sales"].query)
    assert compiled.columns == ("metric_time__month", "order_id__channel", "revenue", "total_orders")
    assert compiled.grains == {"metric_time__month": "month"}
