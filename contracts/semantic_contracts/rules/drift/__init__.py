"""Implied contracts: the values that a metric's SQL names keep occurring as they did."""
