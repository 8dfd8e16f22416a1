"""Measuring the wall time, CPU time and peak memory of a process, and taking medians."""

import math
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

type Measurements = Sequence[float]
type Benchmark = Callable[[], Measurements]

UNSUPPORTED = math.nan  # the measurement of an operation that a client does not have
MEGABYTES_PER_KIBIBYTE = 1024 / 1e6
# A child's ru_maxrss includes its parent's memory before exec, so a minimal process must be the parent.
LAUNCHER_SCRIPT = """
import os, sys, time
start_time = time.perf_counter()
_, _, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start_time, usage.ru_maxrss, file=sys.stderr)
"""


def measure_median(measure: Callable[[], float], run_count: int = 5) -> float:
    """Return the median of `run_count` results of `measure`, after one discarded warm-up run."""
    measure()
    return statistics.median(measure() for _ in range(run_count))


def run_interleaved(benchmarks: Sequence[Benchmark], round_count: int) -> list[Measurements]:
    """Return the median measurements of each of `benchmarks` over `round_count` rounds.

    Each round runs every benchmark once, so that a change in machine load affects all of them equally.
    """
    rounds = [[benchmark() for benchmark in benchmarks] for _ in range(round_count)]
    return [compute_medians(runs) for runs in zip(*rounds, strict=True)]


def compute_medians(runs: Sequence[Measurements]) -> Measurements:
    """Return the element-wise medians of `runs`."""
    return [statistics.median(samples) for samples in zip(*runs, strict=True)]


def _run_command(command: Sequence[str], stdin_text: str, expected_text: str, expected_count: int) -> str:
    """Run `command`, which must print `expected_text` `expected_count` times, and return its stderr."""
    stdin_option = {"input": stdin_text} if stdin_text else {"stdin": subprocess.DEVNULL}
    process = subprocess.run(command, capture_output=True, text=True, **stdin_option)
    if not expected_text:  # otherwise the output is the check, since `llm chat` exits 1 at the end of input
        process.check_returncode()
    assert process.stdout.count(expected_text) >= expected_count, (
        f"{command} printed {expected_text!r} fewer than {expected_count} times; stderr: {process.stderr}"
    )
    return process.stderr


def measure_run_time(
    command: Sequence[str], stdin_text: str = "", expected_text: str = "", expected_count: int = 1
) -> float:
    """Run `command` with `stdin_text` as input, and return the wall time in seconds from start to exit.

    Its stdout must contain `expected_text` at least `expected_count` times.
    """
    start_time = time.perf_counter()
    _run_command(command, stdin_text, expected_text, expected_count)
    return time.perf_counter() - start_time


def measure_time_and_memory(command: Sequence[str], expected_text: str) -> Measurements:
    """Return the seconds and the peak resident megabytes of `command`, which must print `expected_text`."""
    stderr = _run_command([sys.executable, "-I", "-S", "-c", LAUNCHER_SCRIPT, *command], "", expected_text, 1)
    seconds, peak_kibibytes = stderr.split()[-2:]
    return float(seconds), int(peak_kibibytes) * MEGABYTES_PER_KIBIBYTE


def measure_cpu_seconds(pid: int, operation: Callable[[], object]) -> float:
    """Return the user and system CPU seconds that the process `pid` uses while `operation` runs."""
    start_ticks = _read_cpu_ticks(pid)
    operation()
    return (_read_cpu_ticks(pid) - start_ticks) / os.sysconf("SC_CLK_TCK")


def _read_cpu_ticks(pid: int) -> int:
    fields_after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = fields_after_name[11:13]
    return int(user_ticks) + int(system_ticks)


def read_peak_megabytes(pid: int) -> float:
    """Return the peak resident memory of the running process `pid`."""
    [peak_kibibytes] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak_kibibytes) * MEGABYTES_PER_KIBIBYTE
