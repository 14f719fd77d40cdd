"""Keeps each metric's ledger, and holds its closed months to it."""
