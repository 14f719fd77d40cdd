"""The stages of a run, which the commands put together."""
