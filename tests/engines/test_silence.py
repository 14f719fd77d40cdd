"""A connection that goes silent ends the run, which still gives its verdict."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.engines.projects import on, on_each
from tests.support.proxy import proxy_to
from tests.support.workspace import NOW

_PATIENCE_SECONDS = 180


def checking():
    command = [Path(sys.executable).with_name("semantic"), "check", "--now", NOW, "--format", "json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def ended(check):
    try:
        return check.communicate(timeout=_PATIENCE_SECONDS)[0], check.returncode
    finally:
        check.kill()


@pytest.fixture
def proxy(remote, site):
    port = urlsplit(site.url).port
    with proxy_to(port) as proxy:
        for file in (name for name in ("semantic.yml", "profiles.yml") if (remote.root / name).exists()):
            remote.write(file, remote.read(file).replace(str(port), str(proxy.port)))
        yield proxy


@on_each("postgres", "dbt", "bigquery")
def test_a_silent_warehouse_is_an_error(remote, proxy):
    remote.append("semantic.yml", "\nquery_timeout: 4 seconds\n")
    proxy.last_words = b"COUNT("
    output, status = ended(checking())
    assert (status, proxy.is_silent.is_set()) == (3, True)
    assert any("query_timeout" in each["message"] for each in json.loads(output)["findings"])


@pytest.mark.parametrize(
    ("engine", "silent"), [on("postgres", each, id=each) for each in ("warehouse", "state")]
)
def test_sigterm_ends_a_wait_for_a_silent_server(remote, site, proxy, silent):
    remote.append(
        "semantic.yml", f"\nstate: {site.url.replace(str(urlsplit(site.url).port), str(proxy.port))}\n"
    )
    proxy.last_words = b"COUNT(" if silent == "warehouse" else b"insert into runs"
    check = checking()
    assert proxy.is_silent.wait(_PATIENCE_SECONDS)
    check.send_signal(signal.SIGTERM)
    assert ended(check)[1] == 128 + signal.SIGTERM


@on_each("postgres")
def test_a_silent_state_leaves_the_verdict_and_lets_go_of_the_lock(store, site, monkeypatch):
    from semantic.state import postgres

    patience = postgres.ANSWER_SECONDS
    monkeypatch.setattr(postgres, "ANSWER_SECONDS", 3)
    port = urlsplit(site.url).port
    with proxy_to(port) as proxy:
        store.append("semantic.yml", f"\nstate: {site.url.replace(str(port), str(proxy.port))}\n")
        proxy.last_words = b"insert into runs"
        report = store.check()
        assert (report.metrics["revenue"].status, report.run.recorded) == ("pass", False)
        assert "did not answer in time" in report.errors[0]
        monkeypatch.setattr(postgres, "ANSWER_SECONDS", patience)
        store.edit("semantic.yml", str(proxy.port), str(port))
        assert store.check().run.recorded
