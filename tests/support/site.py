"""`semantic serve`, as its own process."""

import re
import subprocess
import sys
from contextlib import contextmanager

SECRET = "a secret that is long enough not to be guessed"


@contextmanager
def running_server(root, *options):
    """Gives the link that it prints."""
    command = [sys.executable, "-m", "semantic", "serve", "--port", "0", *options]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()
