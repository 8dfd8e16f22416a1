"""The commands for the model, the tools and the display."""

from difflib import get_close_matches

from chat_cli.conversation.session import Events
from chat_cli.errors import ChatError
from chat_cli.events import Answer
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.markdown import escape_markdown, format_table
from chat_cli.models.http import request_log
from chat_cli.models.providers import LOCAL, PRESETS
lazy from chat_cli.frontends.commands.doctor import run_checks


def run_doctor(chat: Chat, _: str) -> Events:
    """Return the events of checking the settings, model and services of `chat`."""
    return run_checks(chat.session)


def list_tools(chat: Chat, _: str) -> Events:
    """Refresh the MCP tools, and yield an Answer with a table of the tools that the model is offered."""
    registry = chat.session.registry
    yield from registry.refresh_mcp_tools()
    rows = [[tool.name, escape_markdown(tool.definition["description"])] for tool in registry.offered_tools]
    yield Answer(format_table(["Tool", "What it gives"], rows))


def show_or_change_model(chat: Chat, arguments: str) -> str:
    """Switch to any provider, URL or model in `arguments`, and return a sentence that names the model."""
    first_argument, _, model_name = " ".join(arguments.split()).partition(" ")
    provider = first_argument.lower()
    if provider in (*PRESETS, LOCAL):
        chat.session.use_model(provider=provider, model=model_name)
    elif "://" in first_argument:
        chat.session.use_model(base_url=first_argument, model=model_name)
    elif similar_providers := get_close_matches(provider, PRESETS, n=1, cutoff=0.85):
        raise ChatError(f"{first_argument} is not a provider; did you mean {similar_providers[0]}?")
    elif arguments:
        chat.session.use_model(model=arguments)
    return f"The model is {escape_markdown(chat.session.model.name)}."


def complete_provider(chat: Chat, arguments: str) -> dict[str, str]:
    """Return the providers' names as completions, unless `arguments` is past its first word."""
    return {} if " " in arguments else dict.fromkeys([*PRESETS, LOCAL], "")


def toggle_verbose(chat: Chat, arguments: str) -> str:
    """Toggle the verbose log, or set it if `arguments` is "on" or "off", and return a confirmation."""
    chat.display.verbose = {"on": True, "off": False}.get(arguments.lower(), not chat.display.verbose)
    request_log.reset_request_logs()
    return f"Verbose is {'on' if chat.display.verbose else 'off'}."
