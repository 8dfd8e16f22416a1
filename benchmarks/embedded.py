"""The embedded suite: the speed of each variant's default local model, which must already be downloaded."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks.environment import open_environment
from benchmarks.measurement import Measurements, measure_run_time, measure_time_and_memory, run_interleaved
from benchmarks.options import RunOptions
from benchmarks.repl import Repl, open_idle_repl
from benchmarks.tables import print_comparison_rows, print_header
from chat_cli.models.local.install import get_models_directory
from chat_cli.settings import APP_DIRECTORIES

QUESTIONS = [
    "how windy is it in Oslo",
    "what's Netflix trading at",
    "what time is it in Lima",
    "convert 40 euros to yen",
    "will it rain in Dublin tomorrow",
    "what is 17 times 23",
    "how has Tesla done this year",
]


@contextmanager
def _run_busy_process() -> Iterator[None]:
    """Run a child process in a busy loop, to compete for the CPU, until the context exits."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def _create_variant_command(executable: str, cache_directory: Path, models_directory: Path) -> list[str]:
    """Return a command that runs `executable` with its own `cache_directory`, and the downloaded models."""
    (cache_directory / "chat-cli").mkdir(parents=True)
    (cache_directory / "chat-cli" / "models").symlink_to(models_directory)
    return [str(shutil.which("env")), f"XDG_CACHE_HOME={cache_directory}", executable, "--provider", "local"]


def measure_first_answer(command: list[str]) -> Measurements:
    """Return the seconds and the peak megabytes of `command` for one question, with no saved KV cache."""
    shutil.rmtree(Path(command[1].partition("=")[2], "chat-cli", "prompts"), ignore_errors=True)
    return measure_time_and_memory([*command, QUESTIONS[0]], expected_text="Oslo")


def _save_prompt_cache(command: list[str]) -> None:
    """Run the chat-cli `command` with one question, so that it saves the KV cache of its fixed prompt."""
    measure_run_time([*command, QUESTIONS[0]], expected_text="Oslo")


def _measure_median_turn(repl: Repl) -> float:
    """Ask each of QUESTIONS in a new conversation of `repl`, and return the median wall time in seconds."""
    durations = []
    for question in QUESTIONS:
        repl.measure_turn_time("/new", "Started")
        durations.append(repl.measure_turn_time(question, "✓"))
    return statistics.median(durations)


def measure_repl_turns(command: list[str]) -> Measurements:
    """Return the median seconds of a turn in the REPL `command`, alone and with a competing process."""
    _save_prompt_cache(command)
    with open_idle_repl(command, idle_seconds=8) as repl:
        uncontended_seconds = _measure_median_turn(repl)
        with _run_busy_process():
            return uncontended_seconds, _measure_median_turn(repl)


def measure_cold_start(command: list[str]) -> Measurements:
    """Return the median seconds of a new `command` process that answers one question."""
    _save_prompt_cache(command)
    return [statistics.median(measure_run_time([*command, question]) for question in QUESTIONS[:3])]


# Each key names the rows that its benchmark measures.
BENCHMARKS = {
    ("First answer after the download", "First answer: peak memory, MB"): measure_first_answer,
    ("A turn", "A turn beside another busy process"): measure_repl_turns,
    ("One question from a cold start",): measure_cold_start,
}
ROW_NAMES = list(chain.from_iterable(BENCHMARKS))


def run_suite(options: RunOptions) -> None:
    """Measure the rows that `options` selects, and print their table."""
    models_directory = get_models_directory()
    with open_environment():
        cache_directory = APP_DIRECTORIES.user_cache_path  # XDG_CACHE_HOME has changed
        commands = [
            _create_variant_command(variant.executable, cache_directory / str(index), models_directory)
            for index, variant in enumerate(options.variants)
        ]
        print_header("Median seconds", *options.labels)
        for row_names, measure in BENCHMARKS.items():
            if options.has_selected_row(row_names):
                benchmarks = [partial(measure, command) for command in commands]
                print_comparison_rows(row_names, run_interleaved(benchmarks, options.round_count))
