"""One file for each kind of rule."""

from semantic_contracts.rule import Rule
from semantic_contracts.rules.anomaly import NoAnomaly
from semantic_contracts.rules.builds import BuildIsRecent, BuildSucceeded
from semantic_contracts.rules.drift import NoDrift
from semantic_contracts.rules.freshness import SourceFreshness
from semantic_contracts.rules.lineage_change import LineageChange
from semantic_contracts.rules.lineage_mismatch import LineageMismatch
from semantic_contracts.rules.max_change import ChangeLimit
from semantic_contracts.rules.presence import DeclaredColumnExists, MetricInputsExist, MetricSourcesExist
from semantic_contracts.rules.reference import Reference
from semantic_contracts.rules.required import Required
from semantic_contracts.rules.restatement import PastStands
from semantic_contracts.rules.review import KeepsItsContract, KeepsItsInputs
from semantic_contracts.rules.unique import Unique
from semantic_contracts.rules.value_range import InRange
from semantic_contracts.rules.value_set import ValueSet

CHECK_RULES: tuple[type[Rule], ...] = (
    MetricInputsExist,
    DeclaredColumnExists,
    LineageChange,
    LineageMismatch,
    ValueSet,
    NoDrift,
    Required,
    Unique,
    Reference,
    SourceFreshness,
    BuildSucceeded,
    BuildIsRecent,
    InRange,
    ChangeLimit,
    NoAnomaly,
    PastStands,
)
DIFF_RULES: tuple[type[Rule], ...] = (KeepsItsInputs, LineageChange, KeepsItsContract)
SOURCE_RULES: tuple[type[Rule], ...] = (
    MetricSourcesExist,
    DeclaredColumnExists,
    ValueSet,
    NoDrift,
    Required,
    Unique,
    Reference,
    SourceFreshness,
)
