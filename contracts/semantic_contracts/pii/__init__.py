"""Guesses whether a value or a column holds personal data."""
