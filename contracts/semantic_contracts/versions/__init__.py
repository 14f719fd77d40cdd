"""How a dataset contract changes from one version to the next, and whom that concerns."""
