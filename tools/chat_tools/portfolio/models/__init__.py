"""The results of get_portfolio. All sums are in their `currency`."""
