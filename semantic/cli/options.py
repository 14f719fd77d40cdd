"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import semantic
from semantic.cli.output import reporting_errors, showing_logs


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FORMAT = typer.Option("--format", help="How to print the result.")
FormatOption = Annotated[Format, FORMAT]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="List every finding and every check.")]
Repeated = list[str] | None
SELECTORS = "Metrics, patterns such as 'order_*', tag:NAME, owner:NAME, tables or models."
Select = Annotated[Repeated, typer.Option("--select", "-s", metavar="SELECTOR", help=SELECTORS)]
Now = Annotated[str | None, typer.Option(metavar="TIME", help="The run's clock, in ISO 8601.")]
NoNotify = Annotated[bool, typer.Option("--no-notify", help="Leave the messages queued.")]
RequireBaseline = Annotated[
    bool, typer.Option("--require-baseline", help="Exit 3 if there is no earlier state.")
]
RegistryUrl = Annotated[
    str | None,
    typer.Option("--registry", metavar="URL", help="A Confluent-compatible registry, or glue://REGION/NAME."),
]
_DEBUG = inspect.Parameter(
    "debug",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--debug", help="Print the errors that were passed over.")],
)


def _load(
    *,
    folder: Annotated[
        Path,
        typer.Option(
            "--project", metavar="DIR", show_default="the nearest upward", help="The project's folder."
        ),
    ] = Path(),
    virtual: Annotated[
        bool, typer.Option("--virtual", help="Compute models from their SQL, even where they are built.")
    ] = False,
    target: Annotated[
        str | None, typer.Option("--target", "-t", metavar="NAME", help="The dbt target.")
    ] = None,
    profiles_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where dbt's profiles.yml is.")
    ] = None,
    compile: Annotated[
        bool, typer.Option("--compile", help="Run `dbt compile` first, for models that need macros.")
    ] = False,
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="The most queries at once; on DuckDB, the most cores.")
    ] = None,
) -> "semantic.Project":
    return semantic.Project.load(
        folder, virtual=virtual, target=target, profiles_dir=profiles_dir, compile=compile, threads=threads
    )


def on_project(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options that load a project, and hands it that project as its first argument."""
    shared = inspect.signature(_load).parameters

    @functools.wraps(command)
    def loading(*, debug: bool, **options: Any) -> None:
        with showing_logs() if debug else nullcontext(), reporting_errors(options.get("output", "text")):
            command(_load(**{name: options.pop(name) for name in shared}), **options)

    parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values(), _DEBUG]
    vars(loading)["__signature__"] = inspect.Signature(parameters)
    loading.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return loading
