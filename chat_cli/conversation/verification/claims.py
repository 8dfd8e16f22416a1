"""Parses an answer into claims: each number, with the labels of its clause, heading, row and column."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from chat_cli.conversation.verification.labels import (
    CONTEXT_ASPECTS,
    Aspect,
    Labels,
    Lexicon,
    Mention,
    find_mentions,
)
from chat_cli.numeric_tokens import NumericToken, find_numeric_tokens

MAX_HEADER_LENGTH = 100
SENTENCE_END_PATTERN = re.compile(r"[.!?](?<!Inc\.)(?<!Co\.)(?<!St\.)(?<!vs\.)\**\s+(?=[^\da-z$€£¥])|。")
HEADING_PATTERN = re.compile(r"#+ .*|\W{0,9}\*\*[^*]+\*\*[^.*]{0,60}|.*:\W{0,9}")
LEAD_PATTERN = re.compile(r"\W{0,9}\*\*[^*]+\*\*|\s*[-*] [^:]{1,40}:")  # what a list item is about
# All that can separate a field from a number that is given as its value.
LEADING_GAP_PATTERN = re.compile(r"(?:[^\w,;]*[^\W\d]{1,8}\b){0,2}[^\w,;]*")
TRAILING_GAP_PATTERN = re.compile(r"[ *]*(?:(?:in|at|for|on|of|à|a|en|em|für|pour|de|di) (?:the )?[ *]*)?")
CLAUSE_START_PATTERN = re.compile(r"[,;]|\b(?:and|while|but)\b")
RANGE_PATTERN = re.compile(r" ?(?:[-–~〜→]|to|bis|à) ?")
CONTINUATION_PATTERN = re.compile(r"[ *,(]{0,9}(?:or )?\*{0,3}")  # as between the numbers of "down $2 (1.5%)"


class Claim(NamedTuple):
    token: NumericToken
    labels: Labels
    adjacent_aspects: Collection[Aspect]  # those whose label is adjacent, as in "a high of 5" or in a table

    def with_fields(self, fields: frozenset[str]) -> Claim:
        labels = {aspect: items for aspect, items in {**self.labels, Aspect.FIELD: fields}.items() if items}
        return Claim(self.token, labels, labels.keys() & self.adjacent_aspects)


def _merge_labels(*groups: Labels) -> Labels:
    merged: dict[Aspect, frozenset[str]] = {}
    for labels in groups:
        for aspect, items in labels.items():
            merged[aspect] = merged[aspect] | items if aspect in merged else items
    return merged


def _select_context(labels: Labels) -> Labels:
    return {aspect: labels[aspect] for aspect in CONTEXT_ASPECTS if aspect in labels}


class ClaimParser:
    """Parses one answer, whose lines must be passed to `parse_line` in order."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._is_in_code_block = False
        self._column_headers: list[str] = []  # empty outside a table
        self._heading_labels: Labels = {}
        self._is_below_heading = False  # no other line has followed it yet

    def parse_line(self, line: str) -> list[Claim]:
        if line.lstrip().startswith(("```", "~~~")):
            self._is_in_code_block = not self._is_in_code_block
        if "|" not in line:
            self._column_headers = []
        if self._is_in_code_block or not line.strip():
            if not self._is_below_heading:
                self._heading_labels = {}
            return []
        tokens = list(find_numeric_tokens(line))
        if line.count("|") > 1:
            self._is_below_heading = False
            return list(self._parse_row(line, tokens))
        self._is_below_heading = bool(HEADING_PATTERN.fullmatch(line)) and not line.startswith(("- ", "* "))
        if self._is_below_heading:
            self._heading_labels = _select_context(self._find_labels(line))
        context = self._heading_labels
        if tokens and (lead := LEAD_PATTERN.match(line)):
            context = {**context, **_select_context(self._find_labels(lead[0]))}
        # Outside a table or a range, a small integer is seldom a result's.
        tokens = [
            token
            for token in tokens
            if not token.is_count or re.match(r"[-–]\d+°", line[token.end : token.end + 5])
        ]
        claims: list[Claim] = []
        start = 0
        for end in [*(match.end() for match in SENTENCE_END_PATTERN.finditer(line)), len(line)]:
            if sentence_tokens := _select_tokens(tokens, start, end):
                claims += self._parse_span(line, (start, end), sentence_tokens, context)
            start = end
        return claims

    def _find_labels(self, text: str) -> Labels:
        return _merge_labels(*(mention.labels for mention in find_mentions(text, self._lexicon)))

    def _parse_row(self, line: str, tokens: Sequence[NumericToken]) -> Iterator[Claim]:
        cells = list(re.finditer(r"[^|]+", line))
        self._column_headers = self._column_headers or [cell[0] for cell in cells]
        for cell, column_header in zip(cells, chain(self._column_headers, repeat("")), strict=False):
            cell_tokens = _select_tokens(tokens, *cell.span())
            if re.search(r"[^\W\d]{2}", cell[0]):  # as in "Tue 12"
                cell_tokens = [token for token in cell_tokens if not token.is_count]
            if not cell_tokens:
                continue
            headers = f"{cells[0][0][:MAX_HEADER_LENGTH]}|{column_header[:MAX_HEADER_LENGTH]}"
            header_labels = self._find_labels(headers)
            context = {**self._heading_labels, **header_labels}
            claims = list(self._parse_span(line, cell.span(), cell_tokens, context))
            header_parts = headers.split("/") if len(claims) > 1 else []
            fields = [self._find_labels(part).get(Aspect.FIELD) for part in header_parts]
            for index, claim in enumerate(claims):
                labels = claim.labels
                if len(fields) == len(claims) and all(fields):  # as under "High / low"
                    labels = {**labels, Aspect.FIELD: fields[index] or frozenset()}
                elif index:
                    yield claim
                    continue
                yield Claim(claim.token, labels, {*claim.adjacent_aspects, *header_labels})

    def _parse_span(
        self, line: str, span: tuple[int, int], tokens: Sequence[NumericToken], context: Labels
    ) -> Iterator[Claim]:
        """Yield a claim for each of `tokens`, which are those of the sentence or cell at `span` in `line`."""
        starts = [span[0], *(token.end for token in tokens)]
        ends = [*(token.start for token in tokens), span[1]]
        gaps = [line[start:end] for start, end in zip(starts, ends, strict=True)]
        mentions = list(find_mentions(gaps[0], self._lexicon))
        inherited: Labels = {}
        claim: Claim | None = None
        for index, token in enumerate(tokens):
            gap, next_gap = gaps[index : index + 2]
            before = _merge_labels(*(mention.labels for mention in mentions))
            adjacent = _merge_labels(*_list_adjacent_labels(gap, mentions))
            adjacent_aspects = set(adjacent)
            if Aspect.FIELD in adjacent:  # an earlier field in the clause is not this number's
                before = {**before, Aspect.FIELD: adjacent[Aspect.FIELD]}
            if claim and CONTINUATION_PATTERN.fullmatch(gap):
                before, adjacent_aspects = claim.labels, set(claim.adjacent_aspects)
            # After "Apple ($5) is cheaper than Intel ($6)", the sentence can be about either.
            if mentions and CLAUSE_START_PATTERN.search(gap, 0, mentions[-1].start):
                inherited = {**inherited, **_select_context(before)}
            inherited = _merge_labels(inherited, _select_context(before))
            mentions = list(find_mentions(next_gap, self._lexicon))
            trailing = _list_trailing_mentions(next_gap, mentions)
            after = _merge_labels(*(mention.labels for mention in trailing))
            if trailing and len(next_gap[trailing[-1].end :].strip(" *:")) > 0:  # not the next number's label
                mentions = mentions[len(trailing) :]
                inherited = _merge_labels(inherited, _select_context(after))
            labels = {**context, **inherited, **_merge_labels(before, after)}
            claim = Claim(token, labels, adjacent_aspects.union(after))
            if index and _is_empty_range(tokens[index - 1], gap, token):
                claim = Claim(token, {**labels, Aspect.FIELD: frozenset(["high"])}, {Aspect.FIELD})
            elif index + 1 < len(tokens) and _is_empty_range(token, next_gap, tokens[index + 1]):
                claim = Claim(token, {**labels, Aspect.FIELD: frozenset(["low"])}, {Aspect.FIELD})
            yield claim


