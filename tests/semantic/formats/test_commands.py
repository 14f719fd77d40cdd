import json
import subprocess
import sys

import fastavro
import pytest

from semantic.io.extras import install_command

AVRO = '{"type": "record", "name": "orders", "fields": [{"name": "id", "type": "long"}]}'
CONTRACT = """
dataset: raw.order-lines
version: 1.2.0
owner: orders-team
schema:
  - {name: unit price, type: number, required: true, constraints: [">= 0"], default: free}
  - {name: unit_price, type: interval, unique: true}
  - {name: status, type: string, enum: [in transit, done]}
  - {name: anything}
guarantees: {freshness: 4 hours}
"""


def test_an_import_is_readable_and_overwrites_nothing(converter):
    converter.write("schema.json", AVRO)
    command = "contract import schema.json --owner data --output contracts/orders.yml"
    assert converter.run(command).exit_code == 0
    assert converter.run(f"{command} --dataset other").exit_code == 2
    assert converter.read("contracts/orders.yml") == (
        "dataset: orders\nowner: data\nschema:\n  - {name: id, type: bigint, required: true}\n"
    )


def test_a_file_that_is_missing_or_of_no_known_format_is_refused(converter):
    assert "--from" in converter.refusal("notes.txt", "hello")
    assert converter.run("contract import gone.avsc").exit_code == 2
    for format in ("avro", "jsonschema", "dbt", "odcs"):
        assert "empty.txt:1" in converter.refusal("empty.txt", "", f"--from {format}")


@pytest.mark.parametrize(
    ("extra", "module"),
    [
        ("avro", "fastavro"),
        ("protobuf", "grpc_tools.protoc"),
        ("jsonschema", "semantic.formats.json_schema_references"),
    ],
)
def test_a_missing_library_gives_its_install_command(converter, monkeypatch, extra, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert install_command(extra) in " ".join(converter.refusal("s", AVRO, f"--from {extra}").split())


def test_no_library_is_imported_before_it_is_needed():
    script = (
        "import sys; from semantic.commands.datasets import export_contract, import_contract;"
        " print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"fastavro", "grpc_tools", "google.protobuf", "jsonschema"} & set(loaded)


def test_an_avro_export_is_valid_and_says_what_it_loses(converter):
    converter.adopt(CONTRACT)
    result = converter.run("contract export RAW.ORDER-LINES --to avro")
    schema = fastavro.parse_schema(json.loads(result.stdout))
    assert [field["name"] for field in schema["fields"]] == [
        "unit_price_",
        "unit_price",
        "status",
        "anything",
    ]
    for loss in (
        "`owner`",
        "`guarantees.freshness`",
        "`unique`: unit_price",
        "a default",
        "`interval`",
        "`enum`",
    ):
        assert loss in result.stderr
    assert converter.run("contract export raw.orders --to avro").exit_code == 2


def test_odcs_goes_both_ways(converter):
    converter.adopt(CONTRACT)
    exported = converter.run("contract export raw.order-lines --to odcs").stdout
    contract, fields, _ = converter.imported("orders.odcs.yaml", exported)
    assert (contract["dataset"], contract["version"]) == ("raw.order-lines", "1.2.0")
    assert fields["status"]["enum"] == ["in transit", "done"]
