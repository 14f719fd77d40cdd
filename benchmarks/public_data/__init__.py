"""The benchmark of the watch on public data."""
