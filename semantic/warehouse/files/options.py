"""What an entry of `files:` may say."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from semantic_metrics.spec.base import OneOrMany, Spec, SpecError

SERIAL = "serial"
"""The `date_format` of a spreadsheet that saved its dates as numbers."""


class FileTable(Spec):
    """An entry of `files:`. Each option settles something that is otherwise read from the file itself."""

    path: str = Field(min_length=1)
    format: Literal["csv", "parquet", "json"] | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " ", "'", ""] | None = None
    encoding: str | None = None
    skip_rows: int | None = Field(default=None, ge=0)
    date_format: str | None = None
    timestamp_format: str | None = None
    null_values: OneOrMany[str] = ()
    types: dict[str, str] = Field(default_factory=dict)

    _usual_types: dict[str, str] = PrivateAttr(default_factory=dict)
    _types_if_empty: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def usual_types(self) -> dict[str, str]:
        """Like `types`, for those of these columns that the file has."""
        return self._usual_types

    def with_usual_types(self, types: Mapping[str, str]) -> Self:
        copy = self.model_copy()
        copy._usual_types = dict(types)
        return copy

    def type_if_empty(self, column: str) -> str:
        return self._types_if_empty.get(column.lower(), "VARCHAR")

    def with_types_if_empty(self, types: Mapping[str, str]) -> Self:
        copy = self.model_copy()
        copy._types_if_empty = {**self._types_if_empty, **types}
        return copy

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"path": data} if isinstance(data, str) else data

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, written: str) -> str:
        delimiter = "\t" if written in ("tab", r"\t") else written
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise SpecError('a delimiter is one character, such as ";", or the word tab')
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise SpecError(f"`{encoding}` is not an encoding; try utf-8, utf-16 or cp1252") from None
        return encoding

    @field_validator("date_format", "timestamp_format")
    @classmethod
    def _has_placeholders(cls, written: str, info: ValidationInfo) -> str:
        if "%" not in written and (info.field_name, written) != ("date_format", SERIAL):
            raise SpecError('write the format with strptime codes, such as "%d/%m/%Y"')
        return written

    @field_validator("null_values", mode="before")
    @classmethod
    def _null_is_a_word(cls, written: Any) -> Any:
        # YAML reads the bare word in `[NULL, n/a]` as no value, and its letter case is lost.
        if isinstance(written, list) and None in written:
            return [*(value for value in written if value is not None), "NULL", "Null", "null"]
        return written

    @model_validator(mode="after")
    def _distinct_separators(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise SpecError("`decimal` and `thousands` must differ")
        return self
