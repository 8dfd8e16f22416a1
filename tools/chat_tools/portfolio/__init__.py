"""The user's holdings."""
