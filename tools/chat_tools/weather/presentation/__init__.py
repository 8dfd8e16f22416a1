"""Formats weather results as answers, summaries and cards."""
