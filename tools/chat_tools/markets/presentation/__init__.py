"""Formats the results of the market tools as summaries, answers and cards."""
