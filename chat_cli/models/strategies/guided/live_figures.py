"""Keeps a free-text reply from stating a current price, rate, time or weather, which no tool has given."""

import re

from chat_cli.numeric_tokens import NumericToken, find_numeric_tokens

REFUSAL = "I can't give that without looking it up, and no tool did."
SHORT_REPLY_LENGTH = 24  # a first sentence is held until it is longer, since it may be a bare figure
SENTENCE_PATTERN = re.compile(r".*?(?:[.!?][\"”)]*[ \t]+|\n)", re.DOTALL)
FIGURE_START_PATTERN = re.compile(
    r"\S*(?:[\d$€£¥₹]|http)|\b(?:it(?:'s| is| will)|the weather)\b", re.IGNORECASE
)
PRESENT = (
    r"now|today|tonight|tomorrow|current(?:ly)?|latest|at the moment|this (?:week|morning|evening)|outside"
)
LIVE_TOPIC_PATTERN = re.compile(
    rf"(?i)\b(?:{PRESENT}|trad(?:es|ing)|closed|stocks?|shares?|price[ds]?|rates?"
    r"|worth|equals?|costs?|goes for|these days|forecast|weather)\b"
)
LIVE_CLOCK_PATTERN = re.compile(r"(?i)\b(?:it(?:'s| is)|time is|now|current(?:ly)?)\b")
LIVE_WEATHER_PATTERN = re.compile(
    rf"(?i)^(?=.*\b(?:{PRESENT})\b).*\b(?:it|the weather[\w ]{{0,30}})(?:'s| is| will be| will) "
    r"(?:\w+ ){0,2}(?:sunny|rain\w*|snow\w*|cloudy|overcast|windy|foggy)\b"
)
HYPOTHESIS_PATTERN = re.compile(
    r"(?i)^\W*if\b|\b(?:example|instance|suppose|imagine|let's say|e\.g|means?)\b"
)
BARE_ANSWER_PATTERN = re.compile(
    r"(?i)\W*(?:it(?:'s| is)(?: at)?|about|around|roughly|approximately|some)?\W*"
)
# In a requested text, such as a letter, only these make a figure a claim about the present.
EXPLICIT_PATTERN = re.compile(
    r"(?i)\b(?:current(?:ly)?|right now|trad(?:es|ing)|closed|stock|shares?|exchange rate)\b"
)
WRITING_PATTERN = re.compile(
    r"(?i)\b(?:(?:re)?write|draft|reword|compose|translate|note|e-?mail|letter|poem|story)\b"
)


class LiveFigureFilter:
    """Passes a streamed reply until it states a live figure that `source_text`, the conversation, lacks.

    A figure in an example, in code or in general knowledge, such as a boiling point, is not live.
    """

    def __init__(self, source_text: str, recent_questions: str) -> None:
        self._is_writing = bool(WRITING_PATTERN.search(recent_questions))
        self._source_text = source_text
        self._source_values = {
            value for token in find_numeric_tokens(source_text) for value, _ in token.values
        }
        self._sentence = ""  # the unfinished one
        self._released_length = 0  # of `_sentence`
        self._is_first_sentence = True
        self._is_hypothetical = False  # until the end of the paragraph
        self._is_in_code = False
        self.has_refused = False

    def filter_chunk(self, chunk: str) -> str:
        """Add `chunk`, and return the text to display. A sentence is held from its first possible figure."""
        self._sentence += chunk
        text = ""
        while not self.has_refused and (match := SENTENCE_PATTERN.match(self._sentence)):
            self._sentence = self._sentence[match.end() :]
            text += self._finish_sentence(match[0])
        if self.has_refused or (self._is_first_sentence and len(self._sentence) <= SHORT_REPLY_LENGTH):
            return text
        figure = FIGURE_START_PATTERN.search(self._sentence, self._released_length)
        safe_length = max(self._released_length, figure.start() if figure else self._sentence.rfind(" ") + 1)
        text += self._sentence[self._released_length : safe_length]
        self._released_length = safe_length
        return text

    def get_remaining_text(self) -> str:
        """Return the text to display at the end of the stream."""
        return "" if self.has_refused else self._finish_sentence(self._sentence)

    def _finish_sentence(self, sentence: str) -> str:
        """Return the part of the complete `sentence` that is not displayed yet, or else the refusal."""
        released_length, self._released_length = self._released_length, 0
        self._is_in_code ^= sentence.count("```") % 2 == 1
        self._is_hypothetical |= bool(HYPOTHESIS_PATTERN.search(sentence))
        if not self._is_in_code and self._has_live_claim(sentence):
            self.has_refused = True
            return f"… {REFUSAL}" if released_length else REFUSAL
        self._is_first_sentence = False
        if not sentence.strip():
            self._is_hypothetical = False
        return sentence[released_length:]

    def _has_live_claim(self, sentence: str) -> bool:
        if LIVE_WEATHER_PATTERN.search(sentence) and not (self._is_hypothetical or self._is_writing):
            conditions = re.findall(r"(?i)\b(sun|rain|snow|cloud|overcast|wind|fog)", sentence)
            if not all(word.lower() in self._source_text.lower() for word in conditions):
                return True
        return any(self._is_live(token, sentence) for token in find_numeric_tokens(sentence))

    def _is_live(self, token: NumericToken, sentence: str) -> bool:
        if token.kind == "link":
            return token.text not in self._source_text
        is_in_source = any(
            abs(value - source_value) <= tolerance
            for value, tolerance in token.values
            for source_value in self._source_values
        )
        if is_in_source or not token.needs_live_source:
            return False
        if self._is_hypothetical and not re.search(rf"(?i)\b(?:{PRESENT})\b", sentence):
            return False
        if (
            self._is_first_sentence
            and BARE_ANSWER_PATTERN.fullmatch(sentence[: token.start])
            and len(sentence) < token.end + 3
        ):
            return True
        if self._is_writing:
            return bool(EXPLICIT_PATTERN.search(sentence))
        return bool((LIVE_CLOCK_PATTERN if token.kind == "clock" else LIVE_TOPIC_PATTERN).search(sentence))
