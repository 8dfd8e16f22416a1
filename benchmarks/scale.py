"""The scale suite: each operation at its usual size and ten times that, and a 5,000-turn conversation."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from benchmarks.environment import END_MARKER, Environment, open_environment
from benchmarks.measurement import (
    Measurements,
    measure_cpu_seconds,
    measure_median,
    measure_run_time,
    read_peak_megabytes,
    run_interleaved,
)
from benchmarks.options import RunOptions
from benchmarks.repl import measure_startup_time, open_idle_repl
from benchmarks.tables import format_with_ratio, print_header, print_row
from chat_cli import Session
from chat_cli.conversation.system_prompt import create_turn
from chat_cli.turns import Step
from tests.fakes.model import make_call_reply, make_calls_reply, make_text_reply

MCP_SERVER_SCRIPT = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("many")
for number in range(int(sys.argv[1])):
    server.tool(name=f"tool{number}", description="A made-up tool.")(lambda text: text)
server.run()
"""
LONG_CONVERSATION_NAME = "5,000 turns"
LONG_CONVERSATION_TURN_COUNT = 5000
INTERVAL_TURN_COUNT = 500  # spans several trims of the context window
REPORTED_INTERVAL_ENDS = (500, 1000, 5000)


class Workload(NamedTuple):
    usual_size: int
    measure: Callable[[Environment, int], float]  # returns the seconds for a size


def measure_streaming_cpu(
    environment: Environment, item_count: int, *, template: str, prefix: str = "", suffix: str = ""
) -> float:
    """Return the CPU seconds that the REPL uses to render one streamed Markdown block.

    The block is `prefix`, then `template` formatted with each index below `item_count`, then `suffix`.
    """
    items = "".join(map(template.format, range(item_count)))
    text = f"{prefix}{items}{suffix}\n\n{END_MARKER}"
    environment.model.default_reply = make_text_reply(text, chunk_length=40, chunk_interval_seconds=0.001)
    with open_idle_repl(environment.build_command()) as repl:
        return measure_cpu_seconds(repl.process.pid, lambda: repl.measure_turn_time("Go"))


def measure_paste(environment: Environment, line_count: int) -> float:
    """Return the seconds of a REPL turn whose question is a bracketed paste of `line_count` lines."""
    lines = "A line of pasted text, forty characters\r" * line_count
    with open_idle_repl(environment.build_command()) as repl:
        return repl.measure_turn_time(f"\x1b[200~{lines}\x1b[201~")


def measure_piped_text(environment: Environment, line_count: int) -> float:
    """Return the seconds of a process that answers one question with `line_count` lines on stdin."""
    stdin_text = "CRM,10,Société Générale,2027-01-04\n" * line_count
    command = environment.build_command("Sum up")
    return measure_median(lambda: measure_run_time(command, stdin_text, END_MARKER), run_count=3)


def measure_quote_command(environment: Environment, symbol_count: int) -> float:
    """Return the seconds of `/quote` for `symbol_count` symbols in a REPL."""
    symbols = " ".join(f"X{number}" for number in range(symbol_count))
    measure_run_time(environment.build_command("/quote", symbols))  # the fake generates its data on first use
    with open_idle_repl(environment.build_command()) as repl:
        return repl.measure_turn_time(f"/quote {symbols}", expected_text="Yahoo Finance")


def measure_chart_command(environment: Environment, month_count: int) -> float:
    """Return the seconds of `/chart` over `month_count` months in a REPL."""
    with open_idle_repl(environment.build_command()) as repl:
        return repl.measure_turn_time(f"/chart X1 {month_count}mo", expected_text="Yahoo Finance")


def measure_command_script(environment: Environment, line_count: int) -> float:
    """Return the wall time in seconds of a process with `line_count` `/time` and `/calc` lines on stdin."""
    pair_count = line_count // 2
    script = "/time Tokyo, Lima\n/calc 6*7\n" * pair_count
    return measure_run_time(environment.build_command(), script, "= 42", pair_count)


