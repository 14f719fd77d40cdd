"""Starts many checks from one state, kills each at a random moment, and keeps the state that it leaves.

It forks, so that each kill falls in the run and not in Python's start.
"""

import os
import random
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

import semantic
from semantic.state.sqlite import SqliteDatabase


def run(project, now, statements, delay):
    """Dies soon after that many of the state's statements. Else it exits with how many there were."""
    execute, count = SqliteDatabase.execute, 0

    def counting(*arguments):
        nonlocal count
        if count == statements:
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
        count += 1
        return execute(*arguments)

    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    SqliteDatabase.execute = counting
    project.check("revenue", kinds=["value_range"], now=now)
    time.sleep(0 if statements is None else 10)
    os._exit(count)


def main(now, kills, folder):
    project, dice, state = semantic.Project.load(), random.Random(1), Path(".semantic")
    clean = shutil.copytree(state, Path(folder).with_name("clean"))
    statements = run(project, now, None, 0)
    # Each child then has its modules and schemas ready.
    shutil.rmtree(state)
    shutil.copytree(clean, state)
    project.check("revenue", kinds=["value_range"], now=now)
    for number in range(int(kills)):
        shutil.rmtree(state)
        shutil.copytree(clean, state)
        assert run(project, now, dice.randrange(statements), dice.expovariate(1000)) == -signal.SIGKILL
        shutil.copytree(state, Path(folder, str(number)))


if __name__ == "__main__":
    main(*sys.argv[1:])
