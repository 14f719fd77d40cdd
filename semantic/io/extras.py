"""How to add an extra to this installation."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from semantic_lineage.core.errors import invalid


def install_command(extra: str) -> str:
    """It names the extra's own packages, so it works wherever this one was installed from."""
    from importlib.metadata import requires

    marked = (each.partition(";") for each in requires("metric-contracts") or ())
    packages = [
        package.strip() for package, _, marker in marked if re.search(f"""extra == ['"]{extra}['"]""", marker)
    ]
    pip = (
        [sys.executable, "-m", "pip", "install"]
        if find_spec("pip")
        else ["uv", "pip", "install", "--python", sys.executable]
    )
    return shlex.join([*pip, *packages])


@contextmanager
def needing_extra(extra: str, purpose: str = "this format") -> Iterator[None]:
    """Around the imports of an extra's packages."""
    try:
        yield
    except ImportError as error:
        raise invalid(
            f"{purpose} needs the extra `{extra}`", hint=f"run `{install_command(extra)}`"
        ) from error
