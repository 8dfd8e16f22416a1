"""Starts the Python child processes that download and serve the embedded model."""

import os
import signal
import subprocess
import sys


def start_python_process(
    *arguments: str, capture_stderr: bool, default_environment: dict[str, str] | None = None
) -> subprocess.Popen[str]:
    """Start this interpreter with `arguments`, with pipes for stdin and stdout, isolated from Ctrl-C.

    If `capture_stderr`, stderr is merged into stdout. os.environ overrides `default_environment`.
    """
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if capture_stderr else None,
        text=True,
        errors="replace",
        env={**(default_environment or {}), **os.environ},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def describe_exit_status(exit_status: int) -> str:
    """Return "exit status N", or the signal's description if `exit_status` is negative."""
    if exit_status < 0:
        return signal.strsignal(-exit_status) or f"signal {-exit_status}"
    return f"exit status {exit_status}"
