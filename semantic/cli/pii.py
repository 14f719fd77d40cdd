"""`semantic pii`."""

from collections import Counter
from typing import Annotated

import typer

import semantic
from semantic.cli.options import Format, FormatOption, on_project
from semantic.cli.output import say, show, show_document
from semantic.render.lines import table
from semantic_contracts.wording import counted, listed


@on_project
def scan(project: "semantic.Project", output: FormatOption = Format.TEXT) -> None:
    """List the columns that have no class, with a suggestion. Sampled values are never printed."""
    columns = project.pii_scan()
    if output == Format.JSON:
        show_document(columns=columns)
    elif columns:
        rows = ([c.column + (" (new)" if c.is_new else ""), c.suggestion or "", c.reason] for c in columns)
        show(table([["column", "suggestion", "why"], *rows]))
        say(f"{counted(len(columns), 'column')} to class, with `semantic pii classify COLUMN CLASS`.")
    else:
        say("Every column has a class.")


@on_project
def classify(
    project: "semantic.Project",
    column: Annotated[str, typer.Argument(metavar="COLUMN")],
    pii_class: Annotated[
        str,
        typer.Argument(
            metavar="CLASS", help="none, user_identifier, contact_info, financial or sensitive_attribute."
        ),
    ],
) -> None:
    """Set a column's class of personal data."""
    files = project.pii_classify(column, pii_class)
    say(
        f"Classed {column} as {pii_class}, in {listed(files)}."
        if files
        else f"{column} is {pii_class} already."
    )


@on_project
def views(
    project: "semantic.Project",
    apply: Annotated[bool, typer.Option("--apply", help="Create them in the warehouse.")] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print or create views in which unclassified and personal columns are NULL or hashed."""
    result = project.pii_views(apply=apply)
    if output == Format.JSON:
        show_document(applied=apply, **vars(result))
        return
    if apply:
        for view, actions in result.views.items():
            done = Counter(actions.values())
            say(f"Created {view}: {done['keep']} kept, {done['hash']} hashed, {done['null']} NULL.")
    else:
        print(*(f"{statement};" for statement in result.statements), sep="\n\n")
    for name, reason in result.left_out.items():
        typer.echo(f"No view of {name}: {reason}.", err=True)
