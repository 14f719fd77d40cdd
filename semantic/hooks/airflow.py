"""A check as an Airflow task."""

from collections.abc import Sequence
from typing import Any

from semantic.arguments import Moment, Names
from semantic.hooks.gate import FailOn, Folder, as_text, headline, known_level, load_on_worker, summary
from semantic.io.extras import install_command
from semantic_lineage.core.errors import EvaluationError, InvalidError

try:
    from airflow.sdk import BaseOperator
    from airflow.sdk.exceptions import AirflowFailException
except ImportError as error:
    raise ImportError(f"this needs Airflow 3.2 or later; run `{install_command('airflow')}`") from error

__all__ = ["SemanticCheckOperator"]


class SemanticCheckOperator(BaseOperator):
    """Runs `semantic check`. A breach fails the task at once; what could not be checked uses its retries."""

    template_fields: Sequence[str] = ("project_dir", "select", "kinds", "now", "target", "profiles_dir")

    def __init__(
        self,
        *,
        project_dir: Folder,
        select: Names = (),
        kinds: Names = (),
        now: Moment | None = None,
        target: str | None = None,
        profiles_dir: Folder | None = None,
        fail_on: FailOn = "fail",
        require_baseline: bool = False,
        allow_local_state: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project_dir = project_dir
        self.select = select
        self.kinds = kinds
        self.now = now
        self.target = target
        self.profiles_dir = profiles_dir
        self.fail_on = known_level(fail_on)
        self.require_baseline = require_baseline
        self.allow_local_state = allow_local_state

    def execute(self, context: Any) -> dict[str, Any]:
        try:
            report = load_on_worker(
                self.project_dir,
                target=self.target,
                profiles_dir=self.profiles_dir,
                allow_local_state=self.allow_local_state,
            ).check(self.select, kinds=self.kinds, now=self.now, require_baseline=self.require_baseline)
        except InvalidError as error:
            raise AirflowFailException(str(error)) from None
        self.log.info("%s", as_text(report))
        match report.exit_code(self.fail_on):
            case 0:
                return summary(report)
            case 1:
                raise AirflowFailException(headline(report))
            case _:
                raise EvaluationError(headline(report))
