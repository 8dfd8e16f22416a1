"""Matches the rules of the grammar against tokens, and returns every parse."""

from collections.abc import Iterator, Sequence
from typing import Any

from chat_tools.parsing.datetimes.grammar import RULES
from chat_tools.parsing.datetimes.nodes import Point, Time, TimeSyntaxError
from chat_tools.parsing.datetimes.tokenizer import Token, tokenize

MAX_TIME_LENGTH = 200
ADVICE = "write it like 3pm, tomorrow morning or 2027-03-20 09:00."


class Parser:
    """A memoizing recursive-descent parser that keeps all alternatives."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        self._matches: dict[tuple[str, int], list[tuple[Any, int]]] = {}
        self.furthest_index = 0  # of the first token that no rule accepted

    def match_symbol(self, symbol: str, index: int = 0) -> list[tuple[Any, int]]:
        """Return the value and the end index of each match of `symbol` that starts at `index`."""
        if index == len(self._tokens):
            return []
        if symbol not in RULES:
            token = self._tokens[index]
            if symbol not in (token.kind, token.word) or token.kind == "UNKNOWN":
                return []
            self.furthest_index = max(self.furthest_index, index + 1)
            return [(token.word, index + 1)]
        if (symbol, index) not in self._matches:
            matches = self._matches[symbol, index] = []
            for pattern, build_node in RULES[symbol].items():
                for values, end in self._match_sequence(pattern.split(), index):
                    if (node := build_node(*values)) is not None:
                        matches.append((node, end))
        return self._matches[symbol, index]

    def _match_sequence(self, elements: list[str], index: int) -> Iterator[tuple[list[Any], int]]:
        if not elements:
            yield [], index
            return
        element, *remainder = elements
        symbols = element.strip("?<>").split("|")
        matches = [match for symbol in symbols for match in self.match_symbol(symbol, index)]
        if element.endswith("?"):
            matches.append((None, index))
        is_captured = element[0].isupper() or element[0] == "<"
        for value, middle in matches:
            for values, end in self._match_sequence(remainder, middle):
                yield ([value, *values] if is_captured else values), end


def parse_tokens(text: str, tokens: Sequence[Token], symbol: str) -> list[Any]:
    """Return each parse of all the `tokens` of `text` as `symbol`, or raise an error that names a token."""
    parser = Parser(tokens)
    if nodes := [node for node, end in parser.match_symbol(symbol) if end == len(tokens)]:
        return nodes
    unused = [token for token in tokens if token.kind == "UNKNOWN"] or tokens[parser.furthest_index :]
    if not unused:
        raise TimeSyntaxError(f"“{text}” is not a time that I can read; {ADVICE}")
    word = text[unused[0].start : unused[0].end].lower()
    context = "a time" if unused[0].kind == "UNKNOWN" else f"“{text}”"
    raise TimeSyntaxError(f"I cannot read “{word}” as part of {context}; {ADVICE}")


def parse_time(text: str, prefer_years: bool = False) -> list[Time]:
    """Return each parse of `text` as a time. Empty text means now."""
    if len(text) > MAX_TIME_LENGTH:
        raise TimeSyntaxError(f"A time has at most {MAX_TIME_LENGTH} characters; got {len(text):,}.")
    tokens = tokenize(text, prefer_years)
    return parse_tokens(text, tokens, "Time") if tokens else [Point()]
