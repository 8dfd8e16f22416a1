"""Sanitizing Markdown, so that text from a user, model or service cannot load an image or run a script."""

import re
from functools import cache

lazy from markdown_it import MarkdownIt

# Character references are used because, unlike a backslash, no text before one can cancel it.
ESCAPES = (
    (re.compile(r"<(?=[A-Za-z/!?])"), "&lt;"),  # HTML, and autolinks of any scheme
    (re.compile(r"!(?=\[)"), "&#33;"),  # images
    (re.compile(r"(?<=\])\((?!https?://)"), "&#40;"),  # links other than web links
    (re.compile(r"(?<=\]):"), "&#58;"),  # link definitions
)


def escape_markup(text: str) -> str:
    """Return `text` with its HTML, images and non-web links escaped, so that they render as written."""
    for pattern, replacement in ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def format_code_block(code: str, language: str = "") -> str:
    """Return `code` in a fence that is longer than any run of backticks in it."""
    max_backtick_count = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, max_backtick_count + 1)
    return f"{fence}{language}\n{code.removesuffix('\n')}\n{fence}"


@cache
def _get_viewer_parsers() -> tuple[MarkdownIt, MarkdownIt]:
    """Return parsers without and with tables, since only a table splits a code span at each "|"."""
    return MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")


def _is_inert(text: str) -> bool:
    """Return whether `text` has no HTML, image, link definition, non-web link or unclosed code block."""
    # This parser drops script links, which a viewer might not.
    if re.search(r"(?i)\b(?:javascript|vbscript|data|file):\S", text):
        return False
    if not any(opener in text for opener in ("<", "[", "```", "~~~")):  # no markup can start, so skip parsing
        return True
    for parser in _get_viewer_parsers():
        environment: dict[str, object] = {}
        blocks = parser.parse(f"{text}\n\n---", environment)
        if blocks[-1].type != "hr" or environment.get("references"):
            return False
        inline_tokens = [token for block in blocks for token in block.children or ()]
        for token in blocks + inline_tokens:
            if token.type in ("html_block", "html_inline", "image"):
                return False
            if token.type == "link_open" and not re.match("https?://", str(token.attrGet("href"))):
                return False
    return True


def sanitize_markdown(text: str) -> str:
    """Return the Markdown `text` in a form that cannot load an image or run a script in a viewer.

    Safe text is unchanged. Otherwise HTML, images and non-web links are escaped outside top-level code.
    """
    if _is_inert(text):
        return text
    lines = text.split("\n")
    parts: list[str] = []
    next_index = 0
    # With HTML disabled, blocks are found as they will be once it is escaped.
    for token in MarkdownIt("commonmark", {"html": False}).disable("reference").parse(text):
        if token.type in ("fence", "code_block") and token.level == 0 and token.map:
            start_index, end_index = token.map
            parts += map(escape_markup, lines[next_index:start_index])
            language = re.split(r"[^\w+#-]", token.info.strip())[0]
            parts.append(format_code_block(token.content, language))
            next_index = end_index
    parts += map(escape_markup, lines[next_index:])
    return "\n".join(parts)