def measure_parallel_calls(environment: Environment, call_count: int) -> float:
    """Return the seconds of a Python API turn with `call_count` calls in one step, after a warm-up turn."""
    calls = [("get_time", {"place": f"UTC+{number % 12}"}) for number in range(call_count)]
    environment.set_tool_turn_replies(make_calls_reply(*calls))
    return statistics.median(environment.measure_api_turn_times(10)[1:])


def _populate_store(environment: Environment, conversation_count: int, turn_count: int) -> str:
    """Replace the saved conversations with `conversation_count` new ones of `turn_count` turns each.

    Return the ID of the last conversation.
    """
    with Session(base_url=environment.model.url) as session:
        for path in session.store.path.parent.glob("*.db*"):
            path.unlink()
        for number in range(conversation_count):
            session.new()
            for _ in range(turn_count):
                turn = replace(create_turn(f"Price of company{number}?"), steps=[Step("word " * 60)])
                session.record.save(turn)
        return session.record.id


def measure_resume(environment: Environment, turn_count: int) -> float:
    """Return the seconds of a process that resumes a conversation of `turn_count` turns and answers."""
    conversation_id = _populate_store(environment, 1, turn_count)
    command = environment.build_command("--resume", conversation_id, "Hi")
    return measure_median(lambda: measure_run_time(command, expected_text=END_MARKER), run_count=3)


def measure_export(environment: Environment, turn_count: int) -> float:
    """Return the seconds of a process that exports a conversation of `turn_count` turns."""
    _populate_store(environment, 1, turn_count)
    output_path = environment.directory / "export.md"
    output_path.unlink(missing_ok=True)
    return measure_run_time(
        environment.build_command("-c", "/export", str(output_path)), expected_text="Wrote"
    )


def measure_history_search(environment: Environment, conversation_count: int) -> float:
    """Return the seconds of a `/history` search that matches all of `conversation_count` conversations."""
    _populate_store(environment, conversation_count, 2)
    command = environment.build_command("/history", "price", "word")
    return measure_median(lambda: measure_run_time(command, expected_text="company"), run_count=3)


def measure_continued_startup(environment: Environment, conversation_count: int) -> float:
    """Return the seconds to the prompt with `-c`, when `conversation_count` conversations are saved."""
    _populate_store(environment, conversation_count, 2)
    return measure_median(lambda: measure_startup_time(environment.build_command("-c")), run_count=7)


def measure_mcp_turn(environment: Environment, tool_count: int) -> float:
    """Return the seconds of a REPL turn that calls one of an MCP server's `tool_count` tools."""
    arguments = json.dumps(["-c", MCP_SERVER_SCRIPT, str(tool_count)])
    settings = f"[mcp.many]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}\ntrust = true"
    environment.set_tool_turn_replies(make_call_reply("many_tool1", text="hi"))
    with environment.use_settings(settings), open_idle_repl(environment.build_command()) as repl:
        return measure_median(lambda: repl.measure_turn_time("Go"))


