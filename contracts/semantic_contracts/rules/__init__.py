"""One file for each kind of rule."""

from semantic_contracts.rules.base import Rule
from semantic_contracts.rules.columns.constraint import ConditionRule, ConstraintRule
from semantic_contracts.rules.columns.deprecation import DeprecationRule, DualWriteRule
from semantic_contracts.rules.columns.distribution import DistributionRule
from semantic_contracts.rules.columns.pattern import PatternRule
from semantic_contracts.rules.columns.pii import NewColumnRule, PiiClassRule, PiiDimensionRule
from semantic_contracts.rules.columns.reference import CardinalityRule, ReferenceRule
from semantic_contracts.rules.columns.required import RequiredRule
from semantic_contracts.rules.columns.unique import UniqueRule
from semantic_contracts.rules.columns.value_set import ValueSetRule
from semantic_contracts.rules.drift.rule import SemanticDriftRule
from semantic_contracts.rules.ledger.rule import RestatementRule
from semantic_contracts.rules.lineage.change import BrokenMetricRule, LineageChangeRule, RemovedMetricRule
from semantic_contracts.rules.lineage.mismatch import LineageMismatchRule
from semantic_contracts.rules.metrics.anomaly import AnomalyRule
from semantic_contracts.rules.metrics.max_change import MaxChangeRule
from semantic_contracts.rules.metrics.value_range import OverallRangeRule, PeriodRangeRule
from semantic_contracts.rules.tables.builds import BuildFreshnessRule, BuildStatusRule
from semantic_contracts.rules.tables.freshness import SourceFreshnessRule
from semantic_contracts.rules.tables.guarantees import (
    DatasetFreshnessRule,
    RetentionRule,
    UntestableRule,
    VolumeRule,
)
from semantic_contracts.rules.tables.schema import (
    DatasetSchemaRule,
    DeclaredColumnRule,
    MetricInputsRule,
    MetricSourcesRule,
)
from semantic_contracts.rules.watch.fault import DataFaultRule
from semantic_contracts.rules.watch.stale_build import StaleBuildRule

_ON_TABLES: tuple[type[Rule], ...] = (
    DatasetSchemaRule,
    DeclaredColumnRule,
    ValueSetRule,
    SemanticDriftRule,
    RequiredRule,
    UniqueRule,
    ConstraintRule,
    ConditionRule,
    PatternRule,
    ReferenceRule,
    CardinalityRule,
    DistributionRule,
    VolumeRule,
    SourceFreshnessRule,
    DatasetFreshnessRule,
    RetentionRule,
    DualWriteRule,
    UntestableRule,
    NewColumnRule,
    PiiClassRule,
    DataFaultRule,
)
_ON_METRICS: tuple[type[Rule], ...] = (
    LineageChangeRule,
    RemovedMetricRule,
    BrokenMetricRule,
    LineageMismatchRule,
    DeprecationRule,
    PiiDimensionRule,
    BuildStatusRule,
    BuildFreshnessRule,
    StaleBuildRule,
    OverallRangeRule,
    PeriodRangeRule,
    MaxChangeRule,
    AnomalyRule,
    RestatementRule,
)
CHECK_RULES: tuple[type[Rule], ...] = (MetricInputsRule, *_ON_TABLES, *_ON_METRICS)
SOURCE_RULES: tuple[type[Rule], ...] = (MetricSourcesRule, *_ON_TABLES)
