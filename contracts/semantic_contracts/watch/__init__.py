"""Finds the marks that a broken pipeline leaves in a table's rows, and what they do to the metrics."""
