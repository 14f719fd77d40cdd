"""Checks the sources, runs the pipeline unless they fail, then checks the metrics."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import IO

from semantic.commands.check import CheckOptions, check
from semantic.engine.evaluate import NothingToCheckError
from semantic.engine.selection import Selection, tables_feeding
from semantic.engine.session import best_known_graph
from semantic.project.loader import load_manifest
from semantic.project.manifest import Manifest
from semantic.results.report import Report
from semantic_contracts.findings import is_within
from semantic_lineage.core.errors import invalid

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP")


def run(
    manifest: Manifest, command: Sequence[str], options: CheckOptions, fail_on: str, output: IO[str] | None
) -> Report:
    if not command or shutil.which(command[0]) is None:
        what = f"there is no command `{command[0]}` on the PATH" if command else "there is no command to run"
        raise invalid(what, hint="give it word by word, as in `semantic run -- dbt build`")

    before, stopped = _check_sources(manifest, options, fail_on)
    if before and stopped:
        return before
    status, was_stopped = _run(command, output)
    if was_stopped and before:
        return replace(before, outcome={"stage": "command", "command_status": status or 1})
    # A failed command may have rebuilt some models, and left others stale. Their owners hear of both.
    outcome = {"stage": "command" if status else "metrics", "command_status": status}
    return check(load_manifest(manifest.root, manifest.options), replace(options, outcome=outcome))


def _check_sources(manifest: Manifest, options: CheckOptions, fail_on: str) -> tuple[Report | None, bool]:
    """Their report, and whether it stops the pipeline. Only then is it recorded."""
    selectors = options.selection.selectors
    feeding = cache(lambda: tables_feeding(selectors, manifest, best_known_graph(manifest)))

    def stops(report: Report) -> bool:
        """Sources that could not be checked stop nothing: the pipeline may be what creates the warehouse."""
        own = (each for each in report.findings if any(is_within(each.subject, table) for table in feeding()))
        return replace(report, findings=list(own) if selectors else report.findings).exit_code(fail_on) == 1

    # A contracted source above the selection is judged even where no metric reads it.
    above = tables_feeding(selectors, manifest, None) & manifest.datasets.keys()
    selection = Selection([*selectors, *(f"source:{table}" for table in sorted(above))], sources_only=True)
    try:
        report = check(
            manifest, replace(options, selection=selection, outcome={"stage": "sources"}, record_if=stops)
        )
    except NothingToCheckError:
        return None, False
    return report, stops(report)


def _run(command: Sequence[str], output: IO[str] | None) -> tuple[int, bool]:
    """Its exit status, and whether a signal was passed on to it."""
    received = []
    sys.stdout.flush()
    try:
        child = subprocess.Popen(command, stdout=output)
    except OSError as error:
        raise invalid(f"`{command[0]}` cannot be run: {error.strerror}") from None

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        # Ctrl-C reaches the command from the terminal, and a second one would make dbt skip its clean-up.
        if number != signal.SIGINT or not _is_in_the_foreground():
            child.send_signal(number)

    names = _PASSED_ON if threading.current_thread() is threading.main_thread() else ()
    earlier = {
        number: signal.signal(number, pass_on) for name in names if (number := getattr(signal, name, None))
    }
    try:
        return child.wait(), bool(received)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _is_in_the_foreground() -> bool:
    with suppress(OSError, AttributeError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return False
