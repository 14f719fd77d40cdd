"""dbt's YAML for semantic models and metrics, in both of its spellings."""
