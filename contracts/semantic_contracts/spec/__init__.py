"""Contracts as they are written: on a metric, on a dataset and on a field."""
