"""The options of a benchmark run, and the installation of the chat-cli variants that it compares."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

REPOSITORY_DIRECTORY = Path(__file__).parents[1]
INSTALL_DIRECTORY = Path(__file__).with_name(".work")


class Variant(NamedTuple):
    """A chat-cli executable to measure. `label` is only displayed, and need not be unique."""

    label: str
    executable: str


CURRENT_VARIANT = Variant("chat-cli", str(Path(sys.executable).with_name("chat-cli")))


class RunOptions(NamedTuple):
    variants: list[Variant]  # the first is the baseline of every ratio
    row_filters: list[str]
    round_count: int

    @property
    def labels(self) -> list[str]:
        return [variant.label for variant in self.variants]

    def has_selected_row(self, row_names: Iterable[str]) -> bool:
        """Return whether one of `row_names` contains one of `row_filters`, or there is no filter."""
        filters = self.row_filters or [""]
        return any(text in row_name for row_name in row_names for text in filters)


def resolve_variant(reference: str) -> Variant:
    """Return the variant for `reference`: an executable's path, or a commit, which is installed on first use.

    Raises ValueError if `reference` is neither.
    """
    path = Path(reference)
    if path.is_file() and os.access(path, os.X_OK):
        return Variant(reference, str(path.absolute()))
    # Installations are keyed by hash, because a name such as HEAD moves.
    command = ["git", "rev-parse", "--verify", "--short=7", "--end-of-options", f"{reference}^{{commit}}"]
    process = subprocess.run(command, cwd=REPOSITORY_DIRECTORY, capture_output=True, text=True)
    if process.returncode:
        raise ValueError(f"{reference!r} is neither an executable file nor a commit")
    commit_hash = process.stdout.strip()
    executable = INSTALL_DIRECTORY / commit_hash / "bin/chat-cli"
    install_in_venv(executable, f"git+{REPOSITORY_DIRECTORY.as_uri()}@{commit_hash}")
    return Variant(reference, str(executable))


def install_in_venv(executable: Path, *requirements: str) -> None:
    """Unless `executable` (VENV/bin/NAME) exists, create its venv and install `requirements` there."""
    if not executable.exists():
        subprocess.run([sys.executable, "-m", "venv", executable.parents[1]], check=True)
        subprocess.run([executable.with_name("pip"), "install", "-q", *requirements], check=True)
