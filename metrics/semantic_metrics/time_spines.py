"""dbt's time spines: models that hold one row for each period."""

from semantic_metrics.grains import Grain
from semantic_metrics.resources import Named
from semantic_metrics.spec import Spec


class CustomGranularity(Named):
    column_name: str | None = None


class TimeSpine(Spec):
    """A model's `time_spine:` block, with the model's name and the `granularity` of the block's column."""

    model: str
    standard_granularity_column: str
    granularity: Grain = Grain.DAY
    custom_granularities: tuple[CustomGranularity, ...] = ()
