"""Streamed Markdown rendering preserves digits, operators and other meaningful characters."""

import io
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.console import Console

from chat_cli.display.markdown import THEME
from chat_cli.display.markdown_stream import MarkdownStream

DIGIT_OR_OPERATOR_PATTERN = re.compile(r"[\d*+\-/=<>%$€^~_]")


def render_in_chunks(text, width=100, chunk_length=7):
    """Return the final output of streaming `text`, `chunk_length` characters at a time, at `width`."""
    console = Console(file=io.StringIO(), theme=THEME, width=width, height=40)
    stream = MarkdownStream(console)
    for start in range(0, len(text), chunk_length):
        stream.append_text(text[start : start + chunk_length])
        finished_blocks, _ = stream.render_frame()
        console.print(finished_blocks)
    console.print(stream.render_remainder())
    return console.file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "2**3 + 4**2",
        "price*shares*rate",
        "(1+2)*(3+4)*5",
        "5 *3 + 4* 2",
        "__init__ and snake_case_name",
        "100\n+ 20\n- 5\n* 2\n=\n230",
        "> 5% is high",
        ">= 3",
        "1) one\n1) again",
        "~~243~~ is ~5",
        "| a |\n|---|\n| 1 | extra 2 |",
        "```12+3\n4\n```",
        '[a](b "title 5")',
        "".join(f"{'  ' * depth}- {depth}\n" for depth in range(40)),
    ],
)
def test_text_resembling_markup_is_preserved(text):
    assert "".join(render_in_chunks(text).split()) == "".join(text.split())


def test_markup_is_rendered():
    text = "In 2024 **5** shares at **$2.50**, *up* **-3%**.\n\n- one\n- **2** two\n\n> said"
    expected = "In 2024 5 shares at $2.50, up -3%. • one • 2 two ▌ said"
    assert " ".join(render_in_chunks(text).split()) == expected


OPERANDS = st.sampled_from(
    ["10", "243.18", "$5", "€1.250,50", "2024", "15%", "-3", "(4+1)", "BRK-B", "x", "1e9"]
)
OPERATORS = st.sampled_from(["*", "**", " * ", "+", " + ", "-", " - ", "/", "^", " = ", " < ", " > ", " ~"])
EXPRESSIONS = st.builds(
    lambda first_operand, operations: first_operand + "".join(map("".join, operations)),
    OPERANDS,
    st.lists(st.tuples(OPERATORS, OPERANDS), max_size=5),
)
LINE_PREFIXES = st.sampled_from(
    ["", "So ", "2024. ", "7) ", "^GSPC: ", "EURUSD=X is ", "+ ", "- 1 + ", "> 2 + ", "* 3 + "]
)
LINE_SEPARATORS = st.sampled_from(["\n", "\n\n", " and "])
LINES = st.builds(lambda *parts: "".join(parts), LINE_PREFIXES, EXPRESSIONS, LINE_SEPARATORS)


@settings(
    max_examples=300, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.lists(LINES, min_size=1, max_size=5), st.sampled_from([30, 100]))
def test_digits_and_operators_are_preserved_in_order(lines, width):
    text = "".join(lines)
    output = render_in_chunks(text, width, chunk_length=30)
    assert DIGIT_OR_OPERATOR_PATTERN.findall(output) == DIGIT_OR_OPERATOR_PATTERN.findall(text)
