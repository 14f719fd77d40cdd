from tests.support.inbox import serving
from tests.support.registry import RegistryServer

MONEY = 'syntax = "proto3";\npackage shop.v1;\nmessage Money { int64 cents = 1; reserved 2; }\n'
ORDER = """syntax = "proto3";
package shop.v1;
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "shop/v1/money.proto";
message Line { string sku = 1; }
// One order,
// as placed.
message Order {
  reserved 4 to 5, 1000 to max;
  reserved "total";
  enum Status { UNKNOWN = 0; NO = 1; }
  string id = 1;  // Its key.
  Status status = 2 [deprecated = true];
  google.protobuf.Timestamp at = 3;
  google.protobuf.Int64Value user_id = 6;
  Money price = 7;
  repeated Line lines = 8;
  map<string, bytes> labels = 9;
  oneof payment { string card = 10; string iban = 11; }
  optional Order parent = 12;
}
message Refund { string id = 1; }
"""


def test_a_message_becomes_a_contract(converter):
    converter.write("protos/shop/v1/money.proto", MONEY)
    contract, fields, lost = converter.imported("protos/shop/v1/order.proto", ORDER)
    assert (contract["dataset"], contract["description"]) == ("shop.v1.order", "One order,\nas placed.")
    assert contract["retired"] == ["4", "5", "total", "price.2"]
    assert fields["id"] == {"name": "id", "number": "1", "type": "string", "description": "Its key."}
    assert (fields["status"]["enum"], fields["status"]["deprecated"]) == (["UNKNOWN", "NO"], "true")
    assert fields["price"]["fields"] == [{"name": "cents", "number": "1", "type": "bigint"}]
    assert [fields[name]["type"] for name in ("at", "user_id", "lines", "labels")] == [
        "timestamp",
        "bigint",
        "array<struct<sku string>>",
        "map<string, blob>",
    ]
    for loss in ("shop.v1.Refund", "1000 to", "`payment` is set: card, iban", "itself: parent"):
        assert loss in lost


def test_proto2_has_required_fields_and_defaults(converter):
    text = 'syntax = "proto2"; message A {} message B { required int32 n = 1 [default = 7]; }'
    _, fields, _ = converter.imported("b.proto", text, "--message B")
    assert (fields["n"]["required"], fields["n"]["default"]) == ("true", "7")
    assert "has no message `C`" in converter.refusal("b.proto", text, "--message C")


def test_the_compilers_errors_keep_their_lines(converter):
    said = converter.refusal(
        "bad.proto", 'syntax = "proto3";\nmessage A {\n  int32 a = 1;\n  int32 b = 1;\n}'
    )
    assert "already been used" in said
    assert "bad.proto:4" in said
    assert "--proto-path" in converter.refusal("order.proto", ORDER)


def test_a_registrys_references_are_imports(converter):
    with serving(RegistryServer()) as server:
        server.add("money", MONEY, schemaType="PROTOBUF")
        for subject, name in (("good", "shop/v1/money.proto"), ("bad", "../money.proto")):
            needs = [{"name": name, "subject": "money", "version": 1}]
            server.add(subject, ORDER, schemaType="PROTOBUF", references=needs)
        assert "name: cents" in converter.run(f"contract import good --registry {server.url}").stdout
        assert "not a plain relative" in converter.run(f"contract import bad --registry {server.url}").stderr
