import os

import pytest

from tests.engines.projects import OnEngine
from tests.engines.servers import running_spark, running_trino
from tests.engines.sites import PostgresSite, SparkSite, TrinoSite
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
