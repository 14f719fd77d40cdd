"""One file for each kind of rule."""

from semantic_contracts.rule import Rule
from semantic_contracts.rules.anomaly import NoAnomaly
from semantic_contracts.rules.builds import BuildIsRecent, BuildSucceeded
from semantic_contracts.rules.constraint import MeetsCondition, MeetsConstraints
from semantic_contracts.rules.deprecation import HeirAgrees, NoLongerRead
from semantic_contracts.rules.distribution import KeepsItsDistribution
from semantic_contracts.rules.drift import NoDrift
from semantic_contracts.rules.freshness import SourceFreshness
from semantic_contracts.rules.lineage_change import LineageChange
from semantic_contracts.rules.lineage_mismatch import LineageMismatch
from semantic_contracts.rules.max_change import ChangeLimit
from semantic_contracts.rules.pattern import MatchesPattern
from semantic_contracts.rules.pii import ClassHolds, NoNewColumn, NoPersonalDimension
from semantic_contracts.rules.presence import DeclaredColumnExists, MetricInputsExist, MetricSourcesExist
from semantic_contracts.rules.reference import Cardinality, Reference
from semantic_contracts.rules.required import Required
from semantic_contracts.rules.table_guarantees import GuaranteedFreshness, Retention, Untestable, Volume
from semantic_contracts.rules.table_schema import KeepsItsSchema
from semantic_contracts.rules.unique import Unique
from semantic_contracts.rules.value_range import InRange
from semantic_contracts.rules.value_set import ValueSet

_ON_TABLES: tuple[type[Rule], ...] = (
    KeepsItsSchema,
    DeclaredColumnExists,
    ValueSet,
    NoDrift,
    Required,
    Unique,
    MeetsConstraints,
    MeetsCondition,
    MatchesPattern,
    Reference,
    Cardinality,
    KeepsItsDistribution,
    Volume,
    SourceFreshness,
    GuaranteedFreshness,
    Retention,
    HeirAgrees,
    Untestable,
    NoNewColumn,
    ClassHolds,
)
_ON_METRICS: tuple[type[Rule], ...] = (
    LineageChange,
    LineageMismatch,
    NoLongerRead,
    NoPersonalDimension,
    BuildSucceeded,
    BuildIsRecent,
    InRange,
    ChangeLimit,
    NoAnomaly,
)
CHECK_RULES: tuple[type[Rule], ...] = (MetricInputsExist, *_ON_TABLES, *_ON_METRICS)
SOURCE_RULES: tuple[type[Rule], ...] = (MetricSourcesExist, *_ON_TABLES)
