"""What the readers share. A draft is a contract's YAML before it is validated."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from semantic.formats.losses import Losses
from semantic_contracts.spec.serialize import Document
from semantic_lineage.core.errors import Location, invalid
from semantic_metrics.spec.base import LocatedDict, Origin

_MOST_PARTS = 30_000
_INSIDE_A_TYPE = {
    "bytes": "blob",
    "number": "double",
    "object": "json",
    "array": "array<json>",
    None: "json",
}


@dataclass(frozen=True)
class SchemaFile:
    name: str
    """A file as the user typed it, or a registry's subject."""
    text: str
    path: Path | None = None
    references: dict[str, str] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        return self.path.name.partition(".")[0] if self.path else self.name.removesuffix("-value")


class Reader:
    def __init__(self, source: SchemaFile) -> None:
        self.source = source
        self.losses = Losses()
        self._parts = 0

    def read(self) -> list[Document]:
        """One draft for each table."""
        raise NotImplementedError

    def at(self, node: Any) -> Location:
        origin = getattr(node, "origin", None)
        return origin.location if isinstance(origin, Origin) else Location(self.source.name)

    def count_one(self, location: Location) -> None:
        """Types that each use the next one twice would otherwise unfold without end."""
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise invalid(f"unfolds into more than {_MOST_PARTS:,} parts", location)

    def draft(self, location: Location, keys: Document) -> LocatedDict:
        """Its mistakes are reported at `location`. Keys that say nothing are left out."""
        self.count_one(location)
        draft = LocatedDict({key: value for key, value in keys.items() if value or key == "default"})
        draft.origin = Origin(location, {})
        return draft

    def inner_type(self, shape: Document, path: str) -> str:
        """An array's item or a map's value, as a type. Rules reach a struct's members, but not these."""
        for key in ("enum", "pattern", "format", "constraints", "default", "description", "number"):
            if shape.get(key) is not None:
                self.losses.add(f"`{key}` inside an array or a map", path)
        members = [
            f"{identifier(member['name'])} {self.inner_type(member, path)}"
            for member in shape.get("fields", ())
        ]
        if any(member.get("required") for member in shape.get("fields", ())):
            self.losses.add("`required` inside an array or a map", path)
        kind = shape.get("type")
        return f"struct<{', '.join(members)}>" if members else str(_INSIDE_A_TYPE.get(kind, kind))


def identifier(name: str) -> str:
    """Quoted also where it is any keyword, such as `date`, since it may stand beside a type."""
    is_keyword = name.upper() in DuckDB.Tokenizer.KEYWORDS
    return exp.to_identifier(name, quoted=is_keyword or None).sql("duckdb")


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return re.sub(r"[^\w.]+", "_", words).strip("_").lower()
