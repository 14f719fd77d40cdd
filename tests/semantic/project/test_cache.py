"""The cache saves work, and never changes an answer."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlglot

from semantic.project import cache
from tests.support.workspace import Workspace

FILE = ".semantic/cache.jsonl"


@pytest.fixture(autouse=True)
def _on_small_projects_too(monkeypatch):
    monkeypatch.setattr(cache, "FEWEST_MODELS", 0)


@pytest.fixture
def parsed(monkeypatch):
    texts, parse = [], sqlglot.parse
    monkeypatch.setattr(sqlglot, "parse", lambda sql, **options: texts.append(sql) or parse(sql, **options))
    return texts


def readers(project, column="raw.inventory.on_hand"):
    return set(project.project().impact(column).metrics)


def test_a_second_run_parses_only_what_it_is_asked_about(store, parsed):
    assert readers(store) == {"stock_value"}
    parsed.clear()
    assert readers(store) == {"stock_value"}
    assert parsed and not [sql for sql in parsed if "orders" in sql]


def test_edits_to_models_and_metrics_are_seen(store):
    readers(store)
    store.edit(
        "models/stg_orders.sql", "amount - discount", "amount - (select max(on_hand) from raw.inventory)"
    )
    assert readers(store) == {"stock_value", "revenue"}
    store.append(
        "metrics/metrics.yml",
        "  - {name: twice, type: derived, type_params: {expr: revenue * 2, metrics: [revenue]}}\n",
    )
    assert readers(store) == {"stock_value", "revenue", "twice"}
    store.edit("metrics/metrics.yml", "metrics: [revenue]", "metrics: [absent]")
    assert "absent" in store.problems()[0] and "absent" in store.problems()[0]


@pytest.mark.parametrize(
    "damage", [lambda _: "", lambda text: text[:-9], lambda text: text.replace("raw.inventory", "x")]
)
def test_a_damaged_cache_is_passed_over(store, damage):
    readers(store)
    store.write(FILE, damage(store.read(FILE)))
    assert readers(store) == {"stock_value"}


def test_a_cache_from_another_folder_is_passed_over(store, tmp_path, parsed):
    readers(store)
    copy = Workspace(shutil.copytree(store.root, tmp_path / "copy"))
    parsed.clear()
    readers(copy)
    assert [sql for sql in parsed if "orders" in sql]


def test_runs_at_once_leave_it_whole(store):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(readers, [store] * 4)) == [{"stock_value"}] * 4
    assert [file.name for file in (store.root / ".semantic").glob("*cache*")] == ["cache.jsonl"]
