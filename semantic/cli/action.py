"""What the GitHub Action runs: one `diff`, shown as annotations, as the job's summary and as a comment."""

import json
import os
import time
from pathlib import Path
from typing import Annotated, Any

import typer

import semantic
from semantic.cli.output import reporting_errors, say
from semantic.cli.verdicts import FailOn, ReportFormat, conclude
from semantic.io.git import path_in_repository
from semantic.io.http import read_body, request
from semantic.io.network import NetworkError
from semantic.render.markdown import markdown

_PAGE = 100
_SECONDS = 30
_LARGEST_ANSWER = 30_000_000


def gate(
    project: Annotated[Path, typer.Option(envvar="INPUT_PROJECT")] = Path(),
    against: Annotated[str, typer.Option(envvar="INPUT_AGAINST")] = "HEAD^1",
    fail_on: Annotated[FailOn, typer.Option(envvar="INPUT_FAIL_ON")] = FailOn.WARN,
    values: Annotated[bool, typer.Option(envvar="INPUT_VALUES")] = False,
    compile: Annotated[bool, typer.Option(envvar="INPUT_COMPILE")] = False,
    target: Annotated[str | None, typer.Option(envvar="INPUT_TARGET")] = None,
    pull_request: Annotated[int | None, typer.Option(envvar="PULL_REQUEST")] = None,
) -> None:
    with reporting_errors():
        loaded = semantic.Project.load(project, compile=compile, target=target)
        report = loaded.diff(against, values=values)
    text = markdown(report)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        Path(summary).write_text(text, encoding="utf-8")
    if pull_request and os.environ.get("INPUT_TOKEN"):
        # One job may compare with artifacts and another with a ref, and each has a comment of its own.
        about = f"{os.environ.get('GITHUB_JOB', '')} {path_in_repository(loaded.root)}".strip()
        is_news = bool(report.findings or report.approved or report.errors)
        try:
            _comment(pull_request, f"<!-- metric-contracts {about} -->", text, is_news=is_news)
        except NetworkError as error:  # A fork's token cannot write, and the verdict stands without it.
            say(f"The comment was not written: {error}. The job's summary has the same text.")
    conclude(report, loaded, ReportFormat.GITHUB, fail_on)


def _comment(pull_request: int, mark: str, text: str, *, is_news: bool) -> None:
    """A pull request that never touched a metric gets none."""
    issues, body = f"repos/{os.environ['GITHUB_REPOSITORY']}/issues", {"body": f"{mark}\n{text}"}
    if own := _own_comment(f"{issues}/{pull_request}/comments", mark):
        _ask("PATCH", f"{issues}/comments/{own}", body)
    elif is_news:
        _ask("POST", f"{issues}/{pull_request}/comments", body)


def _own_comment(path: str, mark: str) -> int | None:
    """Anyone can copy the mark, so the author counts too."""
    try:
        author = _ask("GET", "user")["login"]
    except NetworkError:  # A workflow's token and an app's have no user.
        author = None
    comments: list[Any] = []
    while len(comments) % _PAGE == 0:
        if not (page := _ask("GET", f"{path}?per_page={_PAGE}&page={len(comments) // _PAGE + 1}")):
            break
        comments += page
    for comment in comments:
        user = comment.get("user") or {}
        is_ours = user.get("login") == author if author else user.get("type") == "Bot"
        if is_ours and (comment.get("body") or "").startswith(mark):
            return int(comment["id"])
    return None


def _ask(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['INPUT_TOKEN']}", "Content-Type": "application/json"}
    content, deadline = json.dumps(body).encode() if body else None, time.monotonic() + _SECONDS
    with request(f"{os.environ['GITHUB_API_URL']}/{path}", content, headers, deadline, method) as reply:
        if not reply.is_success:
            raise NetworkError(f"GitHub answered {reply.status_code}")
        return json.loads(read_body(reply, _LARGEST_ANSWER, deadline))


if __name__ == "__main__":
    typer.run(gate)
