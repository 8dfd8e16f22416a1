"""Ask the labelled turns, and write the answers for a reviewer. With --report, count the verdicts."""

import argparse
import statistics
from collections import Counter
from pathlib import Path

from evals.evaluate import run_dialogues, use_home_zone
from evals.questions.fixtures import read_tsv
from evals.runs import ResultLog, create_argument_parser
from evals.unseen.cases import DATA_DIRECTORY, SET_NAMES, load_dialogues


def ask_questions(options: argparse.Namespace) -> None:
    """Ask the turns that `options` selects and that are not logged yet, and write all for review."""
    use_home_zone()
    dialogues = {
        key: dialogue
        for key, dialogue in load_dialogues(options.half, options.questions).items()
        if key.startswith(tuple(options.sets))
    }
    log = ResultLog(f"unseen {options.half}", options.model or options.provider or "default", options)
    if pending_dialogues := {key: dialogue for key, dialogue in dialogues.items() if key not in log.results}:
        run_dialogues(options, pending_dialogues, log)
    entries = []
    for key, dialogue in dialogues.items():
        for number, (case, turn) in enumerate(zip(dialogue, log.results[key], strict=True), 1):
            piped_text = case.piped_text and f"piped: {case.piped_text!r}\n"
            entries.append(
                f"## {key}.{number} {case.question}\n{piped_text}"
                f"label: {case.label}\ncalls: {turn['calls']}\n"
                f"{'error' if turn['failed'] else 'answer'}: {turn['answer']}\n"
            )
    review_path = log.path.with_suffix(".review.txt")
    review_path.write_text("\n".join(entries), "utf-8")
    for name in options.sets:
        seconds = [turn["seconds"] for key in dialogues if key.startswith(name) for turn in log.results[key]]
        print(f"{name}: {len(seconds)} turns, median {statistics.median(seconds):.2f} s")
    print(f"peak memory, client and embedded model: {log.results.get('peak', 0):.2f} GB")
    print(f"every turn: {review_path}")


def print_verdicts(half: str) -> None:
    """Print the counts in the verdicts.tsv of `half`, by set and by kind of miss."""
    rows = read_tsv(DATA_DIRECTORY / half / "verdicts.tsv")
    for name in SET_NAMES:
        verdicts = [verdict for key, verdict, *_ in rows if key.startswith(name)]
        print(f"{name}: {len(verdicts)} turns, {dict(Counter(verdicts))}")
        misses = Counter(
            ": ".join(miss) for key, *miss in rows if key.startswith(name) and miss[0] != "right"
        )
        for miss, count in misses.most_common():
            print(f"{count:5} {miss}")


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--half", required=True, choices=["tuning", "held_out"])
    parser.add_argument("--sets", nargs="+", default=SET_NAMES, choices=SET_NAMES)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--questions", type=Path, help="the directory with dialogues.tsv and real.tsv")
    action.add_argument("--report", action="store_true")
    options = parser.parse_args()
    if options.report:
        print_verdicts(options.half)
    else:
        ask_questions(options)


if __name__ == "__main__":
    main()
