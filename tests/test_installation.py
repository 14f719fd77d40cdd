"""The demo works from an installed copy, far from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_wheel(scratch):
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", CHECKOUT, cwd=scratch)
    return next((scratch / "dist").glob("*.whl"))


def git_url(scratch):
    """A repository of the work tree as it is, so that uncommitted changes are tested too."""
    repository = scratch / "repository"
    for file in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        if (CHECKOUT / file).is_file():
            (repository / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / file, repository / file)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for arguments in (("init",), ("add", "."), (*identity, "commit", "-m", "Copy")):
        run("git", *arguments, cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.installs
@pytest.mark.parametrize("package", [built_wheel, git_url])
def test_the_demo_runs_when_installed(package, tmp_path):
    run(sys.executable, "-m", "venv", "environment", cwd=tmp_path)
    programs = tmp_path / "environment/bin"
    run(programs / "pip", "install", "--no-compile", package(tmp_path), cwd=tmp_path)
    assert "'approved'" in run(programs / "semantic", "demo", cwd=tmp_path)
    assert (tmp_path / "semantic-demo/semantic.yml").is_file()
