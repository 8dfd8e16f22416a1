"""The language of plans: its parser, its interpreter, and the text of its results."""
