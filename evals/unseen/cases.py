"""Loads the labelled turns of one half."""

from itertools import groupby
from pathlib import Path

from evals.questions.fixtures import read_tsv
from evals.questions.labels import Case, read_dialogues

DATA_DIRECTORY = Path(__file__).parent
SET_NAMES = ("dialogues", "rows", "tasks")


def load_dialogues(half: str, questions_directory: Path) -> dict[str, list[Case]]:
    """Return the dialogues of `half` by key. `questions_directory` has dialogues.tsv and real.tsv."""
    directory = DATA_DIRECTORY / half
    dialogues = {}
    rows = _read_labelled_rows(directory / "dialogues.tsv", questions_directory / "dialogues.tsv")
    for dialogue_number, group in groupby(rows, key=lambda row: row[1][0]):
        dialogues[f"dialogues-{dialogue_number}"] = [
            Case("dialogues", cells[-1], label) for _, cells, label in group
        ]
    for line_number, cells, label in _read_labelled_rows(
        directory / "rows.tsv", questions_directory / "real.tsv"
    ):
        dialogues[f"rows-{line_number}"] = [Case("rows", cells[-1], label)]
    for number, dialogue in enumerate(read_dialogues(directory / "tasks.tsv", "tasks"), 1):
        dialogues[f"tasks-{number}"] = dialogue
    return dialogues


def _read_labelled_rows(labels_path: Path, questions_path: Path) -> list[tuple[str, list[str], str]]:
    """Return each line number in `labels_path`, that line's cells in `questions_path`, and its label."""
    lines = questions_path.read_text("utf-8").split("\n")
    return [(number, lines[int(number) - 1].split("\t"), label) for number, label in read_tsv(labels_path)]
