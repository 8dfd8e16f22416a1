"""The documentation's examples run, and its lists match the program."""

import os
import re
import subprocess
import sys
from dataclasses import fields

import pytest

from chat_cli.frontends.commands.dispatcher import CLIENT_COMMANDS
from chat_cli.models.providers import PRESETS
from chat_cli.settings import Settings, load_settings
from chat_tools import TOOLS
from tests.fakes.model import get_tool_results, make_call_reply, make_text_reply
from tests.helpers import CLI_PATH, PROJECT_ROOT, run_cli

PAGE_PATHS = {
    path.name: path
    for path in [PROJECT_ROOT / "README.md", PROJECT_ROOT / "CHANGELOG.md", *PROJECT_ROOT.glob("docs/*.md")]
}
OPTION_PATTERN = r"(?<![\w-])--?[a-z][a-z-]*"


def extract_code_blocks(page, language):
    """Return the fenced code blocks in `language` of the page whose file name is `page`."""
    return re.findall(rf"```{language}\n(.*?)```", PAGE_PATHS[page].read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "usage.md"])
def test_documented_commands_succeed(model, tmp_path, page):
    (tmp_path / "holdings.csv").write_text("CRM,10\n")
    (tmp_path / "questions.txt").write_text("One\nTwo\n")
    [block] = extract_code_blocks(page, "console")
    environment = {"PATH": f"{os.path.dirname(CLI_PATH)}:{os.environ['PATH']}", "OPENAI_BASE_URL": model.url}
    for line in block.splitlines():
        process = subprocess.run(
            line.removeprefix("$ "), shell=True, input=b"", capture_output=True, env=os.environ | environment
        )
        assert (process.returncode, bool(process.stdout)) == (0, True), (line, process.stderr)


def test_documented_options_match_help():
    table = PAGE_PATHS["usage.md"].read_text().partition("## Options")[2].partition("##")[0]
    documented_options = {
        name for row in table.splitlines() for name in re.findall(OPTION_PATTERN, row.partition(" | ")[0])
    }
    assert documented_options == set(
        re.findall(OPTION_PATTERN, run_cli("--help").stdout.partition("Options:")[2])
    )


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("usage.md", [*CLIENT_COMMANDS, *(tool.guide.command.name for tool in TOOLS if tool.guide.command)]),
        ("settings.md", [f"`{field.name}`" for field in fields(Settings)]),
        ("tools.md", [f"`{tool.__name__}(" for tool in TOOLS]),
        ("models.md", [part for name, preset in PRESETS.items() for part in (name, *preset[1:3])]),
    ],
)
def test_lists_are_complete(page, names):
    assert [name for name in names if name not in PAGE_PATHS[page].read_text()] == []


def test_relative_links_resolve():
    for page in PAGE_PATHS.values():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / target if target else page).read_text().lower()
            assert f"# {anchor.replace('-', ' ')}" in text or not anchor, (page.name, target, anchor)


def test_documented_settings_load(configure):
    configure(
        "".join(extract_code_blocks("settings.md", "toml") + extract_code_blocks("own-tools.md", "toml"))
    )
    assert load_settings().home == "Lisbon"
    assert load_settings().mcp["notes"].trust == ("search",)


def test_documented_tools_run(cli, model, tmp_path):
    (tmp_path / "user_tools.py").write_text(
        "".join(
            extract_code_blocks("own-tools.md", "python") + extract_code_blocks("strategies.md", "python")
        )
    )
    model.enqueue_replies(make_call_reply("tip", bill=80))
    cli("--tools", "user_tools.py", "Tip?")
    assert get_tool_results(model.bodies[1]) == ["12.0"]
    assert "bin B7" in cli("--tools", "user_tools.py", "/bin", "nails").stdout
    model.enqueue_replies(make_text_reply('stock_level("nails").ordered'))
    process = cli("--tools", "user_tools.py", "--strategy", "guided", "Nails?")
    assert process.stdout == "12 on the shelf and 40 on order.\n"


def test_python_api_example_runs(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    model.enqueue_replies(make_call_reply("shelf_count", item="bolts"), make_text_reply("Twelve."))
    [example] = extract_code_blocks("python-api.md", "python")
    result, answer = subprocess.check_output([sys.executable, "-c", example], text=True).splitlines()
    assert "ok=True, result=12," in result
    assert answer.startswith("Answer(text='Twelve.'")
