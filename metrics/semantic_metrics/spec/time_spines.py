"""dbt's time spines: models that hold one row for each period."""

from semantic_metrics.spec.base import Spec
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.resources import Named


class CustomGranularity(Named):
    column_name: str | None = None


class TimeSpine(Spec):
    """A model's `time_spine:` block, with the model's name and the `granularity` of the block's column."""

    model: str
    standard_granularity_column: str
    granularity: Grain = Grain.DAY
    custom_granularities: tuple[CustomGranularity, ...] = ()
