"""A project on disk that a test can edit, break and check."""

import json
import shlex
import subprocess
from functools import cache
from pathlib import Path

import duckdb
from typer.testing import CliRunner

import semantic
from semantic.cli import app

FIXTURES = Path(__file__).parents[1] / "fixtures"
NOW = "2026-03-31T12:00:00Z"


@cache
def _duckdb():
    """Starting DuckDB takes longer than most statements, so the tests' own edits share one."""
    return duckdb.connect()


class Workspace:
    def __init__(self, root):
        self.root = root

    def sql(self, statements):
        path = str(self.root / "warehouse.duckdb").replace("'", "''")
        try:
            with _duckdb().cursor() as cursor:
                cursor.execute(f"attach '{path}' as warehouse; use warehouse")
                cursor.execute("set file_search_path = ?", [str(self.root)])
                return cursor.execute(statements).fetchall()
        finally:
            for (name,) in (
                _duckdb().sql("select database_name from duckdb_databases() where path <> ''").fetchall()
            ):
                _duckdb().execute(f'detach "{name}"')

    def read(self, file):
        return (self.root / file).read_text()

    def write(self, file, text, encoding="utf-8"):
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        (self.root / file).write_bytes(text.encode(encoding))

    def append(self, file, text):
        self.write(file, self.read(file) + text)

    def edit(self, file, old, new):
        assert old in self.read(file)
        self.write(file, self.read(file).replace(old, new))

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.root, text=True)

    def commit(self, *paths):
        """The repository starts one folder up, so that the project is not at its root."""
        self.git("init", "--quiet", "--initial-branch=main", "..")
        self.git("add", *paths)
        self.git("commit", "--quiet", "--message=Change")

    def project(self, **options):
        return semantic.Project.load(self.root, **options)

    def check(self, *select, now=NOW, **options):
        return self.project().check(*select, now=now, **options)

    def findings(self, *select, **options):
        return {(found.kind, found.subject): found for found in self.check(*select, **options).findings}

    def problems(self):
        try:
            self.project()
        except semantic.InvalidError as error:
            return [str(problem) for problem in error.problems]
        return []

    def run(self, command, input=None, **env):
        """The command, in this process. The working directory is the project."""
        arguments = shlex.split(command) if isinstance(command, str) else command
        return CliRunner().invoke(
            app, arguments, input, env={"COLUMNS": "200", **env}, catch_exceptions=False
        )

    def json(self, command):
        return json.loads(self.run(f"{command} --format json").stdout)
