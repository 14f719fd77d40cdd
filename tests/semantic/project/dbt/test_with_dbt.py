"""Against real dbt. Each of its commands takes seconds, so a test follows one project through several."""

import shutil

import pytest

from tests.support.workspace import FIXTURES

pytestmark = pytest.mark.installs
REVENUE = "select sum(cents / 100 * if(country = 'NO', 2, 1)) from raw.payments where country <> 'XX'"


def assert_healthy(ledger, **options):
    report = ledger.project(**options).check(now="2026-03-31T12:00:00Z")
    assert report.findings == []
    assert report.metrics["revenue"].value == ledger.sql(REVENUE)[0][0]
    assert report.metrics["pro_accounts"].value == 2
    return report


def test_no_dbt_command_looks_like_a_change(ledger):
    ledger.dbt("build")
    report = assert_healthy(ledger)
    assert [metric.owners for metric in report.metrics.values()] == [("billing",), ("growth",)]
    assert report.contacts == {"billing": "Billing, billing@example.com"}

    lineage = ledger.project().lineage().to_json()
    assert lineage["unresolved"] == []
    assert lineage["metrics"]["revenue"]["sources"] == [
        "rates.country",
        "rates.rate",
        "raw.payments.cents",
        "raw.payments.country",
        "raw.payments.paid_at",
    ]
    assert lineage["metrics"]["pro_accounts"]["sources"] == [
        f"raw.accounts.{c}" for c in ("changed_at", "id", "plan")
    ]

    # The second build takes the incremental branch, at another time.
    for command in ("build", "test", "build --select days"):
        ledger.dbt(command)
        assert_healthy(ledger)
    assert_healthy(ledger, virtual=True)


def test_missing_sql_is_an_error_and_keeps_the_approved_state(ledger):
    assert "run `dbt compile`" in ledger.findings()["lineage_change", "fct_payments"].seen
    ledger.dbt("build")
    assert_healthy(ledger)

    ledger.edit("macros/to_units.sql", "/ 100", "/ 1000")
    report = ledger.check()
    [finding] = report.findings
    assert (finding.level, finding.subject, finding.metrics) == ("error", "stg_payments", ("revenue",))
    assert "macros/to_units.sql was edited" in finding.seen
    assert not report.metrics["revenue"].needs_review

    ledger.dbt("parse")  # The manifest is current again, and the files in target/compiled are not.
    assert {finding.level for finding in ledger.check().findings} == {"error"}

    manifest = ledger.read("target/manifest.json")
    [finding] = ledger.project(compile=True).check(now="2026-03-31T12:00:00Z").findings
    assert (finding.level, finding.subject, finding.exposures) == (
        "warn",
        "stg_payments.units",
        ("board_pack",),
    )
    assert ledger.read("target/manifest.json") == manifest


def test_a_mart_that_stops_building_is_stale(ledger):
    ledger.dbt("build --target prod")
    assert_healthy(ledger, target="prod")
    assert ("schema", "fct_payments") in ledger.findings()

    def stale():
        report = ledger.project(target="prod").check(kinds="freshness", now="2026-04-01T12:00:00Z")
        return {finding.subject: finding.message for finding in report.findings}

    assert list(stale()) == ["raw.payments"]
    ledger.sql("update raw.payments set synced = '2026-04-01 11:00:00'")
    assert list(stale()) == ["fct_payments"]

    ledger.sql("alter table raw.accounts rename changed_at to updated")
    ledger.dbt("build --target prod", succeeds=False)
    assert stale() == {"account_history": "account_history is stale: it failed in dbt's last run"}


def test_the_catalog_stands_in_for_the_warehouse(ledger):
    ledger.dbt("build")
    ledger.dbt("docs generate")
    expected = ledger.project().lineage().to_json()
    shutil.move(ledger.root / "warehouse.duckdb", ledger.root / "moved")
    assert ledger.project().lineage().to_json() == expected
    assert "account_history.plan" in expected["columns"]


def test_an_incremental_branch_inside_a_macro_is_no_change(ledger):
    head, _, branch = ledger.read("models/fct_payments.sql").partition("{% if")
    ledger.write("macros/new_rows.sql", "{% macro new_rows() %}{% if" + branch + "{% endmacro %}")
    ledger.write("macros/names.sql", "{% macro generate_schema_name(custom, node) %}analytics{% endmacro %}")
    ledger.write("models/fct_payments.sql", head + "{{ new_rows() }}")
    for _ in range(2):
        ledger.dbt("build")
        assert_healthy(ledger)

    def stale_because():
        return {finding.seen.split(": ")[1].split()[0] for finding in ledger.check().findings}

    ledger.edit("dbt_project.yml", "test_country: XX", "test_country: DE")
    assert stale_because() == {"dbt_project.yml"}
    ledger.edit("dbt_project.yml", "test_country: DE", "test_country: XX")
    ledger.write("macros/own.sql", "{% macro duckdb__date_trunc(part, date) %}{{ date }}{% endmacro %}")
    assert stale_because() == {"macros/own.sql"}


def test_a_pull_request_is_compared_with_artifacts_or_with_git(ledger):
    ledger.dbt("build")
    shutil.copytree(ledger.root / "target", ledger.root.parent / "production")
    ledger.commit("models", "macros", "seeds", "snapshots", "dbt_project.yml")
    assert ledger.project().diff("../production").findings == ledger.project().diff("HEAD").findings == []

    ledger.edit("macros/to_units.sql", "/ 100", "/ 1000")
    ledger.edit("models/accounts_v2.sql", "is null", "is null and id > 1")
    report = ledger.project(compile=True).diff("../production", values=True)
    assert [finding.subject for finding in report.findings] == ["accounts.v2", "stg_payments.units"]
    assert (report.metrics["pro_accounts"].before, report.metrics["pro_accounts"].after) == (2, 1)
    revenue = report.metrics["revenue"]
    assert (revenue.before, revenue.after, revenue.note) == (
        73,
        pytest.approx(7.3),
        "as after a full refresh",
    )

    shutil.rmtree(ledger.root / "target")
    by_text = {each.subject: each.observed for each in ledger.project().diff("HEAD").findings}["stg_payments"]
    assert (by_text["aspect"], "/ 1000" in by_text["new"]) == ("text", True)
    assert [found.id for found in ledger.project(compile=True).diff("HEAD").findings] == [
        f.id for f in report.findings
    ]


def test_what_the_first_release_approved_stays_approved_though_more_is_compared(ledger):
    """That release wrote both files on this project, after this edit and a build."""
    more = "post_hook='delete from {{ this }} where id < 0', on_schema_change='fail'"
    ledger.edit("models/fct_payments.sql", "alias='payments'", f"alias='payments', {more}")
    ledger.dbt("build")
    shutil.copy(FIXTURES / "states/format-1-dbt/semantic.lock", ledger.root)
    assert ledger.findings() == {}

    shutil.rmtree(ledger.root / ".semantic")
    (ledger.root / ".semantic").mkdir()
    (ledger.root / "semantic.lock").unlink()
    shutil.copy(FIXTURES / "states/format-1-dbt/state.db", ledger.root / ".semantic")
    report = ledger.check()
    assert (report.run.baseline, report.findings) == (True, [])
    ledger.edit("seeds/rates.csv", "DE,1", "DE,3")
    assert list(ledger.findings()) == [("lineage_change", "rates")]
