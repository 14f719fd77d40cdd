"""A JSON Schema of a project's YAML files, for editors. dbt's own keys are left to dbt's schema."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from semantic.project.documents import SECTIONS, UNUSED_SECTIONS
from semantic.project.settings import Settings
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.fields import RuleSpec
from semantic_contracts.spec.metric import MetricContract, SideContract
from semantic_metrics.spec.base import ORIGIN, Spec, as_list

_SCALAR = {"type": ["string", "number", "boolean"]}
_WITHOUT_SHORTHAND = (vars(Spec)["normalise"].__func__, vars(RuleSpec)["normalise"].__func__)


class _AsWritten(GenerateJsonSchema):
    """The models describe values after they are read. These are the forms in which they may be written."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return dict(_SCALAR)  # `010` and `NO` are text to us, whatever an editor takes them for.

    def timedelta_schema(self, schema: core_schema.TimedeltaSchema) -> JsonSchemaValue:
        return {"type": "string", "examples": ["90 minutes", "7 days"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        read = super().function_before_schema(schema)
        if schema["function"]["function"] is as_list:
            return {"anyOf": [read["items"], read]}
        is_a_figure = schema["schema"]["type"] in ("float", "nullable")
        return {"anyOf": [read, dict(_SCALAR), {"type": "null"}]} if is_a_figure else read

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        read, model = super().model_schema(schema), schema["cls"]
        read["properties"].pop(ORIGIN, None)
        if "default" in read["properties"]:
            read["properties"]["default"] = {}
        return read if model.normalise.__func__ in _WITHOUT_SHORTHAND else {"anyOf": [read, dict(_SCALAR)]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    models: list[type[Spec]] = [Settings, DatasetContract, MetricContract, SideContract]
    _, shared = models_json_schema([(each, "validation") for each in models], schema_generator=_AsWritten)

    def ref(name: str) -> dict[str, str]:
        return {"$ref": f"#/$defs/{name}"}

    def holding(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "properties": properties}

    meta = holding(contracts=ref("MetricContract"))
    metrics = {
        "type": "array",
        "items": holding(contracts=ref("MetricContract"), meta=meta, config=holding(meta=meta)),
    }
    sections = {name: {"type": "array"} for name in SECTIONS} | {
        "metrics": metrics,
        "models": {"type": "array", "items": holding(metrics=metrics)},
        "metric_contracts": {"type": "array", "items": ref("SideContract")},
        "pii": {"type": "object", "additionalProperties": ref("PiiClass")},
    }
    definitions = holding(**dict.fromkeys(UNUSED_SECTIONS, True), **sections) | {
        "additionalProperties": False
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "metric-contracts",
        "anyOf": [ref("Settings"), ref("DatasetContract"), definitions, {"required": ["apiVersion"]}],
        **shared,
    }
