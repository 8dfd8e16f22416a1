"""The command's entry point: parses the options and launches a front end."""

import gc
import os
import re
import sys
from typing import Annotated, Any

import typer

from chat_cli import __version__
from chat_cli.lazy_imports import enable_lazy_imports
lazy from chat_cli import concurrency
lazy from chat_cli.frontends.commands.dispatcher import CLIENT_COMMANDS
lazy from chat_cli.frontends.launcher import LaunchOptions, launch
lazy from chat_cli.models.providers import LOCAL, PRESETS
lazy from chat_tools import load_built_in_tools

# Imports allocate many objects that are never freed, which the default threshold would scan repeatedly.
GC_ALLOCATION_THRESHOLD = 100_000
HELP = """Ask about stocks, weather and time in plain words.

With no QUESTION, chat in the terminal, or answer each line of a piped script. With one, piped text is its
context. A QUESTION can also be a command; /help lists them.
"""

# Arguments that start with "-" but are part of the question.
POSITIONAL_ARGUMENT_PATTERN = re.compile(
    r"-([\d.($€£]|\w+\(|pi\b)"  # the start of an expression: -5, -sqrt(4)
    r"|-[^\s=]*(\s|\?$)"  # a sentence: "- AAPL price?", "-so how is AAPL?"
)

# Help and errors are plain text, because importing rich would take longer than the rest of start-up.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def create_option(*names: str, help: str, metavar: str | None = None, choices: str = "") -> Any:
    """Return a typer option with the flags in `names`. `choices`, separated by "|", are its completions."""
    completion = (lambda: choices.split("|")) if choices else None
    return typer.Option(
        *names, help=help, metavar=metavar or choices or None, show_default=False, autocompletion=completion
    )


def _list_provider_names() -> list[str]:
    return [*PRESETS, LOCAL]


def _list_command_names() -> list[str]:
    """Return the slash commands of the built-in tools and of the client, for shell completion."""
    tool_commands = [tool.guide.command for tool in load_built_in_tools()]  # type: ignore[attr-defined]
    return [*(command.name for command in tool_commands if command), *CLIENT_COMMANDS]


def _show_version(is_requested: bool) -> None:
    """Print the version and exit if `is_requested`, which is the value of the --version flag."""
    if is_requested:
        print(f"chat-cli {__version__}")
        raise typer.Exit


OptionalString = str | None


@app.command(help=HELP)
def run_chat(
    question: Annotated[
        list[str] | None, typer.Argument(metavar="QUESTION", hidden=True, autocompletion=_list_command_names)
    ] = None,
    model: Annotated[
        OptionalString,
        create_option("--model", "-m", metavar="NAME", help="A model; if local, a GGUF file or hub name."),
    ] = None,
    provider: Annotated[
        OptionalString,
        typer.Option(
            metavar="NAME", help="openai, anthropic, ollama, local, ...", autocompletion=_list_provider_names
        ),
    ] = None,
    base_url: Annotated[
        OptionalString, create_option(metavar="URL", help="Any OpenAI-compatible endpoint.")
    ] = None,
    api: Annotated[OptionalString, create_option(choices="chat|responses", help="The wire format.")] = None,
    verbose: Annotated[
        bool, create_option("--verbose", "-v", help="Show all tool traffic and requests on stderr.")
    ] = False,
    quiet: Annotated[bool, create_option("--quiet", "-q", help="Show answers only.")] = False,
    json: Annotated[bool, create_option("--json", help="Print one JSON event a line.")] = False,
    system: Annotated[
        OptionalString, create_option("--system", "-s", metavar="TEXT", help="A persona.")
    ] = None,
    only: Annotated[OptionalString, create_option(metavar="TOOL,...", help="Offer only these tools.")] = None,
    tool_choice: Annotated[
        OptionalString,
        create_option(choices="auto|required|none|TOOL", help="Whether a turn must call a tool."),
    ] = None,
    strategy: Annotated[
        OptionalString, create_option(choices="native|two-step|guided", help="How calls are obtained.")
    ] = None,
    tools: Annotated[
        list[str] | None, create_option(metavar="FILE.py", help="Add its functions as tools; repeatable.")
    ] = None,
    latest: Annotated[
        bool, create_option("--continue", "-c", help="Continue the latest conversation.")
    ] = False,
    resume: Annotated[
        OptionalString, create_option(metavar="ID", help="Continue a saved conversation.")
    ] = None,
    no_save: Annotated[bool, create_option("--no-save", help="Save nothing.")] = False,
    jobs: Annotated[
        OptionalString, create_option(metavar="N", help="Answer script lines independently, N at once.")
    ] = None,
    units: Annotated[
        OptionalString, create_option(choices="metric|imperial", help="Units for weather.")
    ] = None,
    max_steps: Annotated[
        OptionalString, create_option(metavar="N", help="Rounds of calls in a turn (10).")
    ] = None,
    tool_timeout: Annotated[
        OptionalString, create_option(metavar="SECONDS", help="Time allowed for a call (30).")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Launch the front end that `question` and the options select, and exit with its status."""
    resume_id = "" if latest and resume is None else resume  # an empty ID selects the latest conversation
    options = LaunchOptions(list(question or []), verbose, quiet, json, resume_id, jobs)
    exit_status = launch(
        options,
        model=model,
        provider=provider,
        base_url=base_url,
        api=api,
        system=system,
        only=only,
        tool_choice=tool_choice,
        strategy=strategy,
        tools=list(tools) if tools else None,
        units=units,
        max_steps=max_steps,
        tool_timeout=tool_timeout,
        save=False if no_save else None,
    )
    _exit_process(exit_status)


def _exit_process(status: int) -> None:
    """Exit with `status`, skipping interpreter shutdown if a worker thread is still running."""
    if concurrency.has_running_workers():  # an abandoned call may hold threads that Python would wait for
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # avoids a final garbage collection over every loaded library
    raise typer.Exit(status)


def main() -> None:
    """Run the command with the arguments in `sys.argv`."""
    enable_lazy_imports()
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)
    # A leading space prevents an argument from being parsed as an option.
    arguments = [
        f" {argument}" if POSITIONAL_ARGUMENT_PATTERN.match(argument) else argument
        for argument in sys.argv[1:]
    ]
    app(arguments, prog_name="chat-cli")
