"""`contract export`: one of a project's contracts in another format."""

import json

from semantic.formats.avro_writer import write_avro
from semantic.formats.dbt_writer import write_dbt
from semantic.formats.json_schema_writer import write_json_schema
from semantic.io.yaml_writer import dump_yaml
from semantic.project.manifest import Manifest
from semantic_lineage.core.errors import invalid, unknown
from semantic_lineage.core.names import did_you_mean

_FORMATS = ("odcs", "avro", "jsonschema", "dbt")


def export_contract(manifest: Manifest, dataset: str, format: str) -> tuple[str, list[str]]:
    """The file's text, and what it loses of the contract."""
    contract = manifest.datasets.get(manifest.tables.name_of(dataset))
    if contract is None:
        known = ", ".join(manifest.datasets) or "none"
        hint = did_you_mean(dataset, manifest.datasets) or f"the project's dataset contracts are: {known}"
        raise invalid(f"`{dataset}` has no dataset contract", hint=hint)
    if format not in _FORMATS:
        raise unknown("format", format, f"use one of: {', '.join(_FORMATS)}")
    if format == "odcs":
        from semantic.formats.odcs import write_odcs

        document, losses = write_odcs(contract)
    elif format == "dbt":
        document, losses = write_dbt(contract, {name: call for call, name in manifest.tables.sources.items()})
    else:
        document, losses = (write_avro if format == "avro" else write_json_schema)(contract)
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n", losses
    return dump_yaml(document, compact=False), list(losses)
