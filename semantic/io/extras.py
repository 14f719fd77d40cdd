"""How to add an extra to this installation."""

import re
import shlex
import sys
from importlib.util import find_spec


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
