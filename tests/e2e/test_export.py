"""/export writes a private file whose Markdown contains no active content."""

import json
import stat
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.fakes.model import make_text_reply


@pytest.mark.parametrize(
    "markup",
    [
        "<script>alert(1)</script>",
        "A <img src=x onerror=alert(1)> B",
        "![x](https://example.org/x.png)",
        "\\\\![x](https://example.org/x.png) \\\\<img src=x>",
        "![x][r]\n\n[r]: https://example.org/x.png",
        "[x](javascript:alert(1)) <javascript:alert(1)>",
        "```\n<script>",
        "- item\n\n  ```\n<img src=x>",
        "<div>\n```\n<img src=x>\n```",
        "| a | b |\n|---|---|\n| `x | <img src=x>` |",
        "- a list before a call",
    ],
)
def test_export_contains_no_active_markup(cli, model, markup):
    Path("user_tools.py").write_text(f"def get_headline():\n    return {markup + ' <img src=x>'!r}\n")
    reply_with_call = make_text_reply(markup)
    reply_with_call.calls = [("get_headline", {})]
    model.enqueue_replies(reply_with_call, make_text_reply(markup), make_text_reply(markup))
    cli("--tools", "user_tools.py", markup)
    cli("-c", stdin="Again\n/export out.md\n")
    parser = MarkdownIt("commonmark").enable("table")
    parser.validateLink = lambda url: True
    html = parser.render(Path("out.md").read_text())
    assert [tag for tag in ("<script", "<img", "<div", 'href="javascript') if tag in html] == []
    assert html.count("<h2>") == 2


@pytest.mark.parametrize("file_name", ["out.md", "out.json"])
def test_export_is_private_and_keeps_ordinary_markdown(cli, model, file_name):
    answer = "**1 < 2**, by [a page](https://example.org/a)\n\n```html\n<b>bold</b>\n```"
    answer += "\n\n1. `<div>` and `a[0](x)`"
    model.enqueue_replies(make_text_reply(answer))
    cli(stdin=f"Hi\n/export {file_name}\n")
    assert stat.S_IMODE(Path(file_name).stat().st_mode) == 0o600
    assert (answer if file_name == "out.md" else json.dumps(answer)) in Path(file_name).read_text()
