from contextlib import ExitStack

import pytest
import trustme

from semantic.notify import sending
from semantic.state.store import open_store
from tests.semantic.notify.services import Service
from tests.support.inbox import serving


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr(sending, "BACKOFF_SECONDS", (0, 0))


@pytest.fixture
def open_outbox(store):
    manifest = store.project()._manifest
    with ExitStack() as states:
        yield lambda: states.enter_context(open_store(manifest)).outbox


@pytest.fixture
def outbox(open_outbox):
    return open_outbox()


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *options: servers.enter_context(serving(Service(*options)))


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """A certificate authority that this process trusts."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return trusted
