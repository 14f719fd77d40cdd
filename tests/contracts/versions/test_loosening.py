"""A column's rule is loosened in the same way, and in the same words, whichever contract holds it."""

import pytest

from semantic_contracts.spec.dataset import DatasetField
from semantic_contracts.spec.metric import MetricContract
from semantic_contracts.versions.loosening import field_loosenings, metric_loosenings


def in_a_dataset(old, new):
    return list(
        field_loosenings(*(DatasetField.model_validate({"name": "x", **each}) for each in (old, new)))
    )


def in_a_metric(old, new):
    contracts = ({"source_columns": [{"table": "t", "column": "x", **each}]} for each in (old, new))
    return [
        text.removeprefix("t.x: ")
        for text in metric_loosenings(*map(MetricContract.model_validate, contracts))
    ]


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        ({"unique": True}, {}),
        ({"constraints": ">= 5"}, {"constraints": ">= 0"}),
        ({"constraints": "> 0"}, {"constraints": ">= 0"}),
        ({"pattern": "^a"}, {}),
        ({"enum": ["a"]}, {}),
        ({"distribution": {"mean": 5}}, {"distribution": {"mean": 50}}),
        ({"unique": True, "tolerance": "1%"}, {"unique": True, "tolerance": "2%"}),
        ({"unique": True}, {"unique": True, "where": "a = 1"}),
        ({"unique": True, "window": "7 days"}, {"unique": True, "window": "1 day"}),
        ({"pii_classification": "financial"}, {"pii_classification": "none"}),
    ],
)
def test_only_the_way_from_strict_to_loose_is_reported(strict, loose):
    assert in_a_dataset(strict, loose) == in_a_metric(strict, loose) != []
    assert in_a_dataset(loose, strict) == in_a_metric(loose, strict) == []
