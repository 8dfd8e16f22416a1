"""Times, dates and meetings across time zones."""
