"""The forms in which results are shown."""
