"""A project read from `manifest.json` alone, as the base of a comparison. It has no contracts."""

from collections.abc import Iterator
from typing import Any

from semantic.formats.dbt_properties import ModelProperties, Source
from semantic.io.validation import S, validate
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.packages import Package, Packages
from semantic.project.dbt.target_folder import Entry
from semantic.project.documents import Documents
from semantic_lineage.core.errors import Location, invalid
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine


def read_manifest_documents(artifacts: Artifacts, packages: Packages, documents: Documents) -> None:
    manifest, where = artifacts.manifest, Location(str(artifacts.folder / "manifest.json"))
    if not manifest:
        raise invalid("is not a manifest that dbt wrote", where)

    def add(spec: type[S], data: Any, specs: list[S]) -> None:
        if valid := validate(spec, _plain(data), where, documents.problems, lenient=True):
            specs.append(valid)

    for source in manifest.get("sources", {}).values():
        # A schema that follows the target is no change, so it is rendered for ours.
        schema = packages.rendered(source.get("unrendered_schema") or source["schema"], packages.project)
        table = {"name": source["name"], "identifier": source.get("identifier")}
        named = {"name": source["source_name"], "schema": source["schema"] if "{" in schema else schema}
        add(Source, {**named, "tables": [table]}, documents.sources)
    metrics = list(manifest.get("metrics", {}).values())
    for model in manifest.get("semantic_models", {}).values():
        measures = [*model.get("measures", ()), *_inline_measures(metrics, model["name"])]
        add(SemanticModel, {**model, "measures": measures}, documents.semantic_models)
    for metric in metrics:
        add(Metric, _older_spelling(metric), documents.metrics)
    for entry in manifest["nodes"].values():
        if spine := entry.get("time_spine"):
            grain = entry.get("columns", {}).get(spine["standard_granularity_column"], {}).get("granularity")
            add(TimeSpine, {**spine, "model": entry["name"], "granularity": grain}, documents.time_spines)
        if entry.get("version") is not None:
            versions = {
                "versions": [{"v": str(entry["version"])}],
                "latest_version": str(entry["latest_version"]),
            }
            add(ModelProperties, {"name": entry["name"], **versions}, documents.models)


def manifest_nodes(artifacts: Artifacts, packages: Packages) -> Iterator[DbtNode]:
    installed = {package.name: package for package in packages.all}
    for entry in artifacts.manifest["nodes"].values():
        if entry["resource_type"] in ("model", "seed", "snapshot"):
            name = entry["package_name"]
            package = installed.get(name) or Package(
                packages.project.root, f"dbt_packages/{name}", {"name": name}
            )
            file, version = package.path(entry["original_file_path"]), entry.get("version")
            config = {key: value for key, value in entry.get("config", {}).items() if value}
            yield DbtNode(
                entry["resource_type"],
                package,
                entry["name"],
                file,
                entry.get("raw_code", ""),
                config,
                None if version is None else str(version),
            )


def _inline_measures(metrics: list[Entry], semantic_model: str) -> Iterator[dict[str, Any]]:
    """In the newer spelling a simple metric carries its own aggregation."""
    for metric in metrics:
        aggregation = metric["type_params"].get("metric_aggregation_params") or {}
        if aggregation.get("semantic_model") == semantic_model:
            yield {**aggregation, "name": metric["name"], "expr": metric["type_params"].get("expr")}


def _older_spelling(metric: Entry) -> dict[str, Any]:
    params = dict(metric["type_params"])
    if params.get("metric_aggregation_params"):
        params = {
            "measure": {
                "name": metric["name"],
                **{k: params.get(k) for k in ("join_to_timespine", "fill_nulls_with")},
            }
        }
    if cumulative := params.get("cumulative_type_params"):
        params["cumulative_type_params"] = {**cumulative, "input_metric": cumulative.get("metric")}
        params |= {key: None for key in ("window", "grain_to_date") if cumulative.get(key)}
    config = {**metric.get("config", {}), "group": metric.get("group")}
    return {**metric, "type": metric["type"].lower(), "type_params": params, "config": config}


def _plain(data: Any) -> Any:
    """Without nulls, and with filters as YAML has them."""
    if isinstance(data, list):
        return list(map(_plain, data))
    if not isinstance(data, dict):
        return data
    if "where_filters" in data:
        return [each["where_sql_template"] for each in data["where_filters"]]
    return {key: _plain(value) for key, value in data.items() if value is not None}
