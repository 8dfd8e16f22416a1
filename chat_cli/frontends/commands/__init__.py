"""The dispatch of input lines, and the client's own slash commands."""
