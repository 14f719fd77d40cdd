"""Checks as steps of an orchestrator. The names in `airflow.__all__` and `dagster.__all__` are public."""
