"""The `semantic` command. Only this package prints or exits."""

import gc
import signal
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from semantic.cli import check, contract, demo, explain, init, lineage, notify, pii, query, report, run, serve
from semantic.cli.output import prepare_stdout

_JOBS = {
    "Every day": "check status why diff approve accept",
    "Get started": "demo init validate replay schema",
    "Guard a pipeline": "run promote screen",
    "Reach owners": "report serve history notify subscribe mute",
    "Explore": "query list lineage impact",
    "Govern datasets": "contract pii",
}


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [
                        (name.ljust(widest), self.commands[name].get_short_help_str(200))
                        for name in names.split()
                    ]
                )


app = typer.Typer(
    cls=_ByJob,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    demo.demo,
    init.init,
    init.schema,
    check.validate,
    check.check,
    check.diff,
    check.status,
    explain.why,
    explain.replay,
    report.history,
    report.report,
    serve.serve,
    check.approve,
    check.accept,
    run.run,
    run.promote,
    run.screen,
    notify.notify,
    notify.subscribe,
    notify.mute,
    query.query,
    lineage.lineage,
    lineage.impact,
):
    # What follows a pipeline's program is that program's, such as dbt's own `--target`.
    app.command(context_settings={"allow_interspersed_args": command is not run.run})(command)

_lists = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Find the names that a query may use.")
_lists.command("metrics")(query.list_metrics)
_lists.command("dimensions")(query.list_dimensions)
app.add_typer(_lists, name="list")

_contracts = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Convert and publish dataset contracts."
)
_contracts.command("import")(contract.import_contract)
_contracts.command("export")(contract.export_contract)
_contracts.command("publish")(contract.publish)
app.add_typer(_contracts, name="contract")

_pii = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="List, class and quarantine personal data."
)
for command in (pii.scan, pii.classify, pii.views):
    _pii.command()(command)
app.add_typer(_pii, name="pii")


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
    # An orchestrator's stop must unwind like Ctrl-C does, or the query would run on in the warehouse.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # A run builds large graphs that live to its end. Searching them for garbage took a third of its time.
    gc.set_threshold(1_000_000, 20, 1000)
    prepare_stdout()
    try:
        app(prog_name="semantic")
    except Exception:  # Python's own status for a crash is 1, which a pipeline would take for a breach.
        traceback.print_exc()
        print("This is a bug in metric-contracts. The command did not finish.", file=sys.stderr)
        sys.exit(3)
    finally:
        gc.freeze()
