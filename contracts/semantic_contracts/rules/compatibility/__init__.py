"""Rules that compare contracts with their earlier versions."""

from semantic_contracts.rules.base import Rule
from semantic_contracts.rules.compatibility.datasets import (
    CompatibilityRule,
    PublishedVersionRule,
    RegistryRule,
)
from semantic_contracts.rules.compatibility.metrics import ContractChangeRule, RemovedInputsRule
from semantic_contracts.rules.compatibility.notices import ConsumerNoticeRule, EnumDriftRule
from semantic_contracts.rules.lineage.change import BrokenMetricRule, LineageChangeRule

EVOLUTION_RULES: tuple[type[Rule], ...] = (
    CompatibilityRule,
    PublishedVersionRule,
    RegistryRule,
    EnumDriftRule,
    ConsumerNoticeRule,
)
DIFF_RULES: tuple[type[Rule], ...] = (
    BrokenMetricRule,
    RemovedInputsRule,
    LineageChangeRule,
    ContractChangeRule,
    *EVOLUTION_RULES,
)
