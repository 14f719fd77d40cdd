"""JSON whose objects remember their lines."""

import json
import re
from bisect import bisect_left
from json import decoder, scanner
from typing import Any

from semantic_lineage.core.errors import Location, invalid
from semantic_metrics.spec.base import LocatedDict, Origin


def parse_json(text: str, file: str) -> Any:
    line_ends = [match.start() for match in re.finditer("\n", text)]

    def parse_object(position: tuple[str, int], *rest: Any) -> tuple[LocatedDict, int]:
        pairs, end = vars(decoder)["JSONObject"](position, *rest)
        located = LocatedDict(pairs)
        located.origin = Origin(Location(file, bisect_left(line_ends, position[1]) + 1), {})
        return located, end

    # Only the scanner that is written in Python lets a caller see positions.
    reader: Any = json.JSONDecoder()
    reader.parse_object = parse_object
    reader.scan_once = vars(scanner)["py_make_scanner"](reader)
    try:
        return reader.decode(text)
    except json.JSONDecodeError as error:
        raise invalid(f"not valid JSON: {error.msg}", Location(file, error.lineno)) from None
    except ValueError:
        raise invalid("holds a number too long to read", Location(file)) from None
