"""Reads a project from disk, and reports every mistake in it in one pass."""
