"""A project read from `manifest.json` alone, as the base of a comparison. It has no contracts."""

import re
from collections.abc import Iterator
from typing import Any

from semantic.formats.dbt_properties import ModelProperties, Source
from semantic.io.files import read_text
from semantic.io.validation import S
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.osi import with_osi_defaults
from semantic.project.dbt.packages import Package, Packages
from semantic.project.dbt.sources import is_of_another_project
from semantic.project.dbt.target_folder import Entry
from semantic.project.documents import Documents
from semantic_lineage.core.errors import InvalidError, Location, Problem, invalid
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine


def read_manifest_documents(artifacts: Artifacts, packages: Packages, documents: Documents) -> None:
    manifest, where = artifacts.manifest, Location(str(artifacts.folder / "manifest.json"))
    if not manifest:
        raise invalid("is not a manifest that dbt wrote", where)

    def add(spec: type[S], data: Any, specs: list[S]) -> None:
        documents.add_definition(spec, _plain(data), where, specs, lenient=True)

    for source in manifest.get("sources", {}).values():
        # A schema that follows the target is no change, so it is rendered for ours.
        schema = packages.rendered(source.get("unrendered_schema") or source["schema"], packages.project)
        table = {"name": source["name"], "identifier": source.get("identifier")}
        named = {"name": source["source_name"], "schema": source["schema"] if "{" in schema else schema}
        add(Source, {**named, "tables": [table]}, documents.sources)
    metrics = list(manifest.get("metrics", {}).values())
    for model in manifest.get("semantic_models", {}).values():
        inline = {each["name"]: each for each in _inline_measures(metrics, model["name"])}
        measures = {**inline, **{each["name"]: each for each in model.get("measures") or ()}}
        model = {**model, "measures": list(measures.values())}
        is_osi = str(model.get("original_file_path")).endswith(".json")
        add(SemanticModel, with_osi_defaults(model) if is_osi else model, documents.semantic_models)
    for metric in metrics:
        add(Metric, _older_spelling(metric), documents.metrics)
    for entry in manifest["nodes"].values():
        if spine := entry.get("time_spine"):
            grain = entry.get("columns", {}).get(spine["standard_granularity_column"], {}).get("granularity")
            add(TimeSpine, {**spine, "model": entry["name"], "granularity": grain}, documents.time_spines)
        if entry.get("version") is not None and not is_of_another_project(entry):
            versions = {
                "versions": [{"v": str(entry["version"])}],
                "latest_version": str(entry["latest_version"]),
            }
            add(ModelProperties, {"name": entry["name"], **versions}, documents.models)


def manifest_nodes(artifacts: Artifacts, packages: Packages) -> Iterator[DbtNode]:
    installed = {package.name: package for package in packages.all}
    own_first = sorted(
        artifacts.manifest["nodes"].values(),
        key=lambda each: (each["package_name"] != packages.project.name, each["package_name"]),
    )
    for entry in own_first:
        if entry["resource_type"] in ("model", "seed", "snapshot") and not is_of_another_project(entry):
            name = entry["package_name"]
            package = installed.get(name) or Package(
                packages.project.root, f"dbt_packages/{name}", {"name": name}, packages.environment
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
            sql = metric["type_params"].get("expr")
            yield {**aggregation, "name": metric["name"], "expr": "1" if sql == "*" else sql}


def _older_spelling(metric: Entry) -> dict[str, Any]:
    params = dict(metric["type_params"])
    if params.get("metric_aggregation_params"):
        params = {
            "measure": {
                "name": metric["name"],
                **{k: params.get(k) for k in ("join_to_timespine", "fill_nulls_with")},
            }
        }
    if metric["type"].lower() != "derived":
        params.pop("expr", None)  # dbt copies a measure's to the metric that `create_metric` makes.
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


def add_unread_metrics(artifacts: Artifacts, packages: Packages, documents: Documents) -> None:
    """Those that dbt found in the files as they are now, and that were not read here."""
    measures = (measure for model in documents.semantic_models for measure in model.measures)
    parts = (
        part for model in documents.semantic_models for part in (model, *model.entities, *model.dimensions)
    )
    known = {each.name.lower() for each in (*documents.metrics, *measures, *parts)}
    known |= {*map(str.lower, documents.broken), *documents.spoilt}
    installed = {package.name: package for package in packages.all}
    for metric in (artifacts.manifest.get("metrics") or {}).values():
        name, holder = str(metric.get("name")), metric.get("package_name")
        if name.lower() in known:
            continue
        if package := installed.get(holder):
            file = package.path(str(metric.get("original_file_path")).replace("\\", "/"))
            with passed_over(InvalidError):
                if re.search(
                    rf"""^[^#]*name"?: *['"]?{re.escape(name)}\b""", read_text(package.root, file), re.M
                ):
                    message = f"dbt's manifest has the metric `{name}`, but it was not found in its file"
                    hint = "if it was removed or disabled, run `dbt parse`"
                    documents.spoil_metric(metric, Problem(message, Location(file), hint))
        elif holder in packages.pins:
            message = f"the metric `{name}` is in the package {holder}, which is not installed"
            documents.spoil_metric(metric, Problem(message, Location("packages.yml"), "run `dbt deps`"))
