"""`semantic serve`: the report, live, where owners can act."""
