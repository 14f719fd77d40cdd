"""The `semantic` command. Only this package prints or exits."""

from typing import Annotated

import typer

from semantic.cli import checking, demo, pipelines, querying, starting, telling, tracing

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    demo.demo,
    starting.init,
    checking.validate,
    checking.check,
    checking.diff,
    checking.status,
    checking.approve,
    checking.accept,
    pipelines.run,
    pipelines.promote,
    telling.notify,
    telling.subscribe,
    telling.mute,
    querying.query,
    tracing.lineage,
    tracing.impact,
):
    app.command()(command)

_lists = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Find the names that a query may use.")
_lists.command("metrics")(querying.list_metrics)
_lists.command("dimensions")(querying.list_dimensions)
app.add_typer(_lists, name="list")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"metric-contracts {version('metric-contracts')}")
        raise typer.Exit


@app.callback()
def _semantic(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Contracts for the semantic layer: no metric changes silently, and nobody is alerted for nothing."""


def main() -> None:
    app(prog_name="semantic")
