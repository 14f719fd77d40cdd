"""Prints constraints that hold each dependency to the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    extras = (each for group in project["optional-dependencies"].values() for each in group)
    bounds = (
        re.match(r"([\w-]+)(?:\[\w+\])?>=([\d.]+)", each) for each in (*project["dependencies"], *extras)
    )
    print(*sorted({f"{found[1]}=={found[2]}" for found in bounds if found}), sep="\n")
