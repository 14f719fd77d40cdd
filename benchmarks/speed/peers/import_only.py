"""Loads the libraries that any check needs, and does nothing else."""

from importlib import import_module

for name in ("pydantic.main", "sqlglot.dialects.duckdb", "typer", "yaml"):
    import_module(name)
print(import_module("duckdb").connect().execute("select 1").fetchone()[0])
