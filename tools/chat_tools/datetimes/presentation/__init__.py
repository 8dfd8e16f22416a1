"""Formats the results of the date and time tools as summaries, answers and cards."""
