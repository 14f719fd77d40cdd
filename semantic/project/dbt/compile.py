"""`--compile`: the user's own dbt, as a subprocess, into a folder of ours."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from semantic.io.files import own_folder
from semantic.project.dbt.packages import Packages
from semantic.project.dbt.profiles import Target
from semantic.warehouse.adapters.dbt.program import find_dbt
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

OUR_TARGET_FOLDER = ".semantic/dbt"
_LINES_SHOWN = 12


def run_dbt_compile(packages: Packages, target: Target | None, home: Path) -> None:
    """dbt's own `target/` is left alone, since other tools read the last build's results from it.

    It runs in `home`, the working project, against which a profile's relative paths are meant.
    """
    program = find_dbt("--compile")
    root = packages.project.root
    own_packages = root / packages.install_folder.name
    if packages.pins and packages.install_folder.is_dir() and not own_packages.exists():
        shutil.copytree(packages.install_folder, own_packages, ignore=shutil.ignore_patterns(".git"))
    with passed_over(OSError):  # dbt then says what it cannot write.
        own_folder(root)
    folder = str(root / OUR_TARGET_FOLDER)
    command = [
        program,
        "--no-use-colors",
        "compile",
        "--project-dir",
        str(root),
        "--target-path",
        folder,
        "--log-path",
        folder,
    ]
    if target:
        command += ["--profiles-dir", str(target.folder), "--target", target.name]
    environment = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", **os.environ}
    done = subprocess.run(
        command,
        cwd=home,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        lines = [re.sub(r"^\d\d:\d\d:\d\d +", "", line) for line in (done.stdout + done.stderr).splitlines()]
        raise EvaluationError(
            "\n".join(["`dbt compile` failed:", *[line for line in lines if line][-_LINES_SHOWN:]])
        )
