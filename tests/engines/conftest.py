import os
import re
from contextlib import contextmanager

import pytest

from semantic.warehouse.adapters.dbt.adapter import DbtConnection, DbtWarehouse
from tests.engines.projects import CLOUDS, OnEngine
from tests.engines.servers import OFFLINE, running_spark, running_stand_in, running_trino
from tests.engines.sites import BigQuerySite, PostgresSite, SnowflakeSite, SparkSite, TrinoSite
from tests.semantic.project.dbt.conftest import DBT_PROGRAMS


@pytest.fixture(scope="session")
def trino_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trino")
    with running_trino(folder) as port:
        yield TrinoSite(port, folder)


@pytest.fixture(scope="session")
def spark_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    with running_spark(folder) as port:
        site = SparkSite(port, folder)
        yield site
        site.session.stop()


@contextmanager
def _standing_in(kind, folder):
    with pytest.MonkeyPatch.context() as patch, running_stand_in(kind.dialect, folder) as port:
        for name, value in OFFLINE.items():
            patch.setenv(name, value)
        yield kind(port, folder)


@pytest.fixture(scope="session")
def snowflake_site(tmp_path_factory):
    with _standing_in(SnowflakeSite, tmp_path_factory.mktemp("snowflake")) as site:
        yield site


@pytest.fixture(scope="session")
def bigquery_site(tmp_path_factory):
    with _standing_in(BigQuerySite, tmp_path_factory.mktemp("bigquery")) as site:
        yield site


@pytest.fixture(scope="session")
def _open_connections():
    connections = {}
    yield connections
    for connection in connections.values():
        DbtConnection.close(connection)


@pytest.fixture
def one_login(engine, _open_connections, monkeypatch):
    """dbt takes seconds to start, so the runs on a cloud share a connection."""

    def open_once(warehouse):
        key = engine, warehouse.settings.timezone
        if key not in _open_connections:
            _open_connections[key] = DbtConnection(warehouse.settings)
            _open_connections[key].close = lambda: None
        return _open_connections[key]

    if engine in CLOUDS:
        monkeypatch.setattr(DbtWarehouse, "open", open_once)


@pytest.fixture
def rows_by_duckdb(engine, site):
    """On BigQuery's stand-in. ZetaSQL must still accept every statement."""
    if engine != "bigquery":
        yield
        return
    site.order(settings={"rows_by": "duckdb"}, take=True)
    yield
    refused = site.order(settings={"rows_by": "zetasql"}, take=True)["refused"]
    # Some scenarios take a column away.
    assert [each for each in refused if not re.match(r"Name \w+ not found|Unrecognized name", each[0])] == []


@pytest.fixture
def postgres_site(postgres, tmp_path):
    return PostgresSite(postgres, tmp_path)


@pytest.fixture
def dbt_site(postgres_site, monkeypatch):
    monkeypatch.setenv("PATH", str(DBT_PROGRAMS), prepend=os.pathsep)
    return postgres_site


@pytest.fixture
def site(engine, request):
    return request.getfixturevalue(f"{engine}_site")


@pytest.fixture
def remote(store, engine, site):
    """The `store` project, on the engine."""
    return OnEngine(store.root, engine, site)
