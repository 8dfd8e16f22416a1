"""Combines piped text with a question or command. Only the arguments decide whether the pipe is read."""

from contextlib import suppress

from chat_cli.errors import UsageError
from chat_cli.frontends import stdin
from chat_cli.frontends.chat import Chat
from chat_cli.frontends.commands.dispatcher import CLIENT_COMMANDS, get_command_name
from chat_cli.turns import is_command
from chat_tools.context import use_context
from chat_tools.declare import Command

STDIN_PATHS = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")


def combine_arguments_with_stdin(chat: Chat, arguments: list[str]) -> tuple[str, str]:
    """Return the question or slash command in the command-line `arguments`, and its piped text ("" if none).

    Piped text is a question's context, or the file of a command that reads one. For any other command in
    `chat`, it is operands, such as ticker symbols, which are added to the command instead.
    """
    has_dash = arguments[-1] == "-"
    line = " ".join(arguments[:-1] if has_dash else arguments).strip()
    if not is_command(line):
        if has_dash or not stdin.is_terminal():
            return line, stdin.read_all_text(chat.display.log_line)
        return line, ""
    return _read_pipe_for_command(chat, line, has_dash)


def _read_pipe_for_command(chat: Chat, line: str, has_dash: bool) -> tuple[str, str]:
    """Return the slash command `line` with any operands from stdin added, and the piped file's text or "".

    Stdin is read if `line` lacks an operand, such as a ticker symbol, or if `has_dash`: the command-line
    arguments ended with "-". Raise UsageError if the command cannot use the piped text.
    """
    name = get_command_name(line)
    if name in CLIENT_COMMANDS:  # checked first, so that the client's own commands do not load the tools
        if has_dash:
            raise UsageError(f"{name} takes no piped text; leave out the “-”.")
        return line, ""
    command = chat.session.registry.commands.get(name)
    if not command:
        return line, ""
    tokens = line.split()[1:]
    refers_to_document = command.refers_to_document(" ".join(tokens))
    takes_document = command.takes_document or refers_to_document
    if takes_document:
        has_dash |= any(token in STDIN_PATHS for token in tokens)
        tokens = [token for token in tokens if token not in STDIN_PATHS]
    arguments = " ".join(tokens)
    has_subject = not refers_to_document and _has_subject(chat, command, arguments)
    if not has_dash and (has_subject or stdin.is_terminal()):
        return line, ""
    if takes_document and has_subject:
        raise UsageError(f"{name} takes a file or piped text, not both.")
    piped_text = stdin.read_all_text(chat.display.log_line)
    if has_dash and not piped_text.strip():
        raise UsageError(f"The piped input for {name} is empty.")
    if takes_document:
        document_text = piped_text if piped_text.strip() else ""
        return f"{name} {arguments}".strip(), document_text
    return _join_piped_lines(command, arguments, piped_text, has_subject), ""


def _has_subject(chat: Chat, command: Command, arguments: str) -> bool:
    """Return whether `arguments` name what the slash `command` acts on, such as a ticker symbol or a place.

    They are parsed with the user's settings in `chat`. If parsing raises, return True.
    """
    # A command that cannot parse `arguments` reports that when it runs, without waiting for the pipe.
    with use_context(chat.session.context), suppress(Exception):
        return bool(arguments) and command.has_subject(arguments)
    return True


def _join_piped_lines(command: Command, arguments: str, piped_text: str, has_subject: bool) -> str:
    """Return a line that runs `command` with `arguments` and, as more operands, the lines of `piped_text`.

    The piped lines follow `arguments` if those already have an operand (`has_subject`), and else come first.
    Raise UsageError if there are several lines and `command` takes only one.
    """
    lines = [line.strip() for line in piped_text.splitlines() if line.strip()]
    if not command.separator and len(lines) > 1:
        raise UsageError(f"{command.name} takes one piped line; for several, pipe a script of commands.")
    separator = command.separator or " "
    if has_subject:
        return f"{command.name} {separator.join([arguments, *lines])}"
    return " ".join(filter(None, [command.name, separator.join(lines), arguments]))
