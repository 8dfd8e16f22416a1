"""Parsers for dates and times."""
