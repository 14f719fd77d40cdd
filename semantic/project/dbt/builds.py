"""What `run_results.json` says of each node's last build."""

from datetime import datetime

from semantic.project.dbt.artifacts import Artifacts
from semantic_contracts.catalog import Build

_BUILDING_COMMANDS = ("build", "retry", "run", "seed", "snapshot")
_FAILURES = {
    "error": "failed",
    "fail": "failed",
    "partial success": "failed in part",
    "skipped": "was skipped",
}


def last_builds(artifacts: Artifacts) -> dict[str, Build]:
    """By unique id. dbt keeps only its last command's results, so a later `dbt test` leaves none."""
    if artifacts.run_results["args"].get("which", "run") not in _BUILDING_COMMANDS:
        return {}
    builds = {}
    for result in artifacts.run_results["results"]:
        ends = [step["completed_at"] for step in result.get("timing", ()) if step.get("completed_at")]
        failure = _FAILURES.get(result["status"], "")
        builds[result.get("unique_id", "")] = Build(
            failure, datetime.fromisoformat(max(ends)) if ends and not failure else None
        )
    return builds
