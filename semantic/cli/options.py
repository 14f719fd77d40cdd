"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


ProjectDir = Annotated[
    Path,
    typer.Option(
        "--project", metavar="DIR", show_default="the nearest one upward", help="The project's folder."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
Virtual = Annotated[
    bool, typer.Option("--virtual", help="Compute models from their SQL, even where they are built.")
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="List every check, passed ones too.")]
