"""Rules on a whole table: its schema, its age and its guarantees."""
