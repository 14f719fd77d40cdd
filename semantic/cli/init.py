"""The command that gives a project its first contracts."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import semantic
from semantic.cli.options import Format, FormatOption, Now, Repeated, Select, on_project
from semantic.cli.output import show, show_json, width
from semantic.render.lines import BLANK, Line, Span, wrapped
from semantic_contracts.wording import counted, listed

if TYPE_CHECKING:
    from semantic.commands.init.propose import Proposal

_NOUNS = {
    "value_range": "range",
    "anomaly": "anomaly check",
    "expected_values": "value set",
    "freshness_sla_hours": "freshness limit",
    "freshness_exceptions": "table limit",
    "required": "required column",
    "unique": "unique column",
    "references": "reference",
    "pii_classification": "personal column",
}


@on_project
def init(
    project: "semantic.Project",
    selectors: Annotated[Repeated, typer.Argument(hidden=True, metavar="SELECTOR")] = None,
    select: Select = None,
    now: Now = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Profile the warehouse and write contracts that pass today. Overwrites nothing."""
    proposal = project.init([*(select or ()), *(selectors or ())], now=now)
    command = _next_command(proposal, project.root, now)
    if output == Format.JSON:
        show_json(proposal.to_json() | {"next": command})
    else:
        show(_summary(proposal, command))


def _summary(proposal: "Proposal", command: str) -> Iterator[Line]:
    for file, metrics in proposal.files.items():
        yield from wrapped([Span("Wrote ", "green"), Span(f"{file}: ", "bold")], listed(metrics), width())
    if proposal.files:
        rules = (counted(proposal.rules[key], noun) for key, noun in _NOUNS.items() if key in proposal.rules)
        from_dbt = f" {proposal.dbt_tests:,} of them came from dbt's tests." if proposal.dbt_tests else ""
        yield from wrapped([], f"All of it passes now: {', '.join(rules)}.{from_dbt}", width())
    else:
        yield [Span("Nothing was written.")]
    if proposal.left_alone:
        yield from wrapped(
            [], f"Already under contract, and left alone: {listed(proposal.left_alone)}.", width()
        )
    if every := proposal.settings.get("full_scan_every"):
        advice = (
            f"A table is large. To read only its new rows, add `full_scan_every: {every}` to semantic.yml."
        )
        yield from wrapped([], advice, width())
    if proposal.notes:
        yield from (BLANK, [Span("Left out:", "bold yellow")])
    for message in dict.fromkeys(note.message for note in proposal.notes):
        subjects = listed(note.subject for note in proposal.notes if note.message == message)
        yield from wrapped([Span("  - ")], f"{subjects}: {message}", width())
    yield BLANK
    yield [Span("Next: read the files, then run " if proposal.files else "Next: "), Span(command, "bold")]


def _next_command(proposal: "Proposal", root: Path, now: str | None) -> str:
    options = proposal.options
    given = {
        "--project": None if Path.cwd().resolve().is_relative_to(root) else root,
        "--target": options.target,
        "--profiles-dir": options.profiles_dir,
        "--now": now,
    }
    words = [word for flag, value in given.items() if value for word in (flag, str(value))]
    return shlex.join(["semantic", "check", *(["--virtual"] if options.virtual else []), *words])


def schema() -> None:
    """Print a JSON Schema of the project's YAML files, for an editor's completion."""
    from semantic.commands.schema import json_schema

    show_json(json_schema())
