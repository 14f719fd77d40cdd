"""Column lineage: what each column of a query depends on, and what changed since it was approved."""
