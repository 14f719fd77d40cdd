"""Semantic models and metrics, compiled into sqlglot trees that give MetricFlow's answers."""
