"""`semantic init`: contracts proposed from the data and from dbt's tests."""
