"""Reads the data tables that are stored beside modules."""

from pathlib import Path


def read_table(module_path: str, file_name: str) -> list[list[str]]:
    """Return the "|"-separated rows of `file_name`, which is beside `module_path`, without "#" lines."""
    lines = Path(module_path).with_name(file_name).read_text(encoding="utf-8").splitlines()
    return [line.split("|") for line in lines if not line.startswith("#")]
