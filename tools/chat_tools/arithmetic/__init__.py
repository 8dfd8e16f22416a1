"""Arithmetic on numbers, units of measure and dates."""
