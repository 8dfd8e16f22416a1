"""The results of the market tools."""
