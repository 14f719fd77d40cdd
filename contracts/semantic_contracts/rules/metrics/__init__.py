"""Rules on a metric's value."""
