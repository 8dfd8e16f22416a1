"""The features suite: each tool's first use through each interface, at a usual size and ten times that."""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.environment import Environment, open_environment
from benchmarks.measurement import Measurements, measure_run_time, run_interleaved
from benchmarks.options import RunOptions
from benchmarks.realistic_turn import SYMBOLS_BY_COMPANY
from benchmarks.repl import open_idle_repl
from benchmarks.tables import format_measurement, print_header, print_row
from tests.fakes.model import make_calls_reply

CITIES = ["Oslo", "Lima", "Nairobi", "Hanoi", "Dublin", "Quito", "Vienna", "Accra", "Seoul", "Havana"]
CITIES += ["Lisbon", "Dakar", "Manila", "Bogota", "Prague", "Cairo", "Taipei", "Ottawa", "Riga", "Doha"]
SCRIPT_LINE_COUNT = 20
INTERFACE_NAMES = ["REPL", "One question", f"Script of {SCRIPT_LINE_COUNT}", "API", "API, again"]


class Feature(NamedTuple):
    usual_size: int
    build_line: Callable[[int], str]  # returns the slash command for a size


def _join_cities(count: int) -> str:
    """Return the first `count` of CITIES, comma-separated."""
    return ", ".join(CITIES[:count])


def _join_companies(count: int) -> str:
    """Return the first `count` company names in SYMBOLS_BY_COMPANY, comma-separated."""
    return ", ".join(list(SYMBOLS_BY_COMPANY)[:count])


def _prepare_portfolio_command(holding_count: int, arguments: str = "in EUR") -> str:
    """Write holdings.csv with `holding_count` rows, and return the command that reads it with `arguments`."""
    rows = "".join(f"X{number},{number + 1},{number + 9}.50\n" for number in range(holding_count))
    Path("holdings.csv").write_text(f"Symbol,Quantity,Average cost\n{rows}")
    return f"/portfolio holdings.csv {arguments}"


FEATURES = {
    "`/quote` (names)": Feature(2, lambda size: f"/quote {_join_companies(size)}"),
    "`/chart` with dividends (years)": Feature(1, lambda size: f"/chart KO {size}y"),
    "`/company … financials` (names)": Feature(
        1, lambda size: f"/company {_join_companies(size)} financials"
    ),
    "`/news` (names)": Feature(1, lambda size: f"/news {_join_companies(size)}"),
    "`/market` (days)": Feature(3, lambda size: f"/market London next {size} days"),
    "`/portfolio` (holdings)": Feature(100, _prepare_portfolio_command),
    "`/portfolio … 1y` (holdings)": Feature(10, lambda size: _prepare_portfolio_command(size, "1y in EUR")),
    "`/fx` of a past day (days ago)": Feature(30, lambda size: f"/fx 100 EUR USD {size} days ago"),
    "`/weather` (places)": Feature(2, lambda size: f"/weather {_join_cities(size)}"),
    "`/weather` of the past (days)": Feature(30, lambda size: f"/weather Bergen last {size} days"),
    "`/weather … usually` (days)": Feature(30, lambda size: f"/weather Bergen usually the next {size} days"),
    "`/time` (places)": Feature(2, lambda size: f"/time {_join_cities(size)}"),
    "`/time` of a date (days ahead)": Feature(30, lambda size: f"/time Lima in {size} days"),
    "`/meet` of four places (days)": Feature(3, lambda size: f"/meet {_join_cities(4)} next {size} days"),
    "`/calc` (terms)": Feature(5, lambda size: "/calc " + " + ".join(["17.5% of 80"] * size)),
}
ROW_NAMES = list(FEATURES)


def _capture_calls(environment: Environment, line: str) -> list[tuple[str, dict]]:
    """Run the slash command `line`, and return the name and arguments of each call that it makes."""
    command = environment.build_command("--json", line)
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    events = [json.loads(event_line) for event_line in process.stdout.splitlines()]
    assert events[-1]["type"] == "answer", events[-1]
    return [(event["name"], event["arguments"]) for event in events if event["type"] == "tool_call"]


def _measure_interfaces(environment: Environment, line: str) -> Measurements:
    """Return the wall time in seconds of the slash command `line` through each of INTERFACE_NAMES.

    For the Python API, the fake model makes the tool calls that `line` would make.
    """
    environment.set_tool_turn_replies(make_calls_reply(*_capture_calls(environment, line)))
    with open_idle_repl(environment.build_command()) as repl:
        repl_seconds = repl.measure_turn_time(line, expected_text="✓")
    script = f"{line}\n" * SCRIPT_LINE_COUNT
    script_seconds = measure_run_time(environment.build_command(), script, f"> {line}", SCRIPT_LINE_COUNT)
    question_seconds = measure_run_time(environment.build_command(line))
    return repl_seconds, question_seconds, script_seconds, *environment.measure_api_turn_times(2)


def _report_feature(row_name: str, feature: Feature, environment: Environment, options: RunOptions) -> None:
    """Measure `feature` at its usual size and ten times that, and print a row per variant in `options`."""
    variant_environments = environment.bind_variants(options.variants)

    def measure_variants(size: int) -> list[Measurements]:
        line = feature.build_line(size)
        benchmarks = [partial(_measure_interfaces, variant, line) for variant in variant_environments]
        return run_interleaved(benchmarks, options.round_count)

    usual_results = measure_variants(feature.usual_size)
    large_results = measure_variants(10 * feature.usual_size)
    for label, usual_result, large_result in zip(options.labels, usual_results, large_results, strict=True):
        cells = [
            f"{format_measurement(usual_seconds, '.2f')}, {format_measurement(large_seconds, '.2f')}"
            for usual_seconds, large_seconds in zip(usual_result, large_result, strict=True)
        ]
        title = f"{row_name}, {label}" if len(options.variants) > 1 else row_name
        print_row(title, feature.usual_size, *cells)


def run_suite(options: RunOptions) -> None:
    """Measure the rows that `options` selects, and print their table."""
    with open_environment() as environment, chdir(environment.directory):
        os.environ["CHAT_CLI_PORTFOLIO"] = "holdings.csv"  # a model's call cannot name a file
        print_header("Feature", "Usual size", *INTERFACE_NAMES)
        for row_name, feature in FEATURES.items():
            if options.has_selected_row([row_name]):
                _report_feature(row_name, feature, environment, options)
