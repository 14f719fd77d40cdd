"""Where data enters: single records, and landed batches."""
