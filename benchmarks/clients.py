"""Installing llm and aichat, and configuring them and chat-cli with the same fake model and tools."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.environment import Environment
from benchmarks.options import INSTALL_DIRECTORY, Variant, install_in_venv
from benchmarks.repl import CHAT_CLI_PROMPT

LLM_PATH = INSTALL_DIRECTORY / "llm/bin/llm"
# A separate venv, because llm imports pandas at every start if it is installed.
LLM_WITH_YFINANCE_PATH = INSTALL_DIRECTORY / "llm-yfinance/bin/llm"
AICHAT_PATH = INSTALL_DIRECTORY / "aichat/bin/aichat"
SLOW_TOOL_SOURCE = '''import time
def slow(number: int) -> str:
    """Takes a while."""
    time.sleep(0.3)
    return "done"
'''
STOCK_TOOLS_SOURCE = '''import yfinance
def find_symbol(company: str) -> str:
    """A company's ticker symbol."""
    return yfinance.Search(company).quotes[0]["symbol"]
def get_price(symbol: str) -> float:
    """A symbol's latest price."""
    return float(yfinance.Ticker(symbol).history(period="1d")["Close"].iloc[-1])
'''

type ToolSet = Literal["default", "slow", "stocks"]


class Client(NamedTuple):
    """A chat program, with the command line for each way of using it."""

    label: str
    executable: str
    question_command: list[str]  # the question is appended
    repl_command: list[str]
    script_command: list[str] | None  # None if it cannot read one question per line from stdin
    prompt: str
    is_chat_cli: bool = False


def install_other_clients() -> None:
    """Install llm, and aichat if micromamba is available, unless they are already installed."""
    install_in_venv(LLM_PATH, "llm==0.36")
    install_in_venv(LLM_WITH_YFINANCE_PATH, "llm==0.36", "yfinance>=1.9,<1.10")
    if not AICHAT_PATH.exists() and shutil.which("micromamba"):
        prefix = AICHAT_PATH.parents[1]
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "aichat=0.30"])


def create_clients(environment: Environment, variants: list[Variant], tool_set: ToolSet) -> list[Client]:
    """Configure and return a client for each of `variants`, then llm, then aichat if it is installed.

    `tool_set` "slow" gives every client a tool that sleeps for 0.3 s. "stocks" gives llm symbol-search and
    price tools like chat-cli's, and omits aichat, which has none.
    """
    clients = [_create_chat_cli_client(environment, variant, tool_set) for variant in variants]
    clients.append(_create_llm_client(environment, tool_set))
    if AICHAT_PATH.exists() and tool_set != "stocks":
        clients.append(_create_aichat_client(environment))
    return clients


def _create_chat_cli_client(environment: Environment, variant: Variant, tool_set: ToolSet) -> Client:
    """Return the command lines that run the chat-cli build `variant` with `tool_set` in `environment`."""
    command = environment._replace(executable=variant.executable).build_command()
    if tool_set == "slow":
        command += ["--tools", str(_write_file(environment.directory / "slow_tools.py", SLOW_TOOL_SOURCE))]
    return Client(
        variant.label, variant.executable, command, command, command, CHAT_CLI_PROMPT, is_chat_cli=True
    )


def _create_llm_client(environment: Environment, tool_set: ToolSet) -> Client:
    """Write the llm program's configuration, set LLM_USER_PATH to it, and return llm with `tool_set`."""
    config_directory = environment.directory / "llm"
    os.environ["LLM_USER_PATH"] = str(config_directory)
    model = {
        "model_id": "scripted",
        "model_name": "scripted",
        "api_base": environment.model.url,
        "supports_tools": True,
    }
    _write_file(config_directory / "default_model.txt", "scripted")
    _write_file(config_directory / "extra-openai-models.yaml", json.dumps([model]))
    tool_arguments = []
    if tool_set != "default":
        source = SLOW_TOOL_SOURCE if tool_set == "slow" else STOCK_TOOLS_SOURCE
        tools_path = _write_file(config_directory / f"{tool_set}_tools.py", source)
        tool_arguments = ["--functions", str(tools_path)]
    executable = str(LLM_WITH_YFINANCE_PATH if tool_set == "stocks" else LLM_PATH)
    chat_command = [executable, "chat", *tool_arguments]
    return Client("llm", executable, [executable, *tool_arguments], chat_command, chat_command, "\n> ")


def _create_aichat_client(environment: Environment) -> Client:
    """Write aichat's configuration with a 0.3 s tool, set AICHAT_CONFIG_DIR, and return the client."""
    config_directory = environment.directory / "aichat"
    os.environ["AICHAT_CONFIG_DIR"] = str(config_directory)
    provider = {
        "type": "openai-compatible",
        "name": "local",
        "api_base": environment.model.url,
        "models": [{"name": "scripted", "supports_function_calling": True}],
    }
    config = {"model": "local:scripted", "use_tools": "all", "clients": [provider]}
    _write_file(config_directory / "config.yaml", json.dumps(config))
    parameters = {"type": "object", "properties": {"number": {"type": "integer"}}}
    declaration = {"name": "slow", "description": "Takes a while.", "parameters": parameters}
    _write_file(config_directory / "functions/functions.json", json.dumps([declaration]))
    tool_script = '#!/bin/sh\nsleep 0.3\necho done > "$LLM_OUTPUT"\n'
    _write_file(config_directory / "functions/bin/slow", tool_script).chmod(0o755)
    executable = str(AICHAT_PATH)
    return Client("aichat", executable, [executable], [executable, "-s"], None, "temp\x1b")


def _write_file(path: Path, text: str) -> Path:
    """Write `text` to `path`, creating its directory, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
