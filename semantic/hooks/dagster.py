"""A check as a Dagster asset check."""

from semantic.arguments import Moment, Names
from semantic.hooks.gate import FailOn, Folder, as_text, headline, known_level, load_on_worker, summary
from semantic.io.extras import install_command
from semantic_contracts.findings import Status
from semantic_lineage.core.errors import InvalidError

try:
    import dagster as dg
except ImportError as error:
    raise ImportError(f"this needs Dagster; run `{install_command('dagster')}`") from error

__all__ = ["semantic_check"]


def semantic_check(
    asset: str | list[str] | dg.AssetKey | dg.AssetsDefinition,
    *,
    project_dir: Folder,
    name: str = "metric_contracts",
    select: Names = (),
    kinds: Names = (),
    now: Moment | None = None,
    target: str | None = None,
    profiles_dir: Folder | None = None,
    fail_on: FailOn = "fail",
    require_baseline: bool = False,
    allow_local_state: bool = False,
) -> dg.AssetChecksDefinition:
    """Runs `semantic check` after `asset`. A breach, or what could not be checked, blocks what is below."""
    level = known_level(fail_on)

    @dg.asset_check(asset=asset, name=name, blocking=True, description="The metrics keep their contracts.")
    def check() -> dg.AssetCheckResult:
        try:
            report = load_on_worker(
                project_dir, target=target, profiles_dir=profiles_dir, allow_local_state=allow_local_state
            ).check(select, kinds=kinds, now=now, require_baseline=require_baseline)
        except InvalidError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        dg.get_dagster_logger().info("%s", as_text(report))
        return dg.AssetCheckResult(
            passed=report.status == Status.PASS,
            severity=dg.AssetCheckSeverity.ERROR if report.exit_code(level) else dg.AssetCheckSeverity.WARN,
            description=headline(report),
            metadata=summary(report),
        )

    return check
