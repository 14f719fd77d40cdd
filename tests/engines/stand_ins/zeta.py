"""Google's ZetaSQL, the analyser and reference engine of BigQuery's SQL, over tables in memory."""

import ctypes
import re
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import duckdb
import wasmtime
from zetasql.core.wasm_client import WasmClient
from zetasql.types import LanguageOptions
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service
from zetasql.wasi._pb2.zetasql.public import options_pb2, type_pb2

_KINDS = {
    name: getattr(type_pb2, f"TYPE_{'DOUBLE' if name == 'FLOAT64' else name}")
    for name in (
        "INT64",
        "FLOAT64",
        "STRING",
        "BOOL",
        "DATE",
        "DATETIME",
        "TIMESTAMP",
        "NUMERIC",
        "BIGNUMERIC",
        "BYTES",
    )
}
_NAMES = {kind: name for name, kind in _KINDS.items()}
_EPOCH = date(1970, 1, 1)
_SCALES = {"numeric_value": 9, "bignumeric_value": 38}
_DATETIME_BITS = (
    ("year", 26, 14),
    ("month", 22, 4),
    ("day", 17, 5),
    ("hour", 12, 5),
    ("minute", 6, 6),
    ("second", 0, 6),
)


class _Client(WasmClient):
    """The package copies each byte in Python, and compiles its module on each start."""

    def __init__(self):
        compiled, compile_module = Path(sys.prefix, "zetasql.compiled"), wasmtime.Module.from_file

        def load(engine, path):
            if not compiled.exists():
                compiled.with_suffix(".part").write_bytes(compile_module(engine, path).serialize())
                compiled.with_suffix(".part").replace(compiled)
            return wasmtime.Module.deserialize_file(engine, str(compiled))

        wasmtime.Module.from_file = load
        super().__init__(get_wasm_path())

    def write_bytes(self, pointer, data):
        ctypes.memmove(self._address(pointer), data, len(data))

    def read_bytes(self, pointer, size):
        return ctypes.string_at(self._address(pointer), size)

    def _address(self, pointer):
        return ctypes.addressof(self.memory.data_ptr().contents) + (pointer & 0xFFFFFFFF)


class Table:
    def __init__(self, columns, files):
        """`columns` has each name with its type, and `files` are Parquet."""
        self.columns, self.files, self._contents = columns, files, {}

    @cached_property
    def size(self):
        return duckdb.execute("select count(*) from read_parquet(?)", [self.files]).fetchall()[0][0]

    def content(self, names):
        if names not in self._contents:
            content = self._contents[names] = service.TableContent()
            content.table_data.SetInParent()
            places = [(at, kind) for at, (name, kind) in enumerate(self.columns.items()) if name in names]
            for row in duckdb.read_parquet(self.files).fetchall():
                cells = content.table_data.row.add().cell
                for at, kind in places:
                    _put(cells.add(), kind, row[at])
        return self._contents[names]


class ZetaSql:
    def __init__(self):
        self._client, self._catalogs = _Client(), {}
        self._language = LanguageOptions.maximum_features().to_proto()
        self._language.product_mode = options_pb2.PRODUCT_EXTERNAL

    def run(self, sql, tables):
        """The result's columns and rows. Raises the package's ServerError for SQL that it refuses."""
        request, declared = service.EvaluateQueryRequest(sql=sql), {}
        words = set(re.findall(r"\w+", sql.lower()))
        reads_all = bool(re.search(r"(SELECT|DISTINCT|[.,]) ?\*", sql, re.I))
        for name, table in tables.items():
            # The engine is slow to take in rows, so it gets no column that the query cannot read.
            read = tuple(
                each for each in table.columns if reads_all or {*re.findall(r"\w+", each.lower())} <= words
            )
            read = read or tuple(table.columns)[:1]
            declared[name] = {column: table.columns[column] for column in read}
            request.table_content[name].CopyFrom(table.content(read))
        self._declare(request.simple_catalog, declared)
        return self._evaluate(request)

    def run_without_rows(self, sql, tables):
        """A catalog takes longer to build than a statement to analyse, so an empty one is kept."""
        declared = {name: table.columns for name, table in tables.items()}
        if (key := repr(declared)) not in self._catalogs:
            request = service.RegisterCatalogRequest()
            self._declare(request.simple_catalog, declared)
            for name in declared:
                request.table_content[name].table_data.SetInParent()
            self._catalogs[key] = self._client.call_grpc_func(
                "ZetaSqlLocalService_RegisterCatalog", request, service.RegisterResponse
            ).registered_id
        return self._evaluate(
            service.EvaluateQueryRequest(sql=sql, registered_catalog_id=self._catalogs[key])
        )

    def _declare(self, catalog, tables):
        catalog.name = "project"
        catalog.builtin_function_options.language_options.CopyFrom(self._language)
        for name, columns in tables.items():
            declared = catalog.table.add(name=name)
            for column, kind in columns.items():
                declared.column.add(name=column).type.type_kind = _KINDS[kind]

    def _evaluate(self, request):
        request.options.language_options.CopyFrom(self._language)
        request.options.default_timezone = "UTC"
        answer = self._client.call_grpc_func(
            "ZetaSqlLocalService_EvaluateQuery", request, service.EvaluateQueryResponse
        )
        columns = [(each.name, _kind(each.type)) for each in answer.prepared.columns]
        return columns, [list(map(_taken, row.cell)) for row in answer.content.table_data.row]


def _kind(type):
    """A type's name or, for an array of structs, its members with theirs."""
    members = type.array_type.element_type.struct_type.field
    return [(each.field_name, _kind(each.field_type)) for each in members] or _NAMES.get(
        type.type_kind, "STRING"
    )


def _put(cell, kind, value):
    if value is None:
        return
    if kind == "DATE":
        cell.date_value = value.toordinal() - _EPOCH.toordinal()
    elif kind == "TIMESTAMP":
        cell.timestamp_value.FromDatetime(value)
    elif kind == "DATETIME":
        packed = sum(getattr(value, part) << shift for part, shift, _ in _DATETIME_BITS)
        cell.datetime_value.bit_field_datetime_seconds = packed
        cell.datetime_value.nanos = value.microsecond * 1000
    elif kind == "NUMERIC":
        units = int(Decimal(value).scaleb(9))
        cell.numeric_value = units.to_bytes(max(units, ~units).bit_length() // 8 + 1, "little", signed=True)
    else:
        field = {"FLOAT64": "double"}.get(kind, kind.lower())
        setattr(cell, f"{field}_value", str(value) if kind == "STRING" else value)


def _taken(cell):
    if (field := cell.WhichOneof("value")) is None:
        return None
    value = getattr(cell, field)
    if field == "array_value":
        return [
            {at: _taken(member) for at, member in enumerate(each.struct_value.field)}
            for each in value.element
        ]
    if field in _SCALES:
        return Decimal(f"{int.from_bytes(value, 'little', signed=True)}e-{_SCALES[field]}")
    if field == "date_value":
        return _EPOCH + timedelta(value)
    if field == "timestamp_value":
        return value.ToDatetime(UTC)
    if field == "datetime_value":
        packed = value.bit_field_datetime_seconds
        return datetime(
            *(packed >> shift & (1 << bits) - 1 for _, shift, bits in _DATETIME_BITS), value.nanos // 1000
        )
    return value


if __name__ == "__main__":
    ZetaSql()
