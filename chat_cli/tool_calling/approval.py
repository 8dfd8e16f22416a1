"""Decides which of a model's calls need the user's approval, and prompts for it."""

from collections.abc import Callable, Iterable, Mapping

from chat_cli.events import AskUser
from chat_cli.tool_calling.tool import BUILT_IN_SOURCE, Tool
from chat_cli.turns import Call, CallResult, Turn


class ApprovalPolicy:
    """Approves or refuses calls, and records the tools that the user approves for the session."""

    def __init__(self, trusted_names: Iterable[str], ask_user: AskUser | None) -> None:
        """Tools in `trusted_names` need no approval. Without `ask_user`, calls needing approval fail."""
        self._trusted_names = set(trusted_names)
        self._ask_user = ask_user

    def check_call(self, call: Call, tool: Tool, has_private_data: Callable[[], bool]) -> CallResult | None:
        """Return None if `call` to `tool` may run, asking the user if necessary, or else a failed result.

        `has_private_data` returns whether the conversation holds private data. It is slow, so it is called
        only if `tool` sends free text to a third party.
        """
        if tool.name in self._trusted_names:
            return None
        if tool.needs_approval:
            reason = ""
            remedy = f"set trust = true under [{tool.source}] in the settings"
        elif tool.guide.sends_free_text and has_private_data():
            reason = "This conversation holds your private data. "
            remedy = f'add trust = ["{tool.name}"] to the settings'
        else:
            return None
        if not self._ask_user:
            return CallResult.from_error(
                f"{reason}Not run: {call.name} needs approval and there is no terminal to ask in; {remedy}."
            )
        choice = self._ask_user(f"{reason}Run {call}?", ("once", "always", "no"))
        if choice not in ("once", "always"):
            return CallResult.from_error("Not run: the user declined this call.")
        if choice == "always" and tool.needs_approval:
            tool.needs_approval = False  # stored on the Tool, so that a server's redefinition revokes it
        elif choice == "always":
            self._trusted_names.add(tool.name)
        return None


def contains_private_data(turn: Turn, tools: Mapping[str, Tool]) -> bool:
    """Return whether `turn` has piped text, or a result from one of `tools` that may read user data."""
    if turn.piped_length:
        return True
    for call in turn.calls:
        tool = tools.get(call.name)
        is_built_in = tool is not None and tool.source == BUILT_IN_SOURCE
        if call.result and tool and tool.guide.is_private and tool.guide.is_private(call.arguments):
            return True
        if call.final_result.ok and not is_built_in:  # a user's tool or an MCP server can read any file
            return True
    return False
