"""Constraints on the source code that import-linter cannot express."""

import re

from chat_tools import TOOLS
from tests.helpers import PROJECT_ROOT


def test_the_client_names_no_built_in_tool():
    commands = [tool.guide.command.name for tool in TOOLS if tool.guide.command]
    names = [*(tool.__name__ for tool in TOOLS), *commands]
    name_pattern = re.compile(rf"({'|'.join(names)})\b")
    source_paths = (PROJECT_ROOT / "chat_cli").rglob("*.py")
    assert [path.name for path in source_paths if name_pattern.search(path.read_text())] == []
