"""The scenarios, on each engine."""

import re
import shutil

import pytest

from semantic.warehouse.adapters.server import Server
from tests.engines.projects import CLOUDS, ENGINES, NATIVE, OnEngine, on, on_each
from tests.support.scenarios import SCENARIOS, play
from tests.support.workspace import Workspace

ABOUT_DUCKDB = {
    "core: a missing warehouse is an error and is not created",
    "inputs: a spreadsheet's CSV gives the same answer as a clean one",
    "inputs: a ragged CSV row is named, not swallowed",
    "pipelines: the pipeline may write to the warehouse, and its result is checked",
}
NO_TRANSACTIONS = {
    "personal: a new column is quarantined until it is classed": "`pii views --apply` needs a transaction",
    "pipelines: a bad batch is judged by its metrics and kept out": "`promote` needs a transaction",
}
NO_SESSION = {"inputs: the project's zone applies to zoneless timestamps": "`timezone` needs a session"}
# These send much the same SQL as each other, and hundreds of queries each.
OVER_MANY_RUNS = ("ledger:", "watch:")
ON_EVERY_ENGINE = {"ledger: an accepted restatement stays in the history"}
GAPS = {"postgres": {}, "trino": NO_TRANSACTIONS, "spark": NO_TRANSACTIONS}
GAPS |= {"snowflake": NO_TRANSACTIONS, "bigquery": NO_TRANSACTIONS | NO_SESSION}
_ANSWERS = {}


@pytest.fixture
def asked_once(site, monkeypatch):
    """A distributed engine is slow to answer, so it is not asked the same about unchanged tables again."""

    def remembering(method):
        def remembered(self, *question):
            named = {
                table: mark
                for table, mark in site.contents.items()
                if table[1].lower() in repr(question).lower()
            }
            key = repr((site.url, self.settings.timezone, method.__name__, question, sorted(named.items())))
            if key not in _ANSWERS:
                answer = method(self, *question)
                if self.unreadable:
                    return answer
                _ANSWERS[key] = answer
            return _ANSWERS[key]

        return remembered

    for method in (Server._fetch, Server._result_columns) if site.dialect != "postgres" else ():
        monkeypatch.setattr(Server, method.__name__, remembering(method))
    if site.dialect == "spark":
        from semantic.warehouse.adapters.spark import SparkWarehouse

        monkeypatch.setattr(SparkWarehouse, "list_columns", remembering(SparkWarehouse.list_columns))


@pytest.mark.usefixtures("asked_once", "one_login", "rows_by_duckdb")
@pytest.mark.parametrize(
    ("engine", "steps"),
    [
        on(engine, steps, id=name, gap=GAPS[engine].get(name))
        for engine in (*NATIVE, *CLOUDS)
        for name, steps in SCENARIOS.items()
        if name not in ABOUT_DUCKDB and not name.startswith("dbt:")
        if not name.startswith(OVER_MANY_RUNS) or name in ON_EVERY_ENGINE or engine in CLOUDS
    ],
)
def test_scenario(engine, steps, store, site, inbox, monkeypatch):
    play(steps, OnEngine(store.root, engine, site), inbox, monkeypatch)


def on_duckdb(store, tmp_path):
    copy = Workspace(shutil.copytree(store.root, tmp_path / "on_duckdb"))
    settings = re.sub("warehouse: .*", "warehouse: duckdb:///warehouse.duckdb", store.read("semantic.yml"))
    copy.write("semantic.yml", settings)
    return copy


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items() if key != "sql"}  # Each engine's own.
    if isinstance(value, list):
        return list(map(rounded, value))
    return round(value, 9) if isinstance(value, float) else value


@pytest.mark.usefixtures("one_login", "rows_by_duckdb")
@on_each(*ENGINES, *CLOUDS)
def test_a_renamed_status_gives_the_findings_that_duckdb_gives(engine, store, site, tmp_path):
    def story(project):
        assert project.check().status == "pass"
        project.sql("""update raw.orders set order_status = 'approved'
            where order_status = 'confirmed' and ordered_at >= '2026-02-01'""")
        report = project.check().to_json()
        return rounded({part: report[part] for part in ("status", "metrics", "findings")})

    remote = OnEngine(store.root, engine, site)
    expected = story(on_duckdb(store, tmp_path))
    assert len(expected["findings"]) == 3
    assert story(remote) == expected


@pytest.mark.usefixtures("one_login")
@on_each(*NATIVE, *CLOUDS)
def test_faults_in_the_data_give_the_findings_that_duckdb_gives(engine, store, site, tmp_path):
    def story(project):
        project.sql("""update raw.orders set amount = amount * 100 where order_id >= 11900;
            update raw.orders set channel = 'Web' where order_id >= 11900 and channel = 'web';
            update raw.orders set user_id = -user_id where order_id >= 11980;
            insert into raw.orders from raw.orders where order_id between 11900 and 11909""")
        report = project.check(kinds="data_fault")
        assert {check.status for check in report.checks} == {"pass", "warn"}
        return [(each.message, each.metrics, bool(each.observed["effects"])) for each in report.findings]

    remote = OnEngine(store.root, engine, site)
    expected = story(on_duckdb(store, tmp_path))
    assert len(expected) == 4
    assert story(remote) == expected
