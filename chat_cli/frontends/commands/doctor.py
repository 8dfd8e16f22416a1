"""/doctor: checks the settings, the model and each service, and reports what to fix."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from chat_cli.conversation.session import Events, Session
from chat_cli.conversation.system_prompt import create_turn
from chat_cli.errors import ChatError
from chat_cli.events import Answer, Error, Status
from chat_cli.models.base import ModelRequest
from chat_cli.models.local.embedded import EmbeddedModel
from chat_cli.settings import get_settings_path
from chat_cli.turns import Call
from chat_tools.context import use_context
from chat_tools.declare import ToolError


class CheckResult(NamedTuple):
    """One line of the report."""

    ok: bool
    subject: str
    detail: str


def run_checks(session: Session) -> Events:
    """Check the settings, the model and the data services of `session`.

    Yield a Status for each of the three, the report as an Answer, and an Error if any check failed.
    """
    stages = {"settings": _check_settings, "the model": _check_model, "services": _check_services}
    results: list[CheckResult] = []
    for stage_name, run_stage in stages.items():
        yield Status(f"checking {stage_name}")
        results += run_stage(session)
    yield Answer("\n".join(f"{'✓' if ok else '✗'} {subject}: {detail}" for ok, subject, detail in results))
    if failed_subjects := [result.subject for result in results if not result.ok]:
        yield Error(f"Fix what is marked ✗: {', '.join(failed_subjects)}.")


def _check_settings(session: Session) -> Iterator[CheckResult]:
    """Yield results for the settings file, and for the store and each MCP server of `session`."""
    path = get_settings_path()
    detail = f"`{path}`" if path.exists() else f"the defaults; to change them, create `{path}`"
    yield CheckResult(True, "Settings", detail)
    yield _check_store(session)
    list(session.registry.refresh_mcp_tools())
    for name in session.settings.mcp:
        tool_count = sum(tool.source == f"mcp.{name}" for tool in session.registry.offered_tools)
        detail = f"{tool_count} tools" if tool_count else f"no tools; check `[mcp.{name}]`"
        yield CheckResult(tool_count > 0, f"MCP server {name}", detail)


def _check_store(session: Session) -> CheckResult:
    """Check that the conversation store of `session` is readable, and that its directory is writable."""
    store = session.store
    try:
        store.list_recent(max_count=1)
        directory = next(parent for parent in store.path.parents if parent.exists())
        if not os.access(directory, os.W_OK):
            raise ChatError(f"`{directory}` cannot be written; fix its permissions.")
        return CheckResult(
            True, "Conversations", f"`{store.path}`" if store.is_writable else "not being saved"
        )
    except ChatError as error:
        return CheckResult(False, "Conversations", str(error))


def _check_model(session: Session) -> Iterator[CheckResult]:
    """Send a test request to the model of `session`, and yield one CheckResult.

    A local model that is not downloaded yet passes without a request.
    """
    model = session.model
    if isinstance(model, EmbeddedModel) and not model.model_path:
        yield CheckResult(True, "Model", f"{model.name}; your first question offers to fetch it")
        return
    try:
        turns = [create_turn("Say OK.")]
        request = ModelRequest("Reply with one word.", turns, session.registry.offered_tools, "none")
        list(model.generate_step(request))
        yield CheckResult(True, "Model", f"{model.name} answers")
    except ChatError as error:
        yield CheckResult(False, "Model", str(error))


def _check_services(session: Session) -> Iterator[CheckResult]:
    """Make the test call of each tool in `session` that declares a health check, and yield each outcome."""
    checks = {name: tool.guide.check for name, tool in session.registry.tools.items() if tool.guide.check}
    with use_context(session.context):
        calls = [Call(name, check.build_arguments()) for name, check in checks.items()]
    list(session.executor.run_user_calls(calls, session.context))
    for check, call in zip(checks.values(), calls, strict=True):
        try:
            if not call.final_result.ok:
                raise ToolError(call.final_result.error_message)
            with use_context(session.context):
                detail = check.describe_result(call.final_result.guide_value)
            yield CheckResult(True, check.subject, detail)
        except ToolError as error:
            yield CheckResult(False, check.subject, str(error))
