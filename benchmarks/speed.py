"""The speed suite: chat-cli compared with llm and aichat on one fake model, and then chat-cli alone."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain

from benchmarks import standalone
from benchmarks.clients import Client, ToolSet, create_clients, install_other_clients
from benchmarks.environment import END_MARKER, Environment, open_environment
from benchmarks.markdown_sample import make_markdown_reply
from benchmarks.measurement import (
    UNSUPPORTED,
    Measurements,
    measure_cpu_seconds,
    measure_median,
    measure_run_time,
    run_interleaved,
)
from benchmarks.options import RunOptions
from benchmarks.realistic_turn import RealisticTurn
from benchmarks.repl import Repl, open_idle_repl
from benchmarks.tables import print_comparison_rows, print_header
from tests.fakes.model import get_tool_results, make_calls_reply, make_text_reply

SCRIPT_LINE_COUNT = 200
SLOW_CALL_COUNT = 5

type ClientBenchmark = Callable[[Environment, Client], float]


def measure_tool_turn(environment: Environment, client: Client) -> float:
    """Return the wall time in seconds of one turn in `client`'s REPL.

    The turn has two model requests and SLOW_CALL_COUNT tool calls, each of which takes 0.3 s.
    """
    calls = [("slow", {"number": number}) for number in range(SLOW_CALL_COUNT)]
    calls_reply = make_calls_reply(*calls, delay_seconds=0.3)
    answer = make_text_reply(END_MARKER, delay_seconds=0.3)
    environment.model.default_reply = lambda body: (
        answer if len(get_tool_results(body)) == SLOW_CALL_COUNT else calls_reply
    )
    with open_idle_repl(client.repl_command, client.prompt) as repl:
        return measure_median(lambda: repl.measure_turn_time("Go"), run_count=1)


def measure_first_key_echo(_: Environment, client: Client) -> float:
    """Return the seconds from starting `client`'s REPL until it echoes a key."""

    def measure_one_start() -> float:
        with closing(Repl(client.repl_command, client.prompt)) as repl:
            return repl.startup_seconds + repl.measure_key_echo_time()

    return measure_median(measure_one_start)


def measure_flag(flag: str, _: Environment, client: Client) -> float:
    """Return the median wall time in seconds, from start to exit, of `client` run with only `flag`."""
    return measure_median(lambda: measure_run_time([client.executable, flag]))


def measure_slash_command(line: str, expected_text: str, environment: Environment, client: Client) -> float:
    """Return the median wall time in seconds, from start to exit, of `client` run with the argument `line`.

    `line` is a slash command, whose output must contain `expected_text`. A client other than chat-cli has no
    such commands, so its `--help` is timed instead.
    """
    if not client.is_chat_cli:
        return measure_flag("--help", environment, client)
    return measure_median(lambda: measure_run_time([client.executable, line], expected_text=expected_text))


def measure_question(_: Environment, client: Client) -> float:
    """Return the median wall time in seconds of a `client` process that answers a question without tools."""
    return measure_median(
        lambda: measure_run_time([*client.question_command, "Hi"], expected_text=END_MARKER)
    )


def measure_script(_: Environment, client: Client) -> float:
    """Return the wall time in seconds for `client` to answer SCRIPT_LINE_COUNT questions from stdin.

    Return UNSUPPORTED (NaN) if `client` cannot read one question per line.
    """
    if client.script_command is None:
        return UNSUPPORTED
    script = "".join(f"Question {number}\n" for number in range(SCRIPT_LINE_COUNT))
    measure = partial(measure_run_time, client.script_command, script, END_MARKER, SCRIPT_LINE_COUNT)
    return measure_median(measure, run_count=1)


def measure_markdown_cpu(environment: Environment, client: Client) -> float:
    """Return the CPU seconds that `client`'s REPL uses to display a long streamed Markdown answer."""
    environment.model.default_reply = make_markdown_reply()
    with open_idle_repl(client.repl_command, client.prompt) as repl:
        measure = partial(measure_cpu_seconds, repl.process.pid, lambda: repl.measure_turn_time("Go"))
        return measure_median(measure, run_count=1)


