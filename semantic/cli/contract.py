"""The commands that turn other formats into dataset contracts, and back."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import semantic
from semantic.cli.options import (
    Format,
    FormatOption,
    NoNotify,
    Now,
    RegistryUrl,
    Repeated,
    Verbose,
    on_project,
)
from semantic.cli.output import problem_lines, reporting_errors, say, show
from semantic.cli.verdicts import FailOn, ReportFormat, conclude
from semantic.io.files import replacing
from semantic.render.lines import Span
from semantic_lineage.core.errors import Problem, invalid


class Readable(StrEnum):
    AVRO = "avro"
    PROTOBUF = "protobuf"
    JSONSCHEMA = "jsonschema"
    DBT = "dbt"
    ODCS = "odcs"


class Writable(StrEnum):
    ODCS = "odcs"
    AVRO = "avro"
    JSONSCHEMA = "jsonschema"
    DBT = "dbt"


OutputFile = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write this file, which must be new.")
]


def import_contract(
    source: Annotated[str, typer.Argument(metavar="FILE|SUBJECT")],
    format: Annotated[
        Readable | None, typer.Option("--from", show_default="told from the file", help="Its format.")
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's name. It also picks one of several.")
    ] = None,
    owner: Annotated[Repeated, typer.Option(metavar="NAME", help="Who owns the contract.")] = None,
    registry: Annotated[
        str | None, typer.Option(metavar="URL", help="Read a subject from this schema registry.")
    ] = None,
    message: Annotated[str | None, typer.Option(metavar="NAME", help="Which Protobuf message.")] = None,
    proto_path: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Where Protobuf's imports are.")
    ] = None,
    file: OutputFile = None,
    # Scripts pass it to every command; an import reads no project.
    project: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Turn an Avro, Protobuf, JSON Schema, dbt or ODCS file into a dataset contract."""
    from semantic.commands.datasets.import_contract import ImportOptions, import_contracts
    from semantic.io.yaml_writer import contract_yaml

    options = ImportOptions(
        format=format,
        dataset=dataset,
        owners=owner or (),
        registry=registry,
        message=message,
        proto_paths=proto_path or (),
    )
    with reporting_errors():
        contracts, losses = import_contracts(source, options)
        _deliver("---\n".join(map(contract_yaml, contracts)), losses, file)


@on_project
def export_contract(
    project: "semantic.Project",
    dataset: Annotated[str, typer.Argument(metavar="DATASET")],
    format: Annotated[Writable, typer.Option("--to", help="The format to write.")],
    file: OutputFile = None,
) -> None:
    """Write a dataset contract as ODCS, Avro, JSON Schema or dbt tests."""
    _deliver(*project.export_contract(dataset, to=format), file)


def _deliver(text: str, losses: list[str], file: Path | None) -> None:
    # Bytes, so that a redirected file is UTF-8 whatever the terminal's encoding.
    content = text.encode(errors="backslashreplace")
    if file:
        _create(file, content)
        show([[Span(f"Wrote {file}")]], sys.stderr)
    else:
        typer.echo(content, nl=False)
    show(problem_lines(map(Problem, losses), "lost", "yellow"), sys.stderr)


def _create(file: Path, content: bytes) -> None:
    try:
        if file.exists() or file.is_symlink():
            raise invalid(f"{file} already exists, and is left as it is")
        with replacing(file) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise invalid(f"{file} cannot be written: {error.strerror}") from None


@on_project
def publish(
    project: "semantic.Project",
    datasets: Annotated[
        Repeated, typer.Argument(metavar="DATASET", help="Tables with a contract. Default: all.")
    ] = None,
    registry: RegistryUrl = None,
    now: Now = None,
    no_notify: NoNotify = False,
    verbose: Verbose = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Record each contract's version, and tell its consumers what changed."""
    report = project.publish(datasets or (), registry=registry, notify=not no_notify, now=now)
    if output == Format.TEXT:
        for entry in report.outcome["published"]:
            name = f"{entry['dataset']} {entry['version']}"
            registered = "" if entry["schema_id"] is None else f" Its schema's id is {entry['schema_id']}."
            done = (
                f"Published {name}: commit {entry['file']}."
                if entry["new"]
                else f"{name} is already published."
            )
            say(done + registered)
        if not report.outcome["published"]:
            say("Nothing was published.")
    conclude(report, project, ReportFormat(output), FailOn.FAIL, verbose=verbose)
