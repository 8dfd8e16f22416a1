"""A Markdown parser that does not take operators, signs or other meaningful characters for markup."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from chat_cli.text import strip_control_characters

NUMBER_START = r"[-+−]?[$€£¥]?\.?\d"
OPERATOR_PATTERN = re.compile(
    rf"(?<=[A-Za-z0-9)\]%$€£¥])\*+(?=[A-Za-z(\[]|{NUMBER_START})"  # 10*243.18, a*b, 2**3
    rf"|(?<=[\d)%] )\*(?=\(|{NUMBER_START})|(?<=[\d)%])\*(?= (?:\(|{NUMBER_START}))"  # 5 *3, 5* 3
    r"|__+"  # __init__
)
COMPARISON_PATTERN = re.compile(rf">(=| ?{NUMBER_START})")
# Markup whose letters are not rendered: a fence's language, a <br> tag and a named entity.
ALPHABETIC_MARKUP_PATTERN = re.compile(r"(?:```|~~~)[A-Za-z][\w+#-]*$|<br ?/?>|&[A-Za-z]+;", re.MULTILINE)
ALPHANUMERIC_PATTERN = re.compile(r"[^\W_]")


def _parse_operator(state: StateInline, silent: bool) -> bool:
    """Consume a "*" or "__" that is not emphasis, as in 2*3, as plain text, and return whether it did.

    This is a markdown-it inline rule for the position of `state`. It never matches in a `silent` look-ahead.
    """
    if silent or state.src[state.pos] not in "*_":
        return False
    match = OPERATOR_PATTERN.match(state.src, state.pos)
    if not match:
        return False
    state.pending += match[0]
    state.pos = match.end()
    return True


def _parse_blockquote(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Apply markdown-it's blockquote rule, unless line `start_line` of `state` is a comparison ("> 5%")."""
    content_offset = state.bMarks[start_line] + state.tShift[start_line]
    is_comparison = COMPARISON_PATTERN.match(state.src, content_offset)
    return not is_comparison and blockquote(state, start_line, end_line, silent)


def _create_parser() -> MarkdownIt:
    """Return a CommonMark parser with tables and this module's rules."""
    # The html option would drop "<ticker>"; the reference rule, "[1]: note"; the lheading rule, a lone "=".
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 50})
    parser.enable("table").disable(["reference", "lheading"])
    parser.inline.ruler.before("emphasis", "operator", _parse_operator)
    parser.block.ruler.at("blockquote", _parse_blockquote, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


PARSER = _create_parser()
BLOCK_PARSER = _create_parser().disable("inline")


def parse_markdown(source: str) -> list[Token]:
    """Return the tokens of `source`. Each list item's token has its marker in `meta["marker"]`."""
    tokens = PARSER.parse(source)
    for index, token in enumerate(tokens):
        if token.type == "list_item_open":
            token.meta["marker"] = _choose_list_marker(token, tokens[index + 1 : index + 3])
        elif token.children:
            token.children = _normalize_inline_tokens(token.children)
    return tokens


def _choose_list_marker(item: Token, content_tokens: list[Token]) -> str:
    """Return the marker to show for the list `item`: "•", or else the marker as written in the source.

    A number is kept, as is a symbol that may be a sign, as in "- 5%". `content_tokens` start the item's text.
    """
    content = "".join(token.content for token in content_tokens)
    is_bullet = item.markup in "-*" and content and not re.match(rf"\(?{NUMBER_START}", content)
    return "•" if is_bullet else item.info + item.markup


def _normalize_inline_tokens(tokens: list[Token]) -> list[Token]:
    """Return `tokens` with line breaks preserved, images and autolinks as text, and no control characters."""
    normalized_tokens = []
    for token in tokens:
        token.content = strip_control_characters(token.content)  # an entity can encode a control character
        if token.type == "text":
            token.content = re.sub(r"<br ?/?>", "\n", token.content)
        elif token.type == "softbreak":
            token.type = "hardbreak"
        elif token.type == "image":
            image_text = strip_control_characters(f"{token.content} ({token.attrs['src']})")
            token = Token("text", "", 0, content=image_text)
        if token.markup != "autolink":  # an autolink's text is already its URL
            normalized_tokens.append(token)
    return normalized_tokens


def is_content_preserved(source: str, rendered_text: str) -> bool:
    """Return whether `rendered_text` has at least as many letters and digits as the content of `source`."""
    content = ALPHABETIC_MARKUP_PATTERN.sub("", source)
    return len(ALPHANUMERIC_PATTERN.findall(rendered_text)) >= len(ALPHANUMERIC_PATTERN.findall(content))
