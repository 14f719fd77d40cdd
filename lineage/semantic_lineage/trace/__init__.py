"""Lineage across models, and fingerprints of the logic on a path."""
