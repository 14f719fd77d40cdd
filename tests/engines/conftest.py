import pytest


@pytest.fixture
def pg_store(store, postgres):
    from tests.support.mirror import OnPostgres  # Its driver is an extra.

    return OnPostgres(store.root, postgres)
