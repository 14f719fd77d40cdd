"""A report as one OpenLineage run event, with a data-quality assertions facet on each dataset."""

from collections import defaultdict
from dataclasses import astuple

from semantic.render.openlineage import Json, event, facet
from semantic.render.outcomes import RUN, Outcome, outcomes
from semantic.results.report import Report
from semantic_contracts.findings import Status

_STATUSES = {Status.WARN: "fail", Status.SKIPPED: "skip"}


def assertion_event(report: Report, job: str, namespace: str) -> Json:
    """Datasets are named as in the lineage events, so that a catalog joins the two."""
    every = list(outcomes(report))
    assertions = defaultdict(list)
    for outcome in every:
        if outcome.kind != RUN:
            table, column, metric = astuple(outcome.about)
            dataset = f"metric.{metric}" if metric else table or outcome.subject
            assertions[dataset].append(_assertion(outcome, column))
    inputs = [
        {
            "namespace": namespace,
            "name": dataset,
            "inputFacets": {
                "dataQualityAssertions": facet("DataQualityAssertionsDatasetFacet", "1-2-0", assertions=made)
            },
        }
        for dataset, made in assertions.items()
    ]
    result = event(job, namespace, report.run.at, inputs, [])
    if errors := "\n".join(outcome.message for outcome in every if outcome.kind == RUN):
        message = facet("ErrorMessageRunFacet", "1-0-1", message=errors, programmingLanguage="python")
        result["run"]["facets"] = {"errorMessage": message}
    return result | {"eventType": "FAIL" if report.exit_code() else "COMPLETE"}


def _assertion(outcome: Outcome, column: str) -> Json:
    finding = next(iter(outcome.findings), None)
    affected = sorted({metric for found in outcome.findings for metric in found.metrics})
    optional = {
        "column": column,
        "description": outcome.message,
        "severity": {Status.FAIL: "error", Status.ERROR: "error", Status.WARN: "warn"}.get(outcome.status),
        "expected": finding and finding.expected,
        "actual": finding and finding.seen,
    }
    return {
        "assertion": str(outcome.kind),
        "name": f"{outcome.kind}: {outcome.name}",
        "success": outcome.status == Status.PASS,
        "status": _STATUSES.get(outcome.status, outcome.status.value),
        "params": {"affected_metrics": affected} if affected else {},
        **{key: value for key, value in optional.items() if value},
    }
