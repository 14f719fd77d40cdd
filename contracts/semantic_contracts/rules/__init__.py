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

_ON_TABLES: tuple[type[Rule], ...] = (
    DatasetSchemaRule,
    DeclaredColumnRule,
    ValueSetRule,
    RequiredRule,
    UniqueRule,
    ConstraintRule,
    ConditionRule,
    PatternRule,
    ReferenceRule,
    CardinalityRule,
    DistributionRule,
    VolumeRule,
    DatasetFreshnessRule,
    RetentionRule,
    DualWriteRule,
    UntestableRule,
    NewColumnRule,
    PiiClassRule,
)


def rule_classes(*, has_metrics: bool = True, sources_only: bool = False) -> tuple[type[Rule], ...]:
    """The rules on metrics take a tenth of a small run to import, and a project may have only datasets."""
    if not has_metrics:
        return _ON_TABLES if sources_only else (*_ON_TABLES, DeprecationRule)
    from semantic_contracts.rules.drift.rule import SemanticDriftRule
    from semantic_contracts.rules.ledger.rule import RestatementRule
    from semantic_contracts.rules.lineage.change import BrokenMetricRule, LineageChangeRule, RemovedMetricRule
    from semantic_contracts.rules.lineage.mismatch import LineageMismatchRule
    from semantic_contracts.rules.metrics.anomaly import AnomalyRule
    from semantic_contracts.rules.metrics.max_change import MaxChangeRule
    from semantic_contracts.rules.metrics.value_range import OverallRangeRule, PeriodRangeRule
    from semantic_contracts.rules.tables.builds import BuildFreshnessRule, BuildStatusRule
    from semantic_contracts.rules.tables.freshness import SourceFreshnessRule
    from semantic_contracts.rules.watch.fault import DataFaultRule
    from semantic_contracts.rules.watch.stale_build import StaleBuildRule

    place = _ON_TABLES.index(DatasetFreshnessRule)  # Of two findings on one table, the first gives its words.
    on_sources: tuple[type[Rule], ...] = (
        *_ON_TABLES[:place],
        SemanticDriftRule,
        SourceFreshnessRule,
        *_ON_TABLES[place:],
        DataFaultRule,
    )
    if sources_only:
        return MetricSourcesRule, *on_sources
    on_lineage = LineageChangeRule, RemovedMetricRule, BrokenMetricRule, LineageMismatchRule
    on_builds = BuildStatusRule, BuildFreshnessRule, StaleBuildRule
    on_values = OverallRangeRule, PeriodRangeRule, MaxChangeRule, AnomalyRule, RestatementRule
    return (
        MetricInputsRule,
        *on_sources,
        *on_lineage,
        DeprecationRule,
        PiiDimensionRule,
        *on_builds,
        *on_values,
    )
