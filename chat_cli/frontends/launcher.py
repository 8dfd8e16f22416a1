"""Start-up: selects a display and runs a front end, which is the REPL, one question or a script."""

import os
import sys
from contextlib import redirect_stdout
from typing import Any, NamedTuple, TextIO

from chat_cli.conversation.error_events import report_error
from chat_cli.conversation.session import Session
from chat_cli.display.base import Display
from chat_cli.display.plain import JsonDisplay, PlainDisplay
from chat_cli.errors import ChatError, OutputError, UsageError
from chat_cli.events import Notice
from chat_cli.frontends import process, script, stdin
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.dispatcher import ExitRequested, dispatch_line, validate_user_commands
from chat_cli.frontends.piped_input import combine_arguments_with_stdin
from chat_cli.settings import load_settings
from chat_cli.text import format_single_line
from chat_tools.formatting import pluralize_noun
lazy from chat_cli.display.terminal import TerminalDisplay
lazy from chat_cli.frontends.repl import run_repl

MAX_JOB_COUNT = 64


class LaunchOptions(NamedTuple):
    """The command-line options that are not settings."""

    arguments: list[str]  # positional; together they form a question or a command
    verbose: bool
    quiet: bool
    json: bool
    resume: str | None  # a conversation's ID prefix, or "" for the latest conversation
    jobs: str | None  # not validated yet


def launch(options: LaunchOptions, **overrides: Any) -> int:
    """Run the program with the command-line `options`, and return its exit status.

    `overrides` are setting values by name, which take precedence over the environment and settings file.
    """
    output = process.isolate_standard_streams()
    if not output:
        print("error: Cannot write the output, which is closed.", file=sys.stderr)
        return 1
    process.install_exit_signal_handlers()
    display = _create_display(options, output)
    try:
        return _run_and_report_errors(options, overrides, display)
    except KeyboardInterrupt:
        return 130
    except process.SignalExit as signal_exit:
        return signal_exit.exit_status
    except OutputError as error:
        process.discard_output(output)
        if process.is_closed_pipe(error):
            return 0
        print(f"error: Cannot write the output ({error.strerror}).", file=sys.stderr)
        return 1


def _run_and_report_errors(options: LaunchOptions, overrides: dict[str, Any], display: Display) -> int:
    """Run the REPL, question or script that `options` select, with the setting overrides in `overrides`.

    Return its exit status. If it raises, show the error on `display`, and return 2 for a ChatError or else 1.
    An OutputError propagates.
    """
    try:
        # Whatever a user's tool prints must not mix with the answers.
        with redirect_stdout(sys.stderr):
            return _run_frontend(options, overrides, display)
    except OutputError:
        raise
    except Exception as error:
        for event in report_error(error):
            display.show_event(event)
        return 2 if isinstance(error, ChatError) else 1


def _create_display(options: LaunchOptions, output: TextIO) -> Display:
    """Return the JSON, plain or terminal display, whichever suits `options` and `output`."""
    if options.json:
        return JsonDisplay(output, options.verbose, options.quiet)
    if not output.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        return PlainDisplay(output, options.verbose, options.quiet)
    return TerminalDisplay(output, options.verbose, options.quiet)


def _run_frontend(options: LaunchOptions, overrides: dict[str, Any], display: Display) -> int:
    """Run the REPL, question or script that `options` select on `display`, and return the exit status.

    `overrides` are setting values by name, which take precedence over the environment and settings file.
    """
    is_interactive = stdin.is_terminal()
    job_count = _parse_job_count(options, is_script=not options.arguments and not is_interactive)
    can_ask_user = is_interactive and sys.stderr.isatty()
    with Session(load_settings(**overrides), ask_user=display.ask_user if can_ask_user else None) as session:
        validate_user_commands(session)
        if options.resume is not None:
            session.resume(options.resume)
            if not options.resume and (options.arguments or not is_interactive):  # the REPL shows a recap
                _announce_resumed_conversation(session, display, warning_only=options.json)
        chat = Chat(session, display)
        try:
            if options.arguments:
                line, piped_text = combine_arguments_with_stdin(chat, options.arguments)
                error = chat.show_response(dispatch_line(chat, line, piped_text))
                return 1 if error else 0
            if is_interactive:
                return run_repl(chat)
            return script.run_jobs(chat, job_count) if job_count else script.run_script(chat)
        except ExitRequested:
            return 0
        finally:
            if unsaved_count := session.store.flush_backlog():
                display.log_line(f"warning: {pluralize_noun(unsaved_count, 'turn')} could not be saved.")


def _announce_resumed_conversation(session: Session, display: Display, warning_only: bool) -> None:
    """Show on `display` the ID and title of the conversation that `session` has resumed.

    The notice is a warning if a newer conversation is saved. If `warning_only`, only a warning is shown.
    """
    newest_conversation = session.store.list_recent(max_count=1)[0]
    is_warning = newest_conversation.id != session.record.id
    if is_warning or not warning_only:
        first_turn = next(session.record.iter_turns())
        title = format_single_line(first_turn.question, 60)
        display.show_event(Notice(f"Continuing {session.record.id}: “{title}”.", is_warning=is_warning))


def _parse_job_count(options: LaunchOptions, is_script: bool) -> int:
    """Return the value of --jobs in `options`, or 0 without that flag.

    Raise UsageError if the value is out of range, if a conversation is resumed, or unless `is_script`, which
    means that the questions are lines piped to stdin.
    """
    if options.jobs is None:
        return 0
    if not (options.jobs.isdecimal() and 1 <= int(options.jobs) <= MAX_JOB_COUNT):
        raise UsageError(f"--jobs must be a whole number from 1 to {MAX_JOB_COUNT}.")
    if not is_script or options.resume is not None:
        raise UsageError(
            "--jobs is for a piped script of independent questions, without --continue or --resume."
        )
    return int(options.jobs)
