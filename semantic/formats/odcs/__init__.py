"""The Open Data Contract Standard, versions 3.0 to 3.2."""

from semantic.formats.odcs.reader import read_odcs
from semantic.formats.odcs.writer import write_odcs

__all__ = ["read_odcs", "write_odcs"]
