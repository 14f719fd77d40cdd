"""A contract as the mappings, lists and text of its YAML file."""

import json
from datetime import timedelta
from decimal import Decimal
from typing import Any

from semantic_contracts.spec.dataset import Default, Deprecation
from semantic_contracts.spec.durations import write_duration
from semantic_contracts.spec.fields import Tolerance
from semantic_metrics.spec.base import Spec

Document = dict[str, Any]
_FIRST = ("dataset", "name", "number", "version", "owner", "type", "description", "required", "unique")
_LAST = ("where", "window", "tolerance", "meta")


def document_of(spec: Spec) -> Document:
    """Only the keys that say something, in the order in which people write them."""
    written: Document = {}
    for name, field in type(spec).model_fields.items():
        value = getattr(spec, name)
        if not field.exclude and value != field.get_default(call_default_factory=True):
            is_one_owner = name == "owner" and len(value) == 1
            written[field.alias or name] = as_written(value[0] if is_one_owner else value)
    if written.get("guarantees") == {}:
        del written["guarantees"]
    keys = (*_FIRST, *(key for key in written if key not in _FIRST + _LAST), *_LAST)
    return {key: written[key] for key in keys if key in written}


def as_written(value: Any) -> Any:
    """As the YAML reader would hand it over: every scalar but null is text, so copies compare equal."""
    match value:
        case None:
            return None
        case Default():
            return as_written(value.value)
        case Tolerance() if not (value.rows and value.percent):
            return f"{value.percent:f}%" if value.percent else str(value.rows)
        case Deprecation():
            return document_of(value) or "true"
        case Spec():
            return document_of(value)
        case dict():
            return {str(key): as_written(item) for key, item in value.items()}
        case list() | tuple():
            return [as_written(item) for item in value]
        case bool():
            return json.dumps(value)
        case Decimal():
            return f"{value:f}"
        case timedelta():
            return write_duration(value)
    return str(value)
