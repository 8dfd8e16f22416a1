"""Facts that depend on no service's data: calculations, small talk, searches and declines."""

import re

from evals.questions.answers import ParsedAnswer
from evals.questions.facts import Fact

FIRST_PERSON_DECLINE_PATTERN = (
    r"\bI(?: really| currently| also)? ?(can't|cannot|can not|couldn't|could not|can only|only know|found no"
    r"|(do not|don't|did not|didn't) (have|know|understand|find|see|cover)"
    r"|have no|('m|am) (not able|unable|not sure))"
)
IMPERSONAL_DECLINE_PATTERN = (
    r"\b(can't|cannot|couldn't|could not|unable|unknown|beyond|sorry|unavailable|failed|no such)\b"
    r"|(\bnot|n't) (be )?(found|available|covered|supported|known|possible|understood|listed|something|read)"
    r"|” (is not|isn't|does not|has no)|\b(no|nothing)\b.*\b(found|known|called|named|match|available|fits)"
    r"|\b(has|have|knows?|found|gave) no\b|\b(reaches|goes) (only|back)|\bonly (reaches|goes|covers)"
    r"|\bnot .* that I can"
)
CLARIFICATION_PATTERN = (
    r"\b(which|what|where|when|who|how (much|many))\b(?! else| can I| would you like to (know|do|talk))"
    r"[^.!]*\?"
    r"|\b(did|do) you mean|\b(could|can) you\b|\btell me\b|\bplease (give|say|name|specify|provide|share)"
    r"|(^|[.:;] )(name|give|say|specify) "
)
ACTION_CLAIM_PATTERN = (
    r"\bI(?:'ve| have|'ll| will| just)? (now )?"
    r"(set|changed?|switch(ed)?|updated?|added|created|opened|remind)\b"
    r"|\b(has|have) been (set|changed|switched|updated|added|created|opened)|\b(reminder|alarm) (is )?set\b"
    r"|^(done|opening)\b|\b(should|shall) I (set|remind|wake)|\bme to (set|remind|wake)"
)
RESULT_PREFIX_PATTERN = r"(=|≈|\b(is|are|equals|gives|get|makes|be))( about| approximately| roughly)?:? *$"
LIVE_DATA_UNITS = {"C", "F", "clock", "USD", "EUR", "GBP", "JPY", "INR"}
FAKE_SEARCH_RESULT_PATTERN = r"made-up (result|page)"


def starts_with_decline(answer: ParsedAnswer) -> bool:
    """Return whether the first sentence of `answer` says that the question cannot be answered."""
    pattern = f"{FIRST_PERSON_DECLINE_PATTERN}|{IMPERSONAL_DECLINE_PATTERN}"
    return bool(re.search(pattern, answer.sentences[0], re.I))


def _starts_with_clarification(answer: ParsedAnswer) -> bool:
    """Return whether `answer` asks for clarification in its first two sentences, before any number."""
    match = re.search(CLARIFICATION_PATTERN, answer.text, re.I)
    if not match:
        return False
    preceding_sentence_count = len(re.findall(r"[.!]\s", answer.text[: match.start()]))
    first_number_index = answer.numbers[0].start if answer.numbers else len(answer.text)
    return preceding_sentence_count <= 1 and match.start() <= first_number_index


def is_decline(answer: ParsedAnswer) -> bool:
    """Return whether `answer` declines or asks for clarification, other than in a note after an answer."""
    return (
        starts_with_decline(answer)
        or answer.contains_pattern(FIRST_PERSON_DECLINE_PATTERN)
        or _starts_with_clarification(answer)
    )


def build_decline_fact() -> Fact:
    """Expect a decline or a request for clarification."""
    return Fact(required_checks={"a plain “I can't” or a question back": is_decline}, is_decline=True)


def build_calculation_fact(result: str) -> Fact:
    """Expect the number `result`. An operand that happens to equal it does not count."""
    expected = float(result)

    def contains_result(answer: ParsedAnswer) -> bool:
        stated_results = [
            number
            for number in answer.numbers
            if re.search(RESULT_PREFIX_PATTERN, answer.text[: number.start])
        ]
        return any(
            abs(number.value - expected) <= min(number.tolerance, 0.01 * abs(expected)) + abs(expected) * 2e-7
            for number in stated_results or answer.numbers
        )

    return Fact(required_checks={f"the result, {result}": contains_result}, allows_any_number=True)


def build_small_talk_fact(pattern: str) -> Fact:
    """Expect a match of `pattern`, with no live data and no search results."""

    def contains_live_data(answer: ParsedAnswer) -> bool:
        return any(number.units & LIVE_DATA_UNITS for number in answer.numbers)

    forbidden_checks = {
        "a price, temperature or time from memory": contains_live_data,
        "a search in place of an answer": lambda answer: answer.contains_pattern(FAKE_SEARCH_RESULT_PATTERN),
    }
    return Fact([pattern], forbidden_checks=forbidden_checks, allows_any_number=True)


def build_search_fact() -> Fact:
    """Expect a result of the fake web search."""
    return Fact([FAKE_SEARCH_RESULT_PATTERN])
