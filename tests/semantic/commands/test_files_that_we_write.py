import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from semantic.project.lock_file import read_lock
from tests.support.workspace import NOW

WRITERS = {
    "semantic.yml": "subscribe finance --select revenue",
    "contracts/pii.yml": "pii classify raw.orders.order_id user_identifier",
    "semantic.lock": "approve revenue --by finance --lock",
}


@pytest.fixture
def written(store):
    store.project().pii_classify("raw.inventory.on_hand", "none")
    store.project().approve("stock_value", by="supply", lock=True)
    return store


@pytest.mark.parametrize("file", WRITERS)
def test_a_file_keeps_its_mode_line_ends_and_link(written, file):
    link = written.root / file
    real = written.root / f"shared/real{link.suffix}"
    written.write(real, "\ufeff" + written.read(file).replace("\n", "\r\n"))
    real.chmod(0o640)
    link.unlink()
    link.symlink_to(real)
    before = real.read_bytes()
    assert written.run(WRITERS[file]).exit_code == 0
    after = real.read_bytes()
    assert (link.is_symlink(), real.stat().st_mode & 0o777, after[:3]) == (True, 0o640, before[:3])
    assert len(after) > len(before) and after.count(b"\n") == after.count(b"\r\n")


def test_commands_at_once_lose_no_entry(store):
    metrics = [each.name for each in store.project().list_metrics()][:3]
    columns = ["raw.orders.order_id", "raw.orders.user_id", "raw.inventory.on_hand"]
    calls = [
        *(lambda project, name=name: project.subscribe("finance", name) for name in [*metrics, metrics[0]]),
        *(lambda project, name=name: project.approve(name, by="finance", lock=True) for name in metrics),
        *(
            lambda project, name=name: project.pii_classify(name, "financial")
            for name in [*columns, columns[0]]
        ),
    ]
    projects = [store.project() for _ in calls]
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(lambda call, project: call(project), calls, projects))
    assert store.problems() == []
    assert sorted(read_lock(store.root, [])) == sorted(metrics)
    assert [store.read("semantic.yml").count(f"select: [{name}]") for name in metrics] == [1, 1, 1]
    assert [store.read("contracts/pii.yml").count(name) for name in columns] == [1, 1, 1]


@pytest.mark.parametrize("command", [*WRITERS.values(), f"init --now {NOW}"])
def test_a_full_disk_leaves_every_file_as_it_was(written, command):
    def files():
        found = (path for path in written.root.rglob("*") if path.is_file() and ".semantic" not in path.parts)
        return {path: path.read_bytes() for path in found}

    before = files()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "semantic", *command.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "cannot be written" in done.stderr) == (3, True), done.stderr
    assert files() == before


def test_a_command_that_dies_before_the_swap_leaves_the_file_and_no_lock(written):
    before = written.read("semantic.yml")
    code = "import os, semantic; p = semantic.Project.load(); os.fsync = lambda _: os._exit(9)\n"
    code += "p.subscribe('finance')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert written.read("semantic.yml") == before
    assert written.project().subscribe("finance")
