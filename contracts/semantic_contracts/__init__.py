"""Contracts on metrics and tables: what to measure, and the verdict on it."""
