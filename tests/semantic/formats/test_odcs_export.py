import random

import pytest
import yaml

from semantic.formats.odcs import read_odcs, write_odcs
from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.serialize import document_of

SCOPES = {"where": ["id > 0"], "window": ["7 days", "90 minutes"], "tolerance": ["0", "3", "0.1%"]}
FIELD = {
    "type": ["string", "integer", "decimal(12,2)", "date", "timestamptz", "uuid", "json", "struct", "int[]"],
    "required": [True],
    "unique": [True],
    "enum": [["NO", "010", "1.50", None], ["null", "it's", ""]],
    "constraints": [
        [">= 0", "< 9.5"],
        ["between 1 and 5"],
        ["id % 2 = 0", ">= '2020-01-01'"],
        ["> 1", "> 2"],
    ],
    "pattern": [r"^\d+$"],
    "format": ["email", "phone"],
    "references": ["raw.users.id", "crm.people.id", "dim_users.id"],
    "distribution": [{"mean": "50%", "grain": "week"}],
    "pii_classification": ["none", "contact_info"],
    "description": ["Some: text"],
    "number": [7],
    "default": [None, "010"],
    "deprecated": [True, {"remove_after": "2026-05-01", "replaced_by": "id"}],
    "owner": ["finance"],
    "meta": [{"unit": "EUR", "tags": ["money"], "businessName": "Total"}],
}
GUARANTEES = {
    "freshness": ["4 hours", "1 day", "available within 15 minutes of order completion", "by 06:00 daily"],
    "retention": ["90 days", "6 months"],
    "uniqueness": ["id is unique", ["id", "day"], [["id", "day"], ["code"]]],
    "row_count": [{"min": 1}, {"max": 9}, {"min": 1, "max": 9}, {"min": 4, "max": 4}],
}
CONDITIONS = [
    "(a < b) or (b is null)",
    {"name": "paid", "description": "Mostly.", "sql": "paid", "tolerance": "2.5%"},
    {"sql": "a > 0", "window": "2 days"},
    {"query": "select avg(a) from {{ this }}", "min": "0.5"},
]
TABLE = {
    "version": ["2.1.0"],
    "owner": ["data", ["data", "growth"]],
    "description": ["One row for each order."],
    "loaded_at_field": ["_loaded_at", "cast(day as timestamp)"],
    "extra_columns": ["fail"],
    "consumers": [[{"team": "finance", "usage": "reports", "version": 2}]],
    "compatibility": ["full"],
    "sign_offs": [{"3.0.0": ["finance"]}],
    "retired": [["old"]],
    "severity": [{"required": "warn", "volume": "off"}],
    "unchecked": [[{"reason": "is prose"}]],
    "meta": [{"domain": "sales", "ingestion": {"tool": "kafka"}}],
}


def some(chance, choices, share):
    return {key: chance.choice(values) for key, values in choices.items() if chance.random() < share}


def some_fields(chance, depth=0):
    return [
        {"name": name, **some(chance, FIELD, 0.4), **some(chance, SCOPES, 0.15)}
        | ({"fields": some_fields(chance, depth + 1)} if depth < 2 and chance.random() < 0.2 else {})
        for name in chance.sample(["id", "order", "Total Price", "code"], 2)
    ]


def read_back(document):
    problems = []
    contracts = read_odcs(parse_yaml(yaml.safe_dump(document), "out.yaml", problems)[0], problems)
    assert problems == []
    return contracts[0]


def unordered(value):
    """The order of constraints and conditions has no meaning."""
    if isinstance(value, list):
        return [unordered(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: sorted(item, key=str) if key in ("constraints", "conditions") else unordered(item)
        for key, item in value.items()
    }


@pytest.mark.parametrize("seed", range(60))
def test_what_is_written_reads_back_the_same(seed):
    chance = random.Random(seed)
    contract = DatasetContract.model_validate(
        {
            "dataset": chance.choice(["raw.orders", "fct_orders"]),
            "schema": some_fields(chance),
            "guarantees": some(chance, GUARANTEES, 0.6),
            "conditions": chance.sample(CONDITIONS, chance.randrange(4)),
            **some(chance, TABLE, 0.5),
            **some(chance, SCOPES, 0.05),
        }
    )
    # The standard demands these two of every document.
    expected = document_of(contract) | {"meta": contract.meta | {"id": contract.dataset, "status": "active"}}
    assert unordered(document_of(read_back(write_odcs(contract)[0]))) == unordered(expected)


def test_usual_rules_use_the_standards_own_keys():
    field = {"name": "amount", "type": "integer", "required": True, "constraints": [">= 0"]}
    written = {"dataset": "raw.orders", "schema": [field], "guarantees": {"freshness": "4h"}}
    document, losses = write_odcs(DatasetContract.model_validate(written))
    assert losses == []
    assert document["slaProperties"] == [{"property": "latency", "value": 4, "unit": "h"}]
    [amount] = document["schema"][0]["properties"]
    assert (amount["required"], amount["logicalTypeOptions"]) == (True, {"minimum": 0})


def test_a_rule_on_some_rows_is_not_promised_of_all():
    field = {"name": "paid_at", "required": True, "where": "is_paid"}
    document, [loss] = write_odcs(DatasetContract.model_validate({"dataset": "orders", "schema": [field]}))
    assert "required" not in document["schema"][0]["properties"][0]
    assert "`required`, `where` of the field `paid_at`" in loss