WORKLOADS = {
    "REPL: CPU for one code block (lines)": Workload(
        200,
        partial(
            measure_streaming_cpu, prefix="```python\n", template="total += price({0}, 'a')\n", suffix="```"
        ),
    ),
    "REPL: CPU for one table (rows)": Workload(
        100, partial(measure_streaming_cpu, prefix="| a | b |\n|---|---|\n", template="| X{0} | {0}.25 |\n")
    ),
    "REPL: CPU for one list (items)": Workload(
        100, partial(measure_streaming_cpu, template="- item **{0}** of the list\n")
    ),
    "REPL: CPU for one paragraph (sentences)": Workload(
        100, partial(measure_streaming_cpu, template="This is sentence *{0}* of many. ")
    ),
    "REPL: a paste (lines)": Workload(500, measure_paste),
    "REPL: `/quote` (symbols)": Workload(5, measure_quote_command),
    "REPL: `/chart` (months)": Workload(6, measure_chart_command),
    "REPL: a turn with a call (MCP tools)": Workload(10, measure_mcp_turn),
    "REPL: start with `-c` (saved conversations)": Workload(1000, measure_continued_startup),
    "One question: piped text (lines)": Workload(1000, measure_piped_text),
    "One question: `--resume` (saved turns)": Workload(500, measure_resume),
    "One question: `/export` (saved turns)": Workload(500, measure_export),
    "One question: `/history` matching all (saved conversations)": Workload(1000, measure_history_search),
    "Script: commands (lines)": Workload(100, measure_command_script),
    "Python API: one step (calls)": Workload(6, measure_parallel_calls),
}
ROW_NAMES = [*WORKLOADS, LONG_CONVERSATION_NAME]


def _measure_both_sizes(workload: Workload, environment: Environment) -> Measurements:
    """Return the seconds of `workload` at its usual size and at ten times that."""
    environment.reset_servers()
    return [workload.measure(environment, size) for size in (workload.usual_size, 10 * workload.usual_size)]


def _report_workloads(variant_environments: list[Environment], options: RunOptions) -> None:
    """Measure the workloads that `options` selects in each of `variant_environments`, and print a table."""
    print_header("Work", "Usual size", "Seconds", "At ten times the size", *options.labels[1:])
    for row_name, workload in WORKLOADS.items():
        if not options.has_selected_row([row_name]):
            continue
        benchmarks = [partial(_measure_both_sizes, workload, variant) for variant in variant_environments]
        baseline, *results = run_interleaved(benchmarks, options.round_count)
        cells = [", ".join(map(format_with_ratio, baseline, result, strict=True)) for result in results]
        print_row(row_name, f"{workload.usual_size:,}", *baseline, *cells)


def _report_long_conversation(environment: Environment, label: str) -> None:
    """Pipe LONG_CONVERSATION_TURN_COUNT questions, each causing a tool call, to one chat-cli process.

    At each of REPORTED_INTERVAL_ENDS, print a row of `label`, milliseconds per turn and peak megabytes.
    """
    answer = make_text_reply("word " * 40 + END_MARKER, chunk_length=200)
    environment.set_tool_turn_replies(make_call_reply("get_time"), answer)
    command = environment.build_command("-q")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("Time?\n" * (LONG_CONVERSATION_TURN_COUNT + 1))
        process.stdin.flush()
        start_time = time.perf_counter()
        answer_lines = (line for line in process.stdout if END_MARKER in line)
        for turn_number, _ in enumerate(answer_lines, 1):
            environment.model.requests.clear()
            if turn_number in REPORTED_INTERVAL_ENDS:
                turn_milliseconds = (time.perf_counter() - start_time) * 1000 / INTERVAL_TURN_COUNT
                interval = f"{turn_number - INTERVAL_TURN_COUNT + 1:,} to {turn_number:,}"
                print_row(
                    label, interval, f"{turn_milliseconds:.1f}", f"{read_peak_megabytes(process.pid):.0f}"
                )
            if turn_number % INTERVAL_TURN_COUNT == 0:
                start_time = time.perf_counter()
            if turn_number == LONG_CONVERSATION_TURN_COUNT:
                process.stdin.close()


def run_suite(options: RunOptions) -> None:
    """Measure the rows that `options` selects, and print each table that has a selected row."""
    with open_environment() as environment:
        variant_environments = environment.bind_variants(options.variants)
        if options.has_selected_row(WORKLOADS):
            _report_workloads(variant_environments, options)
        if options.has_selected_row([LONG_CONVERSATION_NAME]):
            print_header("Version", "Turns", "Milliseconds a turn", "Peak MB")
            for variant_environment, label in zip(variant_environments, options.labels, strict=True):
                _report_long_conversation(variant_environment, label)
