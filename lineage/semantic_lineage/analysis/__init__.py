"""What lineage can tell: changes, compared values, impact and the graph."""
