"""A seed's file, read as dbt reads it."""

import csv
import hashlib
from collections.abc import Iterator, Mapping
from io import StringIO
from typing import Any

from semantic.io.files import is_readable_from
from semantic.io.git import earlier_versions
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.target_folder import Entry
from semantic.warehouse.files.options import FileTable
from semantic_contracts.model.seeds import Row, Seed
from semantic_lineage.core.logs import passed_over


def read_seed(node: DbtNode, config: Mapping[str, Any], entry: Entry | None) -> tuple[list[str], Seed]:
    """Its header and its rows. With `entry`, they are those that the manifest has the checksum of."""
    content, checksum = _content(node), (entry or {}).get("checksum", {})
    is_known = checksum.get("name") != "sha256" or checksum["checksum"] in _checksums(content)
    if not is_known:
        for earlier in earlier_versions(node.package.root, node.file):
            if is_known := checksum["checksum"] in _checksums(earlier):
                content = earlier
                break

    def lines() -> Iterator[list[str]]:
        text = StringIO(content.decode("utf-8-sig", errors="replace"), newline="")
        with passed_over(csv.Error):
            yield from filter(None, csv.reader(text, delimiter=_delimiter(config) or ","))

    header = [name.strip() for name in next(lines(), [])]

    def rows() -> list[Row]:
        return [tuple([*cells, *[""] * len(header)][: len(header)]) for cells in lines()][1:]

    columns, types = tuple(name.lower() for name in header), _types(config)
    if is_known:
        return header, Seed(columns, rows, types)
    return header, Seed(columns, types=types, stored_digests=dict.fromkeys(columns, checksum["checksum"]))


def seed_file(node: DbtNode, config: Mapping[str, Any]) -> FileTable:
    """So that `--virtual` needs no `dbt seed`."""
    return FileTable(path=node.file, delimiter=_delimiter(config)).with_usual_types(_types(config))


def _content(node: DbtNode) -> bytes:
    with passed_over(OSError):
        if is_readable_from(node.package.root, node.file):
            return (node.package.root / node.file).read_bytes()
    return b""


def _checksums(content: bytes) -> set[str]:
    """dbt's versions differ in what they strip first."""
    texts = (content, content.replace(b"\r\n", b"\n"))
    return {hashlib.sha256(each).hexdigest() for text in texts for each in (text, text.strip())}


def _delimiter(config: Mapping[str, Any]) -> str | None:
    written = str(config.get("delimiter") or "")
    return written if len(written) == 1 and written not in '"\r\n' else None


def _types(config: Mapping[str, Any]) -> dict[str, str]:
    types = config.get("column_types")
    return (
        {name.lower(): str(kind).lower() for name, kind in types.items()} if isinstance(types, dict) else {}
    )
