"""One adapter for each way of reaching a warehouse."""
