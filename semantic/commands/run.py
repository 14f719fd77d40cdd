"""Checks the sources, runs the pipeline unless they fail, then checks the metrics."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO

from semantic.commands.check import CheckOptions, Judgement, NothingToCheckError, check, judge, settle
from semantic.engine.selection import tables_feeding
from semantic.project.loader import load_manifest
from semantic.project.manifest import Manifest
from semantic.results.report import Report
from semantic_lineage.core.errors import InvalidError, Problem

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP")


def run(
    manifest: Manifest,
    command: Sequence[str],
    options: Callable[[], CheckOptions],
    fail_on: str,
    output: IO[str] | None,
) -> Report:
    if not command or shutil.which(command[0]) is None:
        what = f"there is no command `{command[0]}` on the PATH" if command else "there is no command to run"
        raise InvalidError(Problem(what, hint="give it word by word, as in `semantic run -- dbt build`"))

    before, asked = None, options()
    with suppress(NothingToCheckError):
        before = _judge_sources(manifest, asked)
    # Sources that could not be checked stop nothing: the pipeline may be what creates the warehouse.
    if before and _of_feeding_sources(before, asked.select).exit_code(fail_on) == 1:
        return settle(replace(before, report=replace(before.report, outcome={"stage": "sources"})))

    status, was_stopped = _run(command, output)
    if was_stopped and before:
        return replace(before.report, outcome={"stage": "command", "command_status": status or 1})
    # A failed command may have rebuilt some models, and left others stale. Their owners hear of both.
    rebuilt = load_manifest(manifest.root, manifest.options)
    return check(
        rebuilt, options(), outcome={"stage": "command" if status else "metrics", "command_status": status}
    )


def _judge_sources(manifest: Manifest, options: CheckOptions) -> Judgement:
    """A contracted source above the selection is judged even where no metric reads it."""
    above = tables_feeding(options.select, manifest, None) & manifest.datasets.keys()
    select = [*options.select, *(f"source:{table}" for table in sorted(above))]
    return judge(manifest, replace(options, select=select, sources_only=True))


def _of_feeding_sources(judgement: Judgement, select: Sequence[str]) -> Report:
    report, routing = judgement.report, judgement.routing
    if not select:
        return report
    tables = tuple(f"{table}.".lower() for table in tables_feeding(select, routing.manifest, routing.metrics))
    findings = [finding for finding in report.findings if f"{finding.subject}.".lower().startswith(tables)]
    return replace(report, findings=findings)


def _run(command: Sequence[str], output: IO[str] | None) -> tuple[int, bool]:
    """Its exit status, and whether a signal was passed on to it."""
    received = []
    sys.stdout.flush()
    try:
        child = subprocess.Popen(command, stdout=output)
    except OSError as error:
        raise InvalidError(Problem(f"`{command[0]}` cannot be run: {error.strerror}")) from None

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
