"""Writes the HTML report."""

from pathlib import Path

from semantic.overview.standing import standing
from semantic.project.contents import Contents
from semantic.project.output import own_folder, write_whole
from semantic.report.html.page import page
from semantic_lineage.problems import EvaluationError


def write_report(contents: Contents, path: Path | None, owner: str | None, runs: int) -> Path:
    text = page(standing(contents, owner, runs))
    try:
        path = path or own_folder(contents.root) / "report.html"
        write_whole(path, text)
    except OSError as error:
        raise EvaluationError(f"the report cannot be written to {error.filename}: {error.strerror}") from None
    return path
