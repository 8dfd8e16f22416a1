"""Checks a plan against the conversation: it must invent nothing, and drop nothing that was asked."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from chat_cli.json_data import list_leaves
from chat_cli.models.strategies.guided.plans.nodes import (
    Amount,
    Lookup,
    Operation,
    Plan,
    iter_nodes,
    list_literals,
)
from chat_cli.tool_calling.tool import BUILT_IN_SOURCE
from chat_tools.fields import Kind
from chat_tools.geo.gazetteer import find_rows, normalize_place_name
from chat_tools.text.mentions import (
    find_calendar_numbers,
    find_implied_numbers,
    find_numbers,
    find_unused_tokens,
)
from chat_tools.text.time_vocabulary import MONTHS

MIN_SIMILARITY_RATIO = 0.8
MAX_COUNTRY_CANDIDATE_COUNT = 10
MIN_CITY_POPULATION = 300_000  # many smaller towns are named after ordinary words
IMPLIED_CURRENCY_PATTERN = re.compile(
    r"(?i)[$€£¥₹]|\b(?:(?:local|their|its) (?:currency|money)|(?:use[ds]?|currency) (?:in|of|there))\b"
)
TIME_PHRASE_PATTERN = re.compile(
    r"(?i)\b(?:\w+ (?:day|week|month|year)s? ago|(?:this|past) (?:week|month|quarter|year)"
    r"|christmas|easter)\b"
)
USUAL_PATTERN = re.compile(r"(?i)\b(?:usual|normal|typical)(?:ly)?\b")
NON_PLACE_PATTERN = re.compile(
    "|".join([*MONTHS, "fahr|cels|centi|kelvin|the$|my$|home|n(?:oon|ight)"]), re.IGNORECASE
)
# A name that follows or precedes a conjunction, and its neighbour.
COORDINATION_PATTERN = re.compile(r"(?=\b([\w&]+),? (?:and|or|vs\.?|versus|than) (?:in |the )?([\w&]+))")


def find_missing_parameter(plan: Plan) -> str | None:
    """Return the first required parameter that a call of `plan` lacks, or None."""
    for lookup in plan.lookups:
        for key in lookup.function.schema["required"]:
            if key not in lookup.arguments:
                return str(key)
    return None


def find_invented_number(plan: Plan, source_text: str) -> str | None:
    """Return the first parameter in `plan` with a number that `source_text` lacks, or None.

    A term of a calculation is "amount".
    """
    for node in iter_nodes(plan.expressions):
        if isinstance(node, Amount) and not _has_numbers(source_text, find_numbers(node.text)):
            return "amount"
    calendar_numbers = find_calendar_numbers(source_text)
    for lookup in plan.lookups:
        for key, schema in lookup.function.parameter_schemas.items():
            schema_numbers = find_numbers(f"{schema.get('enum')} {schema.get('default')}")
            numbers = find_numbers(" ".join(_list_texts(lookup, key))) - schema_numbers
            numbers -= calendar_numbers
            # A name, such as 7203.T, can also come from a result.
            if key not in lookup.function.tool.guide.quoted and not _has_numbers(source_text, numbers):
                return key
    return None


def find_invented_name(plan: Plan, source_text: str) -> str | None:
    """Return the first `guide.quoted` parameter in `plan` whose value `source_text` lacks, or None."""
    for lookup in plan.lookups:
        for key in lookup.function.tool.guide.quoted:
            names = list(filter(None, _list_texts(lookup, key)))
            is_mentioned = all(_is_mentioned(name, source_text, lookup) for name in names)
            if not _has_numbers(source_text, find_numbers(" ".join(names))):
                return key
            if not is_mentioned and not (key.endswith("currency") and _has_implied_currency(source_text)):
                return key
    return None


def _list_texts(lookup: Lookup, key: str) -> list[str]:
    """Return the literal values in the argument `key` of `lookup`, as text."""
    return [str(leaf) for leaf in list_leaves(list_literals(lookup.arguments.get(key, [])))]


def _has_implied_currency(source_text: str) -> bool:
    """Return whether `source_text` gives a currency by a sign, a country or a phrase, and so not by name."""
    if IMPLIED_CURRENCY_PATTERN.search(source_text):
        return True
    names = re.findall(r"(?i)\b(?:in|of|for|to) (\w{4,})", source_text)[-MAX_COUNTRY_CANDIDATE_COUNT:]
    return any(row.kind == "country" for name in names for row in find_rows(normalize_place_name(name)))


def _has_numbers(source_text: str, numbers: set[float]) -> bool:
    return not numbers or numbers <= find_implied_numbers(source_text)


def _is_mentioned(value: str, source_text: str, lookup: Lookup) -> bool:
    """Return whether the first word of `value` is in `source_text`, or is a keyword of a built-in tool.

    It tolerates a typo, a different suffix, and spaces as in "i. b. m.".
    """
    if lookup.function.tool.source == BUILT_IN_SOURCE and value in ("here", "portfolio"):
        return True
    first_word = normalize_place_name(value).partition(" ")[0]
    normalized_text = normalize_place_name(source_text)
    if first_word in normalized_text.replace(" ", "") and (first_word or value in source_text):
        return True
    return bool(get_close_matches(first_word, set(normalized_text.split()), cutoff=MIN_SIMILARITY_RATIO))


def describe_unused_tokens(plan: Plan, question: str) -> str:
    """Return the dates, amounts, currencies and subjects in `question` that `plan` lacks, or "" if none.

    They are quoted and joined for a message, as in “Friday” and “20”.
    """
    topics = [name for lookup in plan.lookups for name in lookup.field_names]
    used_text = " ".join([plan.text, *topics]).replace("_", " ")
    tokens = [*find_unused_tokens(question, used_text), *_iter_unused_subjects(plan, question)]
    tokens += _list_dropped_percentages(plan, question)
    if any(lookup.function.tool.guide.continues_subject for lookup in plan.lookups):
        tokens += [] if USUAL_PATTERN.search(plan.text) else USUAL_PATTERN.findall(question)
    lookups = [lookup for lookup in plan.lookups if lookup.function.tool.source == BUILT_IN_SOURCE]
    has_time = any(
        key not in lookup.function.tool.guide.quoted for lookup in lookups for key in lookup.arguments
    )
    if lookups and not has_time and not tokens:
        tokens = TIME_PHRASE_PATTERN.findall(question)
    return " and ".join(f"“{token}”" for token in dict.fromkeys(tokens))


def _list_dropped_percentages(plan: Plan, question: str) -> list[str]:
    """Return the percentages in `question` that `plan` adds to an amount, or subtracts, as plain numbers."""
    percentages = []
    for node in iter_nodes(plan.expressions):
        if not isinstance(node, Operation) or node.operator in "*/" or node.left.kind is Kind.PERCENT:
            continue
        if isinstance(node.right, Amount) and node.right.kind is Kind.NUMBER:
            percentages += re.findall(rf"(?<![\d.]){re.escape(node.right.text)} ?%", question)
    return percentages


def _list_subjects(lookups: list[Lookup]) -> list[str]:
    """Return the literal arguments of `lookups` that name a place, a company or a currency."""
    return [
        str(value)
        for lookup in lookups
        for key in lookup.function.tool.guide.quoted
        for value in list_literals(lookup.arguments.get(key, []))
    ]


def _iter_unused_subjects(plan: Plan, question: str) -> Iterator[str]:
    """Yield the names that `question` lists beside a subject of `plan`, and a place in place of none."""
    subject_tokens = set(normalize_place_name(" ".join(_list_subjects(plan.lookups))).split())
    plan_tokens = set(normalize_place_name(plan.text).split())
    for pair in COORDINATION_PATTERN.findall(question):
        for word, neighbor in (pair, pair[::-1]):
            is_name = re.fullmatch("[A-Z][a-z]+", word) and not question.startswith(word)
            is_unused = normalize_place_name(word) not in plan_tokens
            if (
                is_unused
                and normalize_place_name(neighbor) in subject_tokens
                and (is_name or _is_place(word))
            ):
                yield word
    lookups = [lookup for lookup in plan.lookups if "place" in lookup.function.tool.guide.quoted]
    if lookups and not any("place" in lookup.arguments for lookup in lookups):
        for tokens in re.findall(r"(?i)\b(?:in|for) (?=(\w+)(?: (\w+))?)", question):
            names = [" ".join(tokens).strip(), tokens[0]]
            if normalize_place_name(tokens[0]) not in plan_tokens:
                yield from [name for name in names if _is_place(name)][:1]
        # A small town is in no table, but has a capital.
        for name in re.findall(r"\b(?:in|at) ([A-Z][a-z]+)\b", question):
            if normalize_place_name(name) not in plan_tokens and not NON_PLACE_PATTERN.match(name):
                yield name


def _is_place(name: str) -> bool:
    rows = find_rows(normalize_place_name(name))
    min_population = 0 if name.istitle() else MIN_CITY_POPULATION
    return any(row.kind == "country" or int(row.population) >= min_population for row in rows)


def has_dropped_argument(plan: Plan, repair: Plan, question: str) -> bool:
    """Return whether `repair` calls the functions of `plan` without an argument that `question` names.

    If there is no place called "Zorblatt", the weather at home does not repair a question about it.
    """
    repaired_functions = [lookup.function for lookup in repair.lookups]
    lookups = [lookup for lookup in plan.lookups if lookup.function in repaired_functions]
    repair_tokens = " ".join(_list_literal_texts(repair.lookups)).split()
    for text in _list_literal_texts(lookups):
        is_kept = any(
            get_close_matches(word, repair_tokens, cutoff=MIN_SIMILARITY_RATIO) for word in text.split()
        )
        if text and text in normalize_place_name(question) and not is_kept:
            return True
    return False


def _list_literal_texts(lookups: list[Lookup]) -> list[str]:
    arguments = [argument for lookup in lookups for argument in lookup.arguments.values()]
    return [
        normalize_place_name(str(literal)) for argument in arguments for literal in list_literals(argument)
    ]


def is_about_subject(error_message: str, plan: Plan) -> bool:
    """Return whether a tool's `error_message` quotes a place, a company or a currency of `plan`."""
    subjects = normalize_place_name(" ".join(_list_subjects(plan.lookups)))
    return any(normalize_place_name(text) in subjects for text in re.findall("“(.+?)”", error_message))
