"""Where dbt builds each node, for the chosen target."""

from collections.abc import Mapping, Sequence
from typing import Any

from semantic.formats.dbt_properties import Source
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.macros import Macros
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.profiles import Target
from semantic.project.dbt.target_folder import Entry
from semantic.project.jinja import JINJA
from semantic.warehouse.base import Relation
from semantic_lineage.core.errors import invalid


class Relations:
    def __init__(
        self,
        macros: Macros,
        artifacts: Sequence[Artifacts],
        target: Target | None,
        *,
        is_overridden: bool,
    ) -> None:
        """`is_overridden`: semantic.yml names the warehouse, whose database may not be called as dbt's is."""
        self._target = target
        self._artifacts = [each for each in artifacts if target is None or each.is_for(target)]
        self._defaults = {target.database} if target else set()
        if is_overridden or target is None:
            entries = (entry for each in artifacts for entry in each.manifest["nodes"].values())
            self._defaults |= {entry["database"] for entry in entries if not entry["config"].get("database")}
        if target and artifacts and not self._artifacts and macros.has_naming_macro:
            message = (
                f"dbt's artifacts are not of the target `{target.name}`, so its tables' names are unknown"
            )
            raise invalid(message, hint=f"run `dbt compile --target {target.name}`, or pass --compile")

    def of_node(self, node: DbtNode, config: Mapping[str, Any]) -> Relation:
        """As the manifest says. Without one, by dbt's default rules."""
        for artifacts in self._artifacts:
            if entry := artifacts.entry(node):
                return self.of_entry(entry)
        relation = by_default_rules(node, config, self._target.schema if self._target else None)
        return relation._replace(catalog=self._catalog(relation.catalog))

    def of_entry(self, entry: Entry) -> Relation:
        return Relation(self._catalog(entry["database"]), entry["schema"], entry["alias"])

    def of_source(self, source: Source) -> Source:
        """With the manifest's names in place of any Jinja that we could not render."""
        seen = {
            entry["name"]: entry
            for artifacts in reversed(self._artifacts)
            for entry in artifacts.manifest.get("sources", {}).values()
            if entry["source_name"] == source.name
        }

        def resolved(written: str | None, table: str, key: str) -> str | None:
            return seen[table].get(key) if written and JINJA.search(written) and table in seen else written

        any_table = next(iter(seen), "")
        tables = [
            t.model_copy(update={"identifier": resolved(t.identifier, t.name, "identifier")})
            for t in source.tables
        ]
        return source.model_copy(
            update={
                "database": self._catalog(resolved(source.database, any_table, "database")),
                "schema_name": resolved(source.schema_name, any_table, "schema"),
                "tables": tuple(tables),
            }
        )

    def _catalog(self, database: str | None) -> str | None:
        return None if database in self._defaults else database


def by_default_rules(node: DbtNode, config: Mapping[str, Any], default: str | None) -> Relation:
    custom = config.get("schema")
    schema = config.get("target_schema") or (f"{default or 'main'}_{custom}" if custom else default)
    database = config.get("target_database") or config.get("database")
    return Relation(database, schema, config.get("alias") or node.default_alias)
