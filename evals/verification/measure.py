"""Measure the checker's accuracy on recorded answers, and its CPU cost. No model is needed.

Naming a half, "tuning" or "held_out", as an argument also prints its misclassified answers to stderr.
"""

import io
import json
import random
import string
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from rich.console import Console

from benchmarks.tables import print_header, print_row
from chat_cli.conversation.storage.serialization import deserialize_turn
from chat_cli.conversation.verification.checker import AnswerChecker, Finding
from chat_cli.display.markdown import THEME
from chat_cli.display.markdown_stream import MarkdownStream
from chat_cli.turns import Call, CallResult, Step, Turn
from evals.verification.corrupt import generate_corruptions

DATA_DIRECTORY = Path(__file__).parent
CORRECT_KIND = "correct answers"
CORRUPTED_KIND = "corrupted answers"
UNRELATED_KIND = "invented"  # it is no near miss, and is counted apart
CHUNK_LENGTH = 160  # the text between two redraws, from a model that writes 2,000 characters per second


def load_answers(half: str) -> list[tuple[Turn, str]]:
    """Return the turns of `half`, "tuning" or "held_out", each with its correct, model-written answer."""
    records = map(json.loads, (DATA_DIRECTORY / f"{half}.jsonl").read_text("utf-8").splitlines())
    return [(deserialize_turn("", json.dumps(item["turn"]).encode()), item["answer"]) for item in records]


def list_findings(turn: Turn, answer: str) -> list[Finding]:
    checker = AnswerChecker([turn])
    return [finding for line in answer.split("\n") for finding in checker.check_line(line)]


def has_unverified_number(turn: Turn, answer: str) -> bool:
    return any(finding.is_unverified for finding in list_findings(turn, answer))


def report_accuracy(half: str, print_misclassified: bool) -> None:
    """Print how many answers of each kind in `half`, "tuning" or "held_out", the checker marks.

    If `print_misclassified`, also print each false positive and false negative to stderr.
    """
    total_counts = Counter[str]()
    marked_counts = Counter[str]()
    for index, (turn, answer) in enumerate(load_answers(half)):
        cases = [(CORRECT_KIND, answer)]
        if not has_unverified_number(turn, answer):  # otherwise every copy would count as caught
            cases += generate_corruptions(turn, answer, random.Random(index))
        for kind, text in cases:
            is_marked = has_unverified_number(turn, text)
            for row in [kind] if kind in (CORRECT_KIND, UNRELATED_KIND) else [CORRUPTED_KIND, f"… {kind}"]:
                total_counts[row] += 1
                marked_counts[row] += is_marked
            if print_misclassified and is_marked == (kind == CORRECT_KIND):
                print(index, kind, repr(text), file=sys.stderr)
    print_header(half, "Marked")
    for row, count in sorted(total_counts.items()):
        print_row(row, f"{marked_counts[row]} of {count} ({marked_counts[row] / count:.0%})")


def measure_min_cpu_seconds(operation: Callable[[], object]) -> float:
    """Return the least CPU time that `operation` takes in five runs."""
    durations = []
    for _ in range(5):
        start_time = time.process_time()
        operation()
        durations.append(time.process_time() - start_time)
    return min(durations)


def render_stream(answer: str, console: Console) -> None:
    """Render `answer` on `console` in chunks of CHUNK_LENGTH, as the terminal display does."""
    stream = MarkdownStream(console)
    for start in range(0, len(answer), CHUNK_LENGTH):
        stream.append_text(answer[start : start + CHUNK_LENGTH])
        console.print(*stream.render_frame())
    console.print(stream.render_remainder())


def generate_quote_turn(quote_count: int) -> tuple[Turn, str]:
    """Return a turn with `quote_count` random quotes, and a correct answer with a paragraph for each."""
    generator = random.Random(1)
    quotes = []
    paragraphs = []
    for _ in range(quote_count):
        price = round(generator.uniform(10, 900), 2)
        percent = round(generator.uniform(0, 5), 2)
        volume = generator.randrange(10**7)
        name = "".join(generator.choices(string.ascii_lowercase, k=7)).title()
        quote = {"symbol": name[:5].upper(), "name": f"{name} Inc.", "currency": "USD", "price": price}
        quote |= {"change_percent": percent, "high": price + 2, "low": price - 2, "open": price - 1}
        quotes.append(quote | {"volume": volume, "as_of": "2027-01-01 16:00 EST"})
        sentence = f"**{name}** closed at ${price}, up {percent}%, on {volume:,} shares."
        padding = "It stayed within its usual range. " * 5
        paragraphs.append(f"{sentence} {padding}"[:198] + "\n")
    call = Call("quotes", {}, result=CallResult(True, quotes))
    return Turn("How are they?", "", "", [Step(calls=[call])]), "\n".join(paragraphs)


def report_cpu_cost(name: str, cases: list[tuple[Turn, str]]) -> None:
    """Print a row `name` with the CPU seconds to check, and to render, the answers of `cases`."""
    console = Console(file=io.StringIO(), theme=THEME, width=100)
    check_seconds = measure_min_cpu_seconds(lambda: [list_findings(*case) for case in cases])
    render_seconds = measure_min_cpu_seconds(lambda: [render_stream(answer, console) for _, answer in cases])
    character_count = sum(len(answer) for _, answer in cases)
    print_row(
        name, f"{character_count:,}", check_seconds, render_seconds, f"{check_seconds / render_seconds:.2f}"
    )


def main() -> None:
    requested_halves = sys.argv[1:]
    for half in requested_halves or ["tuning", "held_out"]:
        report_accuracy(half, print_misclassified=bool(requested_halves))
    print_header("Answers", "Characters", "CPU to check", "CPU to render", "Ratio")
    report_cpu_cost("held out", load_answers("held_out"))
    for quote_count in (100, 1000):
        report_cpu_cost(f"one, on {quote_count} quotes", [generate_quote_turn(quote_count)])


if __name__ == "__main__":
    main()
