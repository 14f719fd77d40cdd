"""Where the data is: one interface, a thin adapter for each engine, and files as tables."""
