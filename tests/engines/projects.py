"""Points a test's project at an engine."""

import json
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import yaml

from semantic.warehouse.connect import connect
from tests.support.workspace import Workspace

NATIVE = ("postgres", "trino", "spark")
ENGINES = (*NATIVE, "dbt")
"""`dbt` is PostgreSQL, through dbt-postgres."""
CLOUDS = ("snowflake", "bigquery")
"""Their real dbt adapters, on stand-ins."""
NO_SCALE = "a query's NUMERIC always has nine places on BigQuery, so a percentile is not cut to its column's"


def on(engine, *values, id=None, gap=None, raises=AssertionError):
    """One worker takes all of an engine's tests, so that its server starts once.

    A known gap must fail, so that it leaves the list on the day that it is closed.
    """
    marks = [
        pytest.mark.cloud if engine in CLOUDS else pytest.mark.engine,
        pytest.mark.xdist_group(engine.replace("dbt", "postgres")),
    ]
    marks += [pytest.mark.xfail(reason=gap, raises=raises)] if gap else []
    return pytest.param(engine, *values, id="-".join(filter(None, (engine, id))), marks=marks)


def on_each(*engines):
    return pytest.mark.parametrize("engine", [on(engine) for engine in engines])


def profile(name, site):
    """A dbt profile for the site, as that engine's dbt adapter would want it."""
    if site.dialect in CLOUDS:
        return json.dumps({name: {"target": "dev", "outputs": {"dev": site.output}}})
    url = urlsplit(site.url)
    place = f"host: {url.hostname}, port: {url.port}, user: {url.username}, schema: {site.default_schema}"
    output = {
        "postgres": f"{place}, pass: '{url.password}', dbname: {url.path[1:]}",
        "trino": f"{place}, database: lake",
        "spark": f"schema: default, method: session, server_side_parameters: {{spark.remote: '{site.url}'}}",
    }[site.dialect]
    return f"{name}: {{target: dev, outputs: {{dev: {{type: {site.dialect}, {output}}}}}}}"


class OnEngine(Workspace):
    """The `store` project. Tests write DuckDB's SQL, and its tables are copied over."""

    def __init__(self, root, engine, site):
        super().__init__(root)
        self.site = site
        self.edit("semantic.yml", "duckdb:///warehouse.duckdb", f"{site.url}\ndialect: duckdb")
        if engine in CLOUDS:
            self.edit("semantic.yml", site.url, "dbt")
            self.write("profiles.yml", profile("default", site))
        if engine == "dbt":
            self.edit("semantic.yml", site.url, "dbt\nmodels: virtual")
            self.write("dbt_project.yml", "name: store\nprofile: store\nmodel-paths: [models, metrics]")
            metrics = yaml.safe_load(self.read("metrics/metrics.yml"))
            for metric in [
                each for each in metrics["metrics"] if "contracts" in each
            ]:  # dbt refuses the key.
                metric.setdefault("config", {}).setdefault("meta", {})["contracts"] = metric.pop("contracts")
            self.write("metrics/metrics.yml", yaml.safe_dump(metrics))
            self.write("profiles.yml", profile("store", site))
        site.mirror(root / "warehouse.duckdb")

    def connect(self, **changes):
        return connect(replace(self.project()._manifest.connection, **changes))

    def contract(self, table, *fields, more=""):
        schema = f"schema: [{', '.join(fields)}]"
        self.write("contracts/table.yml", f"dataset: {table}\nversion: 1.0.0\nowner: data\n{schema}\n{more}")

    def sql(self, statements):
        if statements.startswith("select") and self.site.dialect not in CLOUDS:
            return self.site.select(statements)
        rows = super().sql(statements)
        self.site.mirror(self.root / "warehouse.duckdb")
        return rows
