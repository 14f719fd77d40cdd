"""Delivers the outbox to the owners' channels."""