# Each key names the rows that its benchmark measures.
REALISTIC_BENCHMARKS = {
    ("REPL: to the first price on screen", "REPL: the whole turn"): RealisticTurn.measure_in_repl,
    ("One question, whole process",): RealisticTurn.measure_whole_process,
}
CLIENT_BENCHMARKS: dict[str, ClientBenchmark] = {
    "REPL turn: two 0.3 s model steps around five 0.3 s calls": measure_tool_turn,
    "Start to a prompt that takes typing": measure_first_key_echo,
    "`--help`": partial(measure_flag, "--help"),
    "`--version`": partial(measure_flag, "--version"),
    "`/time Tokyo`, against the rival's `--help`": partial(measure_slash_command, "/time Tokyo", "Tokyo"),
    "`/meet London, Delhi`, likewise": partial(measure_slash_command, "/meet London, Delhi", "Delhi"),
    "`/calc 6*7`, likewise": partial(measure_slash_command, "/calc 6*7", "42"),
    "`/calc 26 miles in km`, likewise": partial(measure_slash_command, "/calc 26 miles in km", "41.84"),
    "One question, instant model": measure_question,
    "200-line script, instant model": measure_script,
    "CPU for 21,000 characters of streamed Markdown": measure_markdown_cpu,
}
REALISTIC_ROW_NAMES = list(chain.from_iterable(REALISTIC_BENCHMARKS))
STANDALONE_ROW_NAMES = list(chain.from_iterable(standalone.BENCHMARKS))
ROW_NAMES = [*REALISTIC_ROW_NAMES, *CLIENT_BENCHMARKS, *STANDALONE_ROW_NAMES]


def _report_rows[Subject](
    row_names: Sequence[str],
    measure: Callable[[Subject], Measurements],
    subjects: Sequence[Subject],
    environment: Environment,
    options: RunOptions,
) -> None:
    """If `options` selects one of `row_names`, reset the fake servers and print those rows.

    Each of `subjects`, such as a client, is a table column. `measure` returns that column's value per row.
    """
    if options.has_selected_row(row_names):
        environment.reset_servers()
        benchmarks = [partial(measure, subject) for subject in subjects]
        print_comparison_rows(row_names, run_interleaved(benchmarks, options.round_count))


def _report_realistic_table(environment: Environment, options: RunOptions) -> None:
    """Print the table that compares the clients on a share price question with realistic server delays."""
    clients = create_clients(environment, options.variants, "stocks")
    turns = [RealisticTurn(environment, client) for client in clients]
    print_header("Work", *(client.label for client in clients))
    for row_names, measure in REALISTIC_BENCHMARKS.items():
        _report_rows(row_names, measure, turns, environment, options)


def _report_client_table(environment: Environment, options: RunOptions) -> None:
    """Print the table that compares chat-cli with the other clients on the selected CLIENT_BENCHMARKS."""

    def measure_one_row(measure: ClientBenchmark, client: Client) -> Measurements:
        return [measure(environment, client)]

    labels = [client.label for client in create_clients(environment, options.variants, "default")]
    print_header("Work", *labels)
    for row_name, measure in CLIENT_BENCHMARKS.items():
        tool_set: ToolSet = "slow" if measure is measure_tool_turn else "default"
        clients = create_clients(environment, options.variants, tool_set)
        _report_rows([row_name], partial(measure_one_row, measure), clients, environment, options)


def _report_standalone_table(environment: Environment, options: RunOptions) -> None:
    """Print the table of the selected benchmarks that only chat-cli runs, with a column per variant."""
    print_header("Work", *options.labels)
    for row_names, measure in standalone.BENCHMARKS.items():
        _report_rows(row_names, measure, environment.bind_variants(options.variants), environment, options)


def _store_yahoo_cookie(environment: Environment) -> None:
    """Request a quote, so that later processes find Yahoo's cookie in the cache directory."""
    measure_run_time(environment.build_command("/quote", "X1"), expected_text="X1")


def run_suite(options: RunOptions) -> None:
    """Measure the rows that `options` selects, and print each table that has a selected row."""
    if options.has_selected_row([*REALISTIC_ROW_NAMES, *CLIENT_BENCHMARKS]):
        install_other_clients()  # before the fake proxy blocks the package index
    with open_environment() as environment:
        for variant_environment in environment.bind_variants(options.variants):
            _store_yahoo_cookie(variant_environment)
        if options.has_selected_row(REALISTIC_ROW_NAMES):
            _report_realistic_table(environment, options)
        if options.has_selected_row(CLIENT_BENCHMARKS):
            _report_client_table(environment, options)
        if options.has_selected_row(STANDALONE_ROW_NAMES):
            _report_standalone_table(environment, options)
