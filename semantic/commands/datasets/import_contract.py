"""`contract import`: finds the schema, tells its format, and turns it into contracts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from semantic.formats.avro_reader import AvroReader
from semantic.formats.dbt_reader import DbtReader
from semantic.formats.drafts import Reader, SchemaFile
from semantic.formats.json_reader import parse_json
from semantic.formats.json_schema_reader import JsonSchemaReader
from semantic.formats.protobuf_reader import ProtobufReader
from semantic.formats.registry import open_registry, subject_of
from semantic.io.files import read_file
from semantic.io.validation import validate
from semantic.io.yaml_reader import parse_yaml
from semantic.project.datasets import dataset_problems
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, Problem, invalid
from semantic_metrics.spec.base import LocatedDict

_SUFFIXES = {".avsc": "avro", ".proto": "protobuf"}
_READERS: dict[str, type[Reader]] = {"avro": AvroReader, "jsonschema": JsonSchemaReader, "dbt": DbtReader}
_SCHEMA_TYPES = {"AVRO": "avro", "PROTOBUF": "protobuf", "JSON": "jsonschema"}


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    format: str | None = None
    dataset: str | None = None
    owners: Sequence[str] = ()
    registry: str | None = None
    message: str | None = None
    proto_paths: Sequence[Path] = ()


def import_contracts(name: str, options: ImportOptions) -> tuple[list[DatasetContract], list[str]]:
    """The contracts in a file or a registry's subject, and what they lose of it."""
    try:
        if options.registry is not None:
            source, format = _subject(name, options.registry)
        else:
            source = SchemaFile(name, read_file(Path(name), name), Path(name))
            format = options.format or _format_of(source)
        contracts, losses = read_contracts(source, options.format or format, options)
    except RecursionError:
        raise invalid("nests too deeply", Location(name)) from None
    return [_adopted(each, source, options) for each in _selected(contracts, options.dataset)], losses


def read_contracts(
    source: SchemaFile, format: str, options: ImportOptions
) -> tuple[list[DatasetContract], list[str]]:
    problems: list[Problem] = []
    if format != "protobuf" and (options.message or options.proto_paths):
        raise invalid("--message and --proto-path are only for Protobuf")
    if format == "odcs":
        contracts = _read_odcs(source, problems)
        losses = [
            f"{each.dataset}: not enforced, and kept under `unchecked`: {promise.reason}"
            for each in contracts
            for promise in each.unchecked
        ]
    else:
        reader = (
            ProtobufReader(source, options.message, options.proto_paths)
            if format == "protobuf"
            else _READERS[format](source)
        )
        read = (validate(DatasetContract, draft, reader.at(draft), problems) for draft in reader.read())
        contracts, losses = [each for each in read if each], reader.losses.lines()
        problems += (problem for each in contracts for problem in dataset_problems(each, "duckdb"))
    if problems or not contracts:
        raise InvalidError(problems or Problem("describes no table", Location(source.name)))
    return contracts, losses


def _read_odcs(source: SchemaFile, problems: list[Problem]) -> list[DatasetContract]:
    from semantic.formats.odcs import read_odcs

    documents = parse_yaml(source.text, source.name, problems)
    return [
        contract
        for each in documents
        if isinstance(each, LocatedDict)
        for contract in read_odcs(each, problems)
    ]


def _subject(subject: str, url: str) -> tuple[SchemaFile, str]:
    schema = open_registry(url).fetch(subject)
    if schema is None:
        hint = None if subject.endswith("-value") else f"a topic's subject is usually `{subject}-value`"
        raise invalid(f"the registry has no subject `{subject}`", hint=hint)
    if schema.type not in _SCHEMA_TYPES:
        raise EvaluationError(f"`{subject}` is not Avro, Protobuf or JSON Schema")
    return SchemaFile(subject, schema.text, references=schema.references), _SCHEMA_TYPES[schema.type]


def _format_of(source: SchemaFile) -> str:
    suffix = Path(source.name).suffix.lower()
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix == ".json" or source.text.lstrip().startswith(("{", "[")):
        document = parse_json(source.text, source.name)
        if isinstance(document, list) or (isinstance(document, dict) and "fields" in document):
            return "avro"
        return "odcs" if isinstance(document, dict) and "apiVersion" in document else "jsonschema"
    for format, start in (
        ("odcs", "(apiVersion|kind):"),
        ("dbt", "(models|sources):"),
        ("protobuf", "syntax *="),
    ):
        if re.search(f"^{start}", source.text, re.MULTILINE):
            return format
    hint = "name it with --from: avro, protobuf, jsonschema, dbt or odcs"
    raise invalid("its format cannot be told", Location(source.name), hint)


def _selected(contracts: list[DatasetContract], dataset: str | None) -> list[DatasetContract]:
    """`--dataset` names the only table, or picks one of several by the last part of its name."""
    if not dataset or len(contracts) == 1:
        return contracts
    wanted = dataset.lower()
    matches = [each for each in contracts if each.dataset.lower() == wanted] or [
        each for each in contracts if each.dataset.lower().split(".")[-1] == wanted.split(".")[-1]
    ]
    if len(matches) != 1:
        hint = "use one of: " + ", ".join(each.dataset for each in contracts)
        raise invalid(f"`{dataset}` does not pick one of the file's tables", hint=hint)
    return matches


def _adopted(contract: DatasetContract, source: SchemaFile, options: ImportOptions) -> DatasetContract:
    """Under `meta` stays only what publishing it again could not work out from its name."""
    dataset = options.dataset or (contract.dataset if source.path else source.stem)
    meta = {key: value for key, value in contract.meta.items() if (key, value) != ("avro_name", dataset)}
    contract = contract.model_copy(
        update={"dataset": dataset, "owner": tuple(options.owners) or contract.owner, "meta": meta}
    )
    if source.path or subject_of(contract) == source.name:
        return contract
    return contract.model_copy(update={"meta": meta | {"subject": source.name}})
