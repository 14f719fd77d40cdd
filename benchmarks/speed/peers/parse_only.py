"""Parses every model with compiled sqlglot, and does nothing else."""

import re
from pathlib import Path

import sqlglot

files = list(Path("models").rglob("*.sql"))
for file in files:
    sqlglot.parse_one(re.sub(r"\{\{.*?\}\}", "parent", file.read_text()), dialect="duckdb")
print(len(files))
