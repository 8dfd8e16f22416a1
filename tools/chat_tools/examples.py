"""Locates the guided strategy's examples for the built-in tools."""

from pathlib import Path


def list_example_paths() -> list[Path]:
    """Return the examples.txt of each subject."""
    return sorted(Path(__file__).parent.glob("*/examples.txt"))
