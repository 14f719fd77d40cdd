import pytest

pytestmark = pytest.mark.dagster


def test_only_data_that_was_checked_and_did_not_fail_goes_downstream(situations, tmp_path, monkeypatch):
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}\n")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    import dagster as dg

    from semantic.hooks.dagster import semantic_check

    @dg.asset
    def orders(): ...

    @dg.asset(deps=[orders])
    def dashboard(): ...

    results = {
        name: dg.materialize([orders, semantic_check(orders, **arguments), dashboard], raise_on_error=False)
        for name, arguments in situations.items()
    }
    published = {name for name, run in results.items() if run.asset_materializations_for_node("dashboard")}
    assert published == {"healthy", "breach_elsewhere", "warning", "allowed_local_state"}
    assert published == {name for name, run in results.items() if run.success}

    checks = {name: check for name, run in results.items() for check in run.get_asset_check_evaluations()}
    assert {name: check.severity.value for name, check in checks.items() if not check.passed} == {
        "breach": "ERROR",
        "warning": "WARN",
        "strict_warning": "ERROR",
        "unreachable": "ERROR",
    }
    assert checks["breach"].metadata["metrics"].value["stock_value"] == "fail"
    assert results["lost_state"].get_step_failure_events()
    [refusal] = results["local_state"].get_step_failure_events()
    assert "allow_local_state" in refusal.step_failure_data.error.message
