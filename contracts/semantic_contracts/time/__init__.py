"""Stretches of time, and the columns that place rows in them."""
