"""Look-ups of places and time zones."""
