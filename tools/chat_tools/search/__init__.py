"""Web search, which needs no key."""
