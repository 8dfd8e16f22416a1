"""The speed suite's benchmarks of chat-cli alone. The fake servers respond instantly unless stated."""

import json
import os
import statistics
import subprocess
from collections.abc import Callable
from contextlib import closing
from functools import partial

from benchmarks.environment import END_MARKER, Environment
from benchmarks.markdown_sample import make_markdown_reply
from benchmarks.measurement import (
    Measurements,
    compute_medians,
    measure_median,
    measure_run_time,
    measure_time_and_memory,
    read_peak_megabytes,
)
from benchmarks.repl import Repl, measure_startup_time, open_idle_repl
from tests.fakes import markets
from tests.fakes.model import (
    ScriptedReply,
    get_tool_results,
    make_call_reply,
    make_calls_reply,
    make_text_reply,
)

SMALL_SETTINGS = 'home = "Lisbon"\nunits = "metric"\nwatchlist = ["AAPL", "^GSPC", "BTC-USD"]\n'
APPLE_PRICE = f"{markets.get_listing('AAPL').price:.2f}"
JOB_QUESTION_COUNT = 80

type StandaloneBenchmark = Callable[[Environment], Measurements]


def _measure_quote_process(command: list[str]) -> Measurements:
    """Return the median seconds and peak megabytes of `command`, which must print Apple's price."""
    _warm_up_run, *runs = (measure_time_and_memory(command, APPLE_PRICE) for _ in range(6))
    return compute_medians(runs)


def measure_quote_question(environment: Environment) -> Measurements:
    """Return the seconds and peak megabytes of a process that answers one question with a quote call."""

    def make_reply(body: dict) -> ScriptedReply:
        results = get_tool_results(body)
        if not results:
            return make_call_reply("get_quote", symbols=["AAPL"])
        # The price comes from the result, so that a failed call fails the benchmark.
        return make_text_reply(f"Apple is at ${results[0]['quotes'][0]['price']:.2f}.")

    environment.model.default_reply = make_reply
    return _measure_quote_process(environment.build_command("What is Apple trading at?"))


def measure_quote_command(environment: Environment) -> Measurements:
    """Return the seconds and peak megabytes of a process that runs `/quote apple`."""
    return _measure_quote_process(environment.build_command("/quote apple"))


def measure_process(line: str, expected_text: str, environment: Environment) -> Measurements:
    """Return the seconds of a process that gets `line` as its argument and must print `expected_text`."""
    command = environment.build_command(line)
    return [measure_median(lambda: measure_run_time(command, expected_text=expected_text))]


def measure_start_to_prompt(environment: Environment) -> Measurements:
    """Return the seconds from starting the REPL until its prompt appears."""
    return [measure_median(lambda: measure_startup_time(environment.build_command()))]


def measure_with_settings(measure: StandaloneBenchmark, environment: Environment) -> Measurements:
    """Return the result of `measure` while the settings file contains SMALL_SETTINGS."""
    with environment.use_settings(SMALL_SETTINGS):
        return measure(environment)


def measure_repl_quotes(environment: Environment) -> Measurements:
    """Run four REPL turns that each call `get_quote`.

    Return the seconds of the first turn, the median seconds of the others, and the peak megabytes.
    """
    durations = []
    with open_idle_repl(environment.build_command(), idle_seconds=3) as repl:
        for number in range(4):
            call_reply = make_call_reply("get_quote", symbols=[f"X{number}"])
            environment.model.enqueue_replies(call_reply, make_text_reply(END_MARKER))
            durations.append(repl.measure_turn_time("Price?"))
        return durations[0], statistics.median(durations[1:]), read_peak_megabytes(repl.process.pid)


def measure_script_memory(environment: Environment) -> Measurements:
    """Return the peak megabytes of a process reading stdin, after a weather call and then a quote call."""
    replies = [make_call_reply("get_weather", place="Oslo"), make_call_reply("get_quote", symbols=["CRM"])]
    peak_megabytes = []
    command = environment.build_command("-q")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for reply in replies:
            environment.model.enqueue_replies(reply, make_text_reply(END_MARKER))
            os.write(process.stdin.fileno(), b"Go\n")
            next(line for line in process.stdout if END_MARKER.encode() in line)
            peak_megabytes.append(read_peak_megabytes(process.pid))
    return peak_megabytes


