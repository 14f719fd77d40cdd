"""Results go to standard output; progress and errors go to standard error."""

import io
import json
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any, TextIO

import typer

from semantic.render.lines import Line, Span, wrapped
from semantic.results.report import document
from semantic_contracts.json_codec import to_json
from semantic_contracts.wording import printable
from semantic_lineage.core.errors import InvalidError, Problem, SemanticError
from semantic_lineage.core.logs import LOGGER

_WIDEST = 120
_QUIET_SECONDS = 1
_WORKFLOW_COMMAND = re.compile(r"^(\s*)::(?=[\w-]+( .*)?::)")
"""GitHub Actions obeys such a line of a log, and users' text can begin one."""


def prepare_stdout() -> None:
    """A file or a pipe gets UTF-8 whatever the locale, unless PYTHONIOENCODING asks for something else."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        keeps_encoding = sys.stdout.isatty() or "PYTHONIOENCODING" in os.environ
        sys.stdout.reconfigure(encoding=None if keeps_encoding else "utf-8", errors="backslashreplace")


def width() -> int:
    return min(shutil.get_terminal_size().columns, _WIDEST)


def show(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    safe = ([Span(_encodable(printable(text), encoding), style) for text, style in line] for line in lines)
    if not stream.isatty():
        texts = ("".join(span.text for span in line) for line in safe)
        stream.writelines(_WORKFLOW_COMMAND.sub(r"\1: :", text) + "\n" for text in texts)
        return

    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream, soft_wrap=True)
    for line in safe:
        console.print(Text.assemble(*line))


def say(text: str, style: str = "") -> None:
    show(wrapped([], text, width(), style))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_document(**fields: object) -> None:
    show_json(document(**to_json(fields)))


def show_json_by_entry(parts: Mapping[str, Any]) -> None:
    """A stream of pairs is written as a mapping, a line to each, so that it is never whole in memory."""
    encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode
    for at, (key, part) in enumerate(parts.items()):
        print("," if at else "{", f"\n  {encode(key)}: ", sep="", end="")
        if isinstance(part, Iterator):
            lines = (
                f"{',' * (n > 0)}\n    {encode(name)}: {encode(entry)}"
                for n, (name, entry) in enumerate(part)
            )
            print("{", end="")
            while chunk := "".join(islice(lines, 1000)):
                print(chunk, end="")
        print("\n  }" if isinstance(part, Iterator) else encode(part), end="")
    print("\n}")


def _encodable(text: str, encoding: str) -> str:
    if not encoding.lower().startswith("utf"):
        text = (
            text.replace("→", "->")
            .replace("…", "...")
            .translate(str.maketrans("└├│─▁▂▃▄▅▆▇█", "`||-__..--^^"))
        )
    return text.encode(encoding, errors="replace").decode(encoding)


def problem_lines(problems: Iterable[Problem], label: str, style: str) -> Iterator[Line]:
    for problem in problems:
        yield from wrapped([Span(f"{label}: ", style)], problem.message, width())
        if problem.location:
            yield [Span("  --> ", "dim"), Span(str(problem.location))]
        if problem.hint:
            yield from wrapped([Span("  hint: ", "cyan")], problem.hint, width())


def problem_json(problem: Problem) -> dict[str, Any]:
    location = problem.location._asdict() if problem.location else None
    return {"message": problem.message, "location": location, "hint": problem.hint}


@contextmanager
def showing_logs() -> Iterator[None]:
    handler, level = logging.StreamHandler(), LOGGER.level
    handler.setFormatter(_OneLine("debug: %(module)s: %(message)s"))
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(level)


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@contextmanager
def reporting_errors(output: str = "text") -> Iterator[None]:
    """Ends an expected failure with its message and its exit status. A bug keeps its traceback."""
    try:
        yield
    except SemanticError as error:
        problems = error.problems if isinstance(error, InvalidError) else (Problem(str(error)),)
        show(problem_lines(problems, "error", "bold red"), sys.stderr)
        if output == "json":
            show_document(status="error", findings=[], problems=list(map(problem_json, problems)))
        raise typer.Exit(2 if isinstance(error, InvalidError) else 3) from None


@contextmanager
def progress_line() -> Iterator[Callable[[int, int, str], None] | None]:
    """One line that rewrites itself: on a terminal only, and only once a run proves long."""
    if not sys.stderr.isatty():
        yield None
        return

    from threading import Timer

    from rich.console import Console
    from rich.text import Text

    status = Console(stderr=True).status("Tracing the metrics")
    timer = Timer(_QUIET_SECONDS, status.start)
    timer.start()
    try:
        yield lambda done, total, label: status.update(
            Text(f"Measuring {printable(label)} ({done} of {total})")
        )
    finally:
        timer.cancel()
        timer.join()
        status.stop()


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """On a terminal only."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Tracing the metrics", total=None)
        yield lambda done, total, label: bar.update(task, completed=done, total=total, description=label)