def _select_tokens(tokens: Sequence[NumericToken], start: int, end: int) -> Sequence[NumericToken]:
    first_index, end_index = (
        bisect_left(tokens, offset, key=lambda token: token.start) for offset in (start, end)
    )
    return tokens[first_index:end_index]


def _is_empty_range(first: NumericToken, gap: str, second: NumericToken) -> bool:
    """Return whether both ends of a range are the same number, so that one is not the low or the high."""
    is_equal = (first.values, first.sign) == (second.values, second.sign)
    return is_equal and first.kind != "clock" and bool(RANGE_PATTERN.fullmatch(gap))


def _list_adjacent_labels(gap: str, mentions: Sequence[Mention]) -> list[Labels]:
    """Return the labels at the end of `gap`, which precedes a number, as in "Apple closed on Friday at"."""
    groups = []
    start = len(gap)
    for mention in reversed(mentions):
        if set(mention.labels) == {Aspect.DIRECTION} or not LEADING_GAP_PATTERN.fullmatch(
            gap, mention.end, start
        ):
            break
        groups.append(mention.labels)
        start = mention.start
    return groups


def _list_trailing_mentions(gap: str, mentions: Sequence[Mention]) -> Sequence[Mention]:
    """Return the `mentions` at the start of `gap`, which follows a number, as in "71% humidity in Oslo"."""
    end = 0
    for index, mention in enumerate(mentions):
        if not TRAILING_GAP_PATTERN.fullmatch(gap, end, mention.start):
            return mentions[:index]
        end = mention.end
    return mentions
