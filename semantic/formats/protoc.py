"""Runs Protobuf's own compiler, since lighter parsers accept broken files."""

import re
import subprocess
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from semantic.formats.drafts import SchemaFile
from semantic.io.extras import needing_extra
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, Problem, invalid

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

_MAIN = "imported-contract.proto"
_MESSAGE = re.compile(r"(.+?):(\d+):\d+: (?!warning)(.*)")
_TIMEOUT_SECONDS = 60


def compile_proto(source: SchemaFile, proto_paths: Sequence[Path]) -> "list[FileDescriptorProto]":
    """The file comes last, after all that it imports."""
    with needing_extra("protobuf"):
        import_module("grpc_tools.protoc")
        from google.protobuf.descriptor_pb2 import FileDescriptorSet

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in (source.references | {_MAIN: source.text}).items():
            _write(folder, name, text, source)
        includes = [f"--proto_path={path.resolve()}" for path in (folder, *proto_paths, *_roots(source))]
        options = ["--include_imports", "--include_source_info", "--descriptor_set_out=descriptors"]
        # -P keeps Python from importing a registry's references as modules.
        command = [sys.executable, "-P", "-m", "grpc_tools.protoc", *includes, *options, _MAIN]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise EvaluationError(f"protoc did not finish in {_TIMEOUT_SECONDS} seconds") from None
        if done.returncode:
            raise InvalidError(_problems(done.stderr.decode(errors="replace"), source))
        return list(FileDescriptorSet.FromString((folder / "descriptors").read_bytes()).file)


def _write(folder: Path, name: str, text: str, source: SchemaFile) -> None:
    # A Windows path knows both separators, and drives.
    parts = PureWindowsPath(name)
    try:
        if parts.anchor or ".." in parts.parts:
            raise ValueError(name)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    except (OSError, ValueError):
        message = f"the reference `{name}` is not a plain relative path"
        raise invalid(message, Location(source.name)) from None


def _roots(source: SchemaFile) -> list[Path]:
    """Its own folder, the root that its package implies, and the working directory."""
    if not source.path:
        return []
    folder = source.path.resolve().parent
    package = re.search(r"^\s*package\s+([\w.]+)\s*;", source.text, re.MULTILINE)
    parts = tuple(package[1].split(".")) if package else ()
    implied = [folder.parents[len(parts) - 1]] if parts and folder.parts[-len(parts) :] == parts else []
    return [*implied, folder, Path.cwd()]


def _problems(output: str, source: SchemaFile) -> list[Problem]:
    problems = [
        Problem(
            found[3].replace(_MAIN, source.name),
            Location(source.name if found[1].endswith(_MAIN) else found[1], int(found[2])),
            "name the folder that holds it with --proto-path" if "was not found" in found[3] else None,
        )
        for line in output.splitlines()
        if (found := _MESSAGE.fullmatch(line))
    ]
    return problems or [Problem(output.strip().replace(_MAIN, source.name), Location(source.name))]
