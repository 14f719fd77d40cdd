"""Pull requests as teams build them: only what changed, with the rest deferred to production."""

import shutil

import pytest

pytestmark = pytest.mark.installs
SLIM_BUILD = "build --select state:modified+ --defer --state prod/"


def test_each_pull_request_gets_its_change_and_its_effect_and_nothing_is_left_unchecked(ledger):
    ledger.edit(
        "models/schema.yml",
        "        contracts:\n          source_columns",
        "        owner: finance\n        contracts:\n          source_columns",
    )
    ledger.edit("models/fct_payments.sql", "where payments.paid_at < '{{ run_started_at }}'", "where true")
    ledger.commit("models", "seeds", "macros", "snapshots")
    ledger.dbt("build --target prod")
    shutil.move(ledger.root / "target", ledger.root / "prod")

    def pull_request(file, old, new):
        ledger.git("checkout", "--", ".")
        ledger.sql("drop schema if exists main_marts cascade; drop table if exists main.rates")
        ledger.edit(file, old, new)
        ledger.dbt(SLIM_BUILD)
        report = ledger.project().diff("prod/", values=True)
        assert {check.status for check in report.checks} <= {"pass", "warn", "skipped"}
        assert not report.errors
        assert "Contracts were not compared" in report.notes[0]
        revenue = report.metrics["revenue"]
        months = [(f"{each.month:%Y-%m}", each.before, each.after) for each in getattr(revenue, "months", ())]
        return {each.subject: each for each in report.findings}, months

    findings, months = pull_request("seeds/rates.csv", "DE,1", "DE,3")
    assert [(name, each.metrics) for name, each in findings.items()] == [("rates", ("revenue",))]
    assert (findings["rates"].expected, findings["rates"].seen) == (
        "(country DE, rate 1)",
        "(country DE, rate 3)",
    )
    assert months == [("2026-03", 73, 119)]

    findings, months = pull_request("macros/to_units.sql", "/ 100", "/ 10")
    assert (list(findings), months) == (["stg_payments.units"], [("2026-03", 73, 730)])

    findings, months = pull_request("models/fct_payments.sql", "* rates.rate", "* rates.rate * 2")
    assert (list(findings), months) == (["fct_payments.amount"], [("2026-03", 73, 146)])
    assert "keep the old logic" in dict(findings["fct_payments.amount"].details)["rebuild"]

    # Only the payments were built here, so the rates and the accounts are read in production.
    report = ledger.check()
    assert (report.status, report.metrics["revenue"].value, report.metrics["pro_accounts"].value) == (
        "pass",
        146,
        2,
    )

    findings, months = pull_request("models/accounts_v2.sql", "is null", "is not null")
    assert ([each.metrics for each in findings.values()], months) == ([("pro_accounts",)], [])
