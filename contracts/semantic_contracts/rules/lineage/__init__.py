"""Rules on a metric's path."""
