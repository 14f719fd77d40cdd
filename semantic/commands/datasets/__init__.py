"""Importing, exporting and publishing dataset contracts."""
