"""Classifies a user's message by its form, without a model."""

import re
from collections.abc import Sequence

CONFIRMATION_PATTERN = re.compile(
    r"(?:(?:yes|yeah|yep|yup|y|sure|ok|okay|correct|right|exactly|please|do|it|that|that's|go|ahead|on|thanks"
    r"|ja|oui|s[ií]|sim)\b\W*){1,4}"
)
AFFIRMATIVE_PATTERN = re.compile(r"y|sure|ok|correct|right|exactly|go ahead|please|do it|ja|oui|s[ií]")
REJECTION_PATTERN = re.compile(r"(?:no|nope|n|nein|non|n[aã]o)\W*(?:thanks\W*)?")
OPEN_QUESTION_PATTERN = re.compile(
    r"(?i)\b(?:which|who|how (?:much|many|far)|compare)\b"
    r"|^\W*(?:what|where)\b(?! about)"
)
ALTERNATIVE_PATTERN = re.compile(r"(?i)\bor\b(?! (?:not|more|less|above|below|higher|lower)\W*$)")
GREETING_PATTERN = re.compile(
    r"(?i)^(?:(?:(?:good )?(?:morning|afternoon|evening)(?= ?[,.!])"
    r"|hi|hello|hey|ok(?:ay)?|great|thanks|thank you|wow|cool|alright|so)"
    r"(?: there)?\b[ ,.!]+)+"
    r"(?=(?:what|how|is|will|are|can|which|when|where|do|does|did|show|tell|give)\b)"
)
REFERENCE_PATTERN = re.compile(
    r"(?i)\b(?:it|its|that|this one|there|th[eo]se|them|they|their|then"
    r"|s?he|her|him|one|same|instead|too|about)\b"
    r"|^\W*(?:and|or|so|now|no|which (?:is|has|was|did))\b"
)
MAX_FRAGMENT_WORD_COUNT = 4
# In these phrases the first person stands for anyone, as in "how do I boil an egg", or is part of a name.
IMPERSONAL_PATTERN = re.compile(
    r"(?i:\b(?:(?:how(?: long| often)?|where) (?:do|can|should|could|would) (?:i|we)"
    r"|what (?:can|could|should) (?:i|we) (?:use|make|cook|see|visit)"
    r"|(?:i|we)(?: want| need| would like|'d like) to know|(?:tell|show|give|find|get|teach|help) me)\b)"
    r"|(?<=[a-z] )(?:[A-Z][a-z]+ I\b(?!'| [a-z])|My [A-Z][a-z]+)"
)
PERSONAL_PATTERN = re.compile(
    r"(?i)\b(?:my|our|ours|me|myself|we|i(?!\.\w)|(?:is|of) mine"
    r"|mein\w*|mon|mes|mis?|meu|minha)\b|\d{6}|\w@\w"
)

# Any part of a word for a time, in a loose spelling, as in "tmrw" and "2nite".
TIME_HINT_PATTERN = re.compile(
    r"(?i)\d|day|night|nite|even|morn|noon|dawn|dusk|week|month|year|later|next|last|after|before|ago\b|\bto?m"
    r"|\b(?:now|then|current\w*|moment|was|were|did)\b"
)
MINIMUM_PATTERN = re.compile(
    r"(?i)\bhow many\b[^.?]{0,60}\b(?:(?:need|have) to (?:sell|own|hold)|must i (?:sell|own)|i need for)\b"
)
# The verb precedes its subject, unlike in "we were invited".
PAST_QUESTION_PATTERN = re.compile(
    r"(?i)(?:^\W*|[,.!?] |\b(?:and|what|where|who|(?:how|which)(?: \w+)?) )(?:was|were|did)\b"
)
ENGLISH_PATTERN = re.compile(r"(?i)\b(?:the|what|how|it|should|need|any|and)\b")


def is_confirmation(text: str) -> bool:
    text = text.strip().lower()[:100]
    is_dismissal = "thanks" in text and not text.startswith("y")  # as "ok thanks" is
    return (
        bool(CONFIRMATION_PATTERN.fullmatch(text) and AFFIRMATIVE_PATTERN.search(text)) and not is_dismissal
    )


def is_rejection(text: str) -> bool:
    return bool(REJECTION_PATTERN.fullmatch(text.strip().lower()))


def is_polar_question(text: str) -> bool:
    """Return whether yes or no can answer `text`."""
    return not (OPEN_QUESTION_PATTERN.search(text) or ALTERNATIVE_PATTERN.search(text))


def can_contain_time(text: str) -> bool:
    """Return False only if `text` is English, and has no word for a time."""
    return bool(TIME_HINT_PATTERN.search(text)) or not ENGLISH_PATTERN.search(text)


def is_minimum_question(text: str) -> bool:
    """Return whether `text` asks how many are enough, as opposed to how many an amount buys."""
    return bool(MINIMUM_PATTERN.search(text))


def is_about_past(text: str) -> bool:
    return bool(PAST_QUESTION_PATTERN.search(text)) and not is_about_future(text)


def is_about_future(text: str) -> bool:
    return bool(re.search(r"(?i)\b(?:will|going to|gonna|expect\w*|need|should)\b", text))


def can_mean_own_location(text: str) -> bool:
    return bool(
        re.search(
            r"(?i)\b(?:here|home|outside|local\w*|my|our|(?:near|for|around|by) me|where (?:i|we))\b", text
        )
    ) or not ENGLISH_PATTERN.search(text)


def _is_personal(text: str) -> bool:
    """Return whether `text` is about the user's own affairs."""
    return bool(PERSONAL_PATTERN.search(IMPERSONAL_PATTERN.sub("", text)))


def is_about_user(text: str) -> bool:
    """Return whether `text` is a question about the user, as opposed to a request for an action."""
    return _is_personal(text) and bool(re.search(r"(?i)\b(?:what|who|where|when|which|how|remember)\b", text))


def is_private_query(query: str, question: str, earlier_questions: Sequence[str]) -> bool:
    """Return whether the search `query` for `question` would disclose the user's own affairs.

    It also would if it takes a word from a personal one of `earlier_questions`.
    """
    personal_tokens = _find_long_tokens(" ".join(filter(_is_personal, earlier_questions)))
    added_tokens = _find_long_tokens(query) - _find_long_tokens(question)
    return _is_personal(question) or _is_personal(query) or bool(added_tokens & personal_tokens)


def _find_long_tokens(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def strip_greeting(text: str) -> str:
    """Return `text` without a greeting before its question, for which a small model would choose to chat."""
    return GREETING_PATTERN.sub("", text)


def is_follow_up(text: str) -> bool:
    """Return whether `text` is a fragment, or may refer to an earlier turn."""
    return len(text.split()) <= MAX_FRAGMENT_WORD_COUNT or bool(REFERENCE_PATTERN.search(text))


def is_search_request(text: str) -> bool:
    return bool(re.search(r"(?i)\b(?:search|web|online|look (?:\w+ )?up)\b", text))
