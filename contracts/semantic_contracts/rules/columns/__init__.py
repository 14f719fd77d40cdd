"""Rules on what a column holds."""
