"""Finds contracts that sit where nothing reads them. `meta` is free-form, so no key of it is unknown."""

from collections.abc import Iterator
from difflib import get_close_matches

from semantic.project.validation import validate
from semantic_contracts.metric_contract import MetricContract
from semantic_lineage.problems import Problem
from semantic_metrics.spec import LocatedDict, only

_SPELLINGS = ("contracts", "metric_contracts")
_RULES = ("source_columns", "value_range", "max_change", "anomaly", "freshness_sla_hours")


def misplaced_contracts(meta: LocatedDict) -> Iterator[Problem]:
    """Only what would be a valid rule, since a team's own `meta` may use the same words."""
    for key in _rules_in(meta):
        # A team may well note its own SLA under that name.
        if key != "freshness_sla_hours" or "contracts" in meta:
            yield Problem(f"`{key}` is not read here", meta.origin.of(key), "indent it under `contracts:`")
    for key, value in meta.items():
        is_near = key != "contracts" and get_close_matches(key.lower(), _SPELLINGS, cutoff=0.85)
        if is_near and isinstance(value, LocatedDict) and _rules_in(value):
            yield Problem(
                f"the rules under `{key}` are not read", meta.origin.of(key), "did you mean `contracts`?"
            )


def _rules_in(mapping: LocatedDict) -> list[str]:
    return [
        key
        for key in _RULES
        if mapping.get(key)
        and (key == "freshness_sla_hours" or not isinstance(mapping[key], str))
        and validate(MetricContract, only(mapping, key), mapping.origin.location, [])
    ]
