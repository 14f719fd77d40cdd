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
    """Dies `delay` seconds after that many of the state's statements, and returns how it ended."""
    execute, count = SqliteDatabase.execute, 0

    def counting(*arguments):
        nonlocal count
        if count == statements:
            killer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
            killer.start()
            if not delay:
                killer.join()
        count += 1
        return execute(*arguments)

    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    SqliteDatabase.execute = counting
    project.check("stock_value", kinds=["value_range"], now=now)
    time.sleep(10)
    os._exit(0)


def statements_of_a_run(project, now):
    """The run also leaves each child its modules and schemas ready."""
    execute, sent = SqliteDatabase.execute, []

    def noting(database, sql, *parameters):
        sent.append(sql)
        return execute(database, sql, *parameters)

    SqliteDatabase.execute = noting
    project.check("stock_value", kinds=["value_range"], now=now)
    SqliteDatabase.execute = execute
    return sent


def main(now, kills, folder):
    project, dice, state = semantic.Project.load(), random.Random(1), Path(".semantic")
    clean = shutil.copytree(state, Path(folder).with_name("clean"))
    sent = statements_of_a_run(project, now)
    recorded = (
        sent.index("commit", next(at for at, sql in enumerate(sent) if sql.startswith("insert into runs")))
        + 1
    )
    for number in range(int(kills)):
        shutil.rmtree(state)
        shutil.copytree(clean, state)
        # A busy machine puts a delayed kill off, so half have no delay, and a third start after the commit.
        statements = dice.randrange(recorded) if number % 3 else dice.randrange(recorded, len(sent))
        delay = dice.expovariate(1000) if number % 2 else 0
        assert run(project, now, statements, delay) == -signal.SIGKILL
        shutil.copytree(state, Path(folder, str(number)))


if __name__ == "__main__":
    main(*sys.argv[1:])
