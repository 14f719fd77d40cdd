import pytest

CONTRACT = """
dataset: raw.events
version: 1.0.0
owner: growth
schema:
  - {name: id, type: integer, required: true, unique: true}
  - {name: status, type: string, enum: [open, paid]}
  - {name: amount, type: "decimal(8,2)", constraints: [">= 0"]}
  - {name: score, type: double, constraints: ["> 0"], where: "status = 'paid'"}
  - {name: email, type: string, format: email, pii_classification: contact_info}
  - {name: is_test, type: boolean}
  - {name: day, type: date}
  - {name: sent_at, type: timestamp}
  - {name: tags, type: "array<integer>"}
  - name: address
    type: struct
    fields:
      - {name: city, type: string, required: true}
      - {name: floor, type: integer, constraints: ["< 100"]}
conditions:
  - {name: paid has an amount, sql: "status <> 'paid' or amount is not null"}
"""


@pytest.fixture
def events(store):
    store.write("contracts/events.yml", CONTRACT)
    return store


@pytest.fixture
def orders(store):
    """A contract on the table that the metrics read."""
    fields = "[{name: order_id, type: integer, required: true}, {name: order_status, enum: [confirmed]}]"
    store.write(
        "contracts/orders.yml", f"dataset: raw.orders\nversion: 1.0.0\nowner: supply\nschema: {fields}\n"
    )
    return store
