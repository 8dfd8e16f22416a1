"""Parsers for the currencies, symbols, units, expressions and times that users type."""
