"""Saving, loading and exporting conversations."""
