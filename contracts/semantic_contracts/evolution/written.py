"""A contract as plain data that loads as the same contract, without its defaults or its lines."""

from datetime import timedelta
from typing import Any

from semantic_contracts.dataset_contract import Default
from semantic_metrics.spec import Spec


def as_written(value: Any) -> Any:
    """Every scalar is text, as the YAML reader gives it, so that a stored copy compares equal."""
    match value:
        case Default():
            return as_written(value.value)
        case Spec():
            return {
                field.alias or name: written
                for name, field in sorted(type(value).model_fields.items(), key=lambda f: f[0] != "name")
                if name != "written_at"
                and _differs(getattr(value, name), default := field.get_default(call_default_factory=True))
                and ((written := as_written(getattr(value, name))) != {} or default is None)
            }
        case dict():
            return {str(key): as_written(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(as_written, value))
        case timedelta():
            return f"{value.total_seconds():.0f} seconds"
        case bool():
            return str(value).lower()
    return None if value is None else str(value)


def _differs(value: object, default: object) -> bool:
    return isinstance(value, Spec) or value != default