def measure_slowest_key_echo(environment: Environment) -> Measurements:
    """Return the longest echo latency, in seconds, of 30 keys typed while a new REPL preloads libraries."""
    latencies = []
    with closing(Repl(environment.build_command())) as repl:
        for _ in range(30):
            latencies.append(repl.measure_key_echo_time())
            repl.discard_output(0.02)
    return [max(latencies)]


def measure_interrupts(environment: Environment) -> Measurements:
    """Return the seconds from Ctrl-C to the prompt during a streamed answer, and during a blocked call."""
    environment.services.delay_seconds = 60
    durations = []
    with open_idle_repl(environment.build_command(), idle_seconds=3) as repl:
        for reply in (make_markdown_reply(), make_call_reply("get_quote", symbols=["CRM"])):
            environment.model.enqueue_replies(reply)
            repl.send_keys("Go\r")
            repl.discard_output(1)
            durations.append(repl.measure_interrupt_time())
    return durations


def measure_parallel_jobs(environment: Environment) -> Measurements:
    """Return the seconds to answer JOB_QUESTION_COUNT questions with `--jobs 8` and a 0.5 s model."""
    environment.model.default_reply = make_text_reply(END_MARKER, delay_seconds=0.5)
    script = "".join(f"Question {number}\n" for number in range(JOB_QUESTION_COUNT))
    return [
        measure_run_time(environment.build_command("--jobs", "8"), script, END_MARKER, JOB_QUESTION_COUNT)
    ]


def measure_request_lengths(environment: Environment) -> Measurements:
    """Return three character counts from a model request.

    They are of the system prompt plus tool schemas, a `get_quote` result, and a `get_weather` result.
    """
    reply = make_calls_reply(("get_quote", {"symbols": ["OCDO.L"]}), ("get_weather", {"place": "Boston"}))
    environment.model.enqueue_replies(reply, make_text_reply(END_MARKER))
    measure_run_time(environment.build_command("Hi"), expected_text=END_MARKER)
    body = environment.model.bodies[-1]
    system_prompt, *_, quote, weather = (message["content"] for message in body["messages"])
    tool_schemas = json.dumps(body["tools"], separators=(",", ":"))
    return len(system_prompt + tool_schemas), len(quote), len(weather)


measure_clock_command = partial(measure_process, "/time Tokyo", "Tokyo")

# Each key names the rows that its benchmark measures.
BENCHMARKS: dict[tuple[str, ...], StandaloneBenchmark] = {
    ("Process: one question with a quote", "Peak MB of that question"): measure_quote_question,
    ("Process: `/quote apple`", "Peak MB of that command"): measure_quote_command,
    ("Process: one question with no call",): partial(measure_process, "Hi", END_MARKER),
    ("Process: `/time Tokyo`",): measure_clock_command,
    ("Process: start to the prompt",): measure_start_to_prompt,
    ("Process, with a settings file: `/time Tokyo`",): partial(measure_with_settings, measure_clock_command),
    ("Process, with a settings file: start to the prompt",): partial(
        measure_with_settings, measure_start_to_prompt
    ),
    ("First REPL question with a stock call", "A later one", "Peak MB of that REPL"): measure_repl_quotes,
    ("Peak MB of a script, after a weather call", "And after a stock call"): measure_script_memory,
    ("Slowest key echo while libraries load",): measure_slowest_key_echo,
    ("Ctrl-C to the prompt during streaming", "And during a hung tool"): measure_interrupts,
    ("80 questions, 0.5 s model, `--jobs 8`",): measure_parallel_jobs,
    ("Characters of the system prompt and tools", "Of a quote", "Of the weather"): measure_request_lengths,
}
