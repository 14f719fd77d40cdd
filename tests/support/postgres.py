"""A throw-away PostgreSQL server on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    assert initdb, "these tests need PostgreSQL's server programs, such as Debian's package postgresql"
    return Path(initdb).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_postgres():
    """Yields its address, without a database."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    password, port = secrets.token_hex(8), free_port()
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [_programs() / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        login = ("--username=tester", "--auth=scram-sha-256", "--pwfile=password")
        run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        # The least convenient default that a team's server may have.
        settings += " -c default_transaction_isolation=serializable"
        run("pg_ctl", "--log=log", "--wait", "--options", settings, "start")
        try:
            yield f"postgresql://tester:{password}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "--mode=immediate", "stop")


def run_sql(address, sql):
    import psycopg

    with psycopg.connect(address, autocommit=True, options="-c search_path=metric_contracts") as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []
