"""The figures by day that runs between full scans start from."""

import zlib

from semantic.state.database import Scoped
from semantic_contracts.evaluate import Evaluation
from semantic_contracts.json_codec import from_json_text, to_json_text
from semantic_contracts.model.scans import MetricScan, Scans, TableScan


class ScanTables(Scoped):
    def load(self) -> Scans:
        rows = self._execute("select kind, name, content from scans where scope = ?")
        texts = [(kind, name, zlib.decompress(content)) for kind, name, content in rows]
        return Scans(
            {name: from_json_text(TableScan, text) for kind, name, text in texts if kind == "tables"},
            {name: from_json_text(MetricScan, text) for kind, name, text in texts if kind == "metrics"},
        )

    def save(self, evaluation: Evaluation) -> None:
        """A run with every rule replaces them all, so that none outlasts its table or the setting."""
        if evaluation.is_whole and not evaluation.virtual and not evaluation.is_ahead:
            self._execute("delete from scans where scope = ?")
        for kind, by_name in vars(evaluation.scans or Scans()).items():
            for name, scan in by_name.items():
                self._execute(
                    """insert into scans values (?, ?, ?, ?)
                    on conflict (scope, kind, name) do update set content = excluded.content""",
                    kind,
                    name,
                    zlib.compress(to_json_text(scan), 1),
                )
