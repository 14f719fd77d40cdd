"""Names the process that claims a message, so that a crashed run's claim need not be waited out."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def this_process() -> str:
    return f"{os.getpid()} {_process_table()}"


def has_died(claimant: str) -> bool:
    """Only where that is certain: process numbers mean nothing on another machine or in another container."""
    number, _, table = claimant.partition(" ")
    if os.name == "posix" and table == _process_table():
        try:
            os.kill(int(number), 0)  # Sends nothing.
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


def _process_table() -> str:
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').stat().st_ino}"
    return socket.gethostname()
