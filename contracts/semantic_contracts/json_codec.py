"""Results and state as JSON, by their annotations. pydantic is slow to load, so it waits for first use."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Annotated, Any, TypeVar, cast

T = TypeVar("T")
NOT_IN_JSON = {"exclude": True}
"""As a dataclass field's `metadata`."""


@dataclass(frozen=True)
class _WrittenBy:
    write: Callable[[Any], Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import PlainSerializer

        return PlainSerializer(lambda value: self.write(value)).__get_pydantic_core_schema__(source, handler)


Instant = Annotated[datetime, _WrittenBy(datetime.isoformat)]
"""Written with `+00:00`, where pydantic would write `Z`."""
AsObject = Annotated[T, _WrittenBy(lambda row: row._asdict())]
"""A named tuple that is written as an object, not as a list."""


def to_json(value: object, shape: Any = None) -> Any:
    return _adapter(cast(Any, shape or type(value))).dump_python(value, mode="json")


def from_json(shape: type[T], data: object) -> T:
    return cast(T, _adapter(cast(Any, shape)).validate_python(data))


def to_json_text(value: object) -> bytes:
    return cast(bytes, _adapter(cast(Any, type(value))).dump_json(value))


def from_json_text(shape: type[T], text: bytes) -> T:
    return cast(T, _adapter(cast(Any, shape)).validate_json(text))


@cache
def _adapter(shape: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)
