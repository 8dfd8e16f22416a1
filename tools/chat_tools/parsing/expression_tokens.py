"""The tokenizer of arithmetic: maps the numbers, symbols and words of one language to terminals."""

import re
from collections.abc import Set
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.parsing import expression_vocabulary as vocabulary
from chat_tools.text.numbers import convert_foreign_numbers, convert_number_words, parse_number

LEXEME = re.compile(
    r"""(?ix) (?P<radix> 0(?:x[\da-f]+|b[01]+|o[0-7]+)\b )
    | (?:(?<=m)|(?<=ft|yd|in|mi|/s)) (?: (?P<squared>2) | (?P<cubed>3) ) (?![\d.,])
    | (?P<digits> \d+(?:[.,]\d+|['’_]\d{3}(?!\d))*\.? | \.\d+ )
      (?: (?P<exponent>e[-+]?\d+) | (?P<scale>bn\b|k\b(?!\ (?:in|to)\ (?:°|deg|[cfk]\b|cel|fa|kel))) )?
    | (?P<mod> %(?=[\d.]) | (?<=[ )])%(?=\ ?(?:[\d(.$€£√π]|pi\b|sq|half|a\ |\w+\()|\ -\d) )
    | (?P<th> (?<=\d)(?:nd|rd|th)\b | (?<=1)st(?=\ power) )
    | log10 | liter_per_100_km | [^\W\d²³]+(?:(?<=[a-z])\.(?!\d))? | \*\* | // | -> | '' | \S"""
)
VULGAR_FRACTIONS = str.maketrans({"−": "-", "½": " 1⁄2", "¼": " 1⁄4", "¾": " 3⁄4"})
MAX_PHRASE_LENGTH = 5
LIST_FUNCTIONS = {"min", "max", "round", "sum", "product", "average", "median", "add"}
SEPARATORS = (",", "and", "to")
UNIT_STARTS = ("unit", "square", "cubic", "min", "degrees", "radians")
CURRENCIES = {"$", "€", "£", "¥", "₹"}
ANGLE_UNITS = {"°": "degrees", "deg": "degrees", "degree": "degrees", "rad": "radians", "radian": "radians"}


class AmbiguousExpressionError(ToolError):
    """The input has two plausible meanings with different results."""


class MixedCurrencyError(ToolError):
    """The expression contains amounts in different currencies."""


class Token(NamedTuple):
    kind: str  # a terminal, "number", "denominator", or "unit" for any other word
    text: str
    value: Decimal = Decimal(0)


END = Token("end", "")


def tokenize_expression(text: str, terminals: Set[str]) -> list[Token]:
    """Return the tokens of `text`, in the language that leaves the fewest words unknown."""
    text = re.sub(r"(?<![\d.,/])[1-9]\d{0,2}(?: \d{3})+(?!\d)", lambda m: m[0].replace(" ", "_"), text)
    text = re.sub(r"(?i)(?:(?<![a-z])l ?/ ?|lit(?:er|re)s per )100 ?km", "liter_per_100_km", text)
    text = re.sub(rf"(?<=[a-z])-(?={'|'.join(vocabulary.DENOMINATORS)})", " ", text)
    tokens, unknown_count = _scan_tokens(text, "en", terminals)
    if unknown_count:
        scans = [_scan_tokens(text, language, terminals) for language in vocabulary.WORDS_BY_LANGUAGE]
        tokens, _ = min(scans, key=lambda scan: scan[1])
    return _resolve_currencies(_resolve_context(_parse_numbers(tokens), terminals))


@cache
def _load_phrases(language: str) -> dict[str, list[str]]:
    entries = re.split(r",\s+", f"{vocabulary.SHARED_WORDS}, {vocabulary.WORDS_BY_LANGUAGE[language]}")
    pairs = [entry.split(": ") for entry in entries]
    return {phrase: kinds.split() for kinds, phrases in pairs for phrase in phrases.split("|")}


def _scan_tokens(text: str, language: str, terminals: Set[str]) -> tuple[list[Token], int]:
    """Return the tokens of `text` in `language`, and the count of words that are not in its vocabulary."""
    if pattern := vocabulary.PERCENT_PATTERNS.get(language):
        text = re.sub(rf"(?i) ?\b{pattern}\b", "%", text)
    text = convert_number_words(text) if language == "en" else convert_foreign_numbers(language, text)
    lexemes = list(LEXEME.finditer(text.translate(VULGAR_FRACTIONS)))
    words = [lexeme[0].lower() for lexeme in lexemes]
    phrases = _load_phrases(language)
    tokens: list[Token] = []
    index = unknown_count = 0
    while index < len(words):
        lexeme, word = lexemes[index], words[index]
        candidates = [words[index : index + length] for length in range(MAX_PHRASE_LENGTH, 0, -1)]
        phrase = next((phrase for phrase in candidates if " ".join(phrase) in phrases), [])
        denominator = vocabulary.DENOMINATORS.get(word) or vocabulary.DENOMINATORS.get(word.removesuffix("s"))
        is_shared = not word.isalpha() or f"{word}(" in terminals or word in ("pi", "mod")
        index += len(phrase) or 1
        if lexeme.lastgroup:
            tokens.append(Token(lexeme.lastgroup if lexeme.lastgroup in terminals else "number", lexeme[0]))
        elif phrase:
            for kind in phrases[" ".join(phrase)]:
                is_terminal = kind in terminals or kind in CURRENCIES
                tokens.append(Token(kind, " ".join(phrase)) if is_terminal else Token("unit", kind))
        elif denominator and language == "en":
            tokens.append(Token("denominator", word, Decimal(denominator)))
        elif word in terminals and (language == "en" or is_shared):
            is_fraction = re.fullmatch(r"\d/\d", lexeme.string[lexeme.start() - 1 : lexeme.end() + 1])
            tokens.append(Token(word, "⁄" if is_fraction else lexeme[0]))
        else:
            is_unit = word[0].isalpha() or word in "°℃℉"
            tokens.append(Token("unit" if is_unit else word, lexeme[0]))
            unknown_count += is_unit
    return tokens, unknown_count


def _parse_numbers(tokens: list[Token]) -> list[Token]:
    """Give each number its value. In a function's arguments, a comma between digits can be a separator."""
    separators = {token.text if token.kind == "," else "and" for token in tokens if token.kind in SEPARATORS}
    is_list_by_depth = [False]
    result: list[Token] = []
    for previous, token, following in zip([END, *tokens], tokens, [*tokens[1:], END], strict=False):
        if token.kind == "(":
            is_list_by_depth.append(previous.kind in LIST_FUNCTIONS)
        elif token.kind == ")" and len(is_list_by_depth) > 1:
            is_list_by_depth.pop()
        elif token.kind in LIST_FUNCTIONS and following.kind in ("of", "number") and previous is END:
            is_list_by_depth[-1] = token.kind != "round"
        if token.kind != "number":
            result.append(token)
            continue
        is_list = is_list_by_depth[-1] and "," in token.text and ";" not in separators
        for literal in _split_arguments(token.text, separators) if is_list else [token.text]:
            result += [Token("number", literal, _parse_literal(literal)), Token(",", ",")]
        result.pop()
    return result


def _split_arguments(literal: str, separators: set[str]) -> list[str]:
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", literal)
    if not is_grouped and "and" not in separators:
        return literal.split(",")
    # "1,200" and "45,000" are seldom two numbers beside a spaced comma, but "100,200" may well be.
    if is_grouped and ("and" in separators or (separators and re.search(r"^\d,|,0|\.", literal))):
        return [literal]
    raise AmbiguousExpressionError(
        f"The comma in {literal} could group digits or separate numbers; drop it, or put a space after it."
    )


def _parse_literal(literal: str) -> Decimal:
    if re.match(r"(?i)0(?:[xo]|b[01])", literal):
        return +Decimal(int(literal, 0))
    digits, _, exponent = literal.lower().replace("_", "").partition("e")
    return +Decimal(f"{parse_number(digits):f}e{exponent or 0}")


def _resolve_context(tokens: list[Token], terminals: Set[str]) -> list[Token]:
    """Classify the tokens whose meaning depends on their neighbors, and insert the implied ones."""
    has_angles = any(token.kind in ("sin", "cos", "tan") for token in tokens)
    padded = [*tokens, END, END]
    result = [END, END]
    for index, token in enumerate(tokens):
        previous, following = result[-1], padded[index + 1].kind
        word = ANGLE_UNITS.get(token.text.lower(), token.text.lower())
        if word in ANGLE_UNITS.values():
            token = Token(word if has_angles else "unit", token.text)
        elif token.text == "⁄" and _is_fraction(result[-2], padded[index + 2]):
            token = Token("⁄", "/")
        elif word == "min" and following not in ("(", "of") and previous is not END:
            token = Token("unit", "minute")
        elif word == "in" and following not in (*UNIT_STARTS, "number", "%", "a"):
            is_inch = previous.kind in ("number", "square", "cubic", "/", "in", "to", "and", "how_many")
            token = Token("unit", "inch") if is_inch and following not in CURRENCIES else token

        if token.kind == "(" and f"{previous.kind}(" in terminals:
            result[-1] = Token(f"{previous.kind}(", f"{previous.text}(")
        elif (previous.kind, token.kind) == (",", "and"):
            result[-1] = token
        elif token.kind == previous.kind == "unit":  # a name of several words, such as "fl oz"
            result[-1] = Token("unit", f"{previous.text} {token.text}")
        elif _is_implicit_product(previous, token):
            result += [Token("implicit", token.text), token]
        elif previous.text.lower() in ("ft", "foot", "feet") and token.kind == "number":
            is_height = following in ("end", "to") or (following, padded[index + 2].kind) == ("in", "unit")
            result += [token, Token("unit", "inch")] if is_height else [token]
        else:
            result.append(token)
    return result[2:]


def _is_fraction(before: Token, after: Token) -> bool:
    """Return whether 1/2 between `before` and `after` is one amount, as in "3 1/2" or "1/2 cup"."""
    is_operand = before.text == "⁄" or before.kind in ("**", *CURRENCIES)
    return before.kind == "number" or (after.kind in (*UNIT_STARTS, "in") and not is_operand)


def _is_implicit_product(left: Token, right: Token) -> bool:
    if left.text == "%" and left.kind == "%" and (right.kind == "number" or right.kind in CURRENCIES):
        return True
    return left.kind in ("number", ")", "%", "unit", "pi") and right.kind in ("(", "pi", "sqrt")


def _resolve_currencies(tokens: list[Token]) -> list[Token]:
    """Make the currency a unit after its amount if `tokens` have units of measure; otherwise drop it."""
    has_units = any(
        token.kind == "unit" and token.text.lower() not in ("pound", "pounds") for token in tokens
    )
    if not has_units:
        tokens = [Token("£", token.text) if token.kind == "unit" else token for token in tokens]
    signs = {"£" if token.text in ("pence", "penny") else token.kind for token in tokens}
    currencies = sorted(signs & CURRENCIES or signs & {"cents"})
    if "cents" in signs and not {"$", "€", "cents"} & {*currencies}:
        currencies.append("cents")
    if len(currencies) > 1:
        names = " and ".join(currencies)
        raise MixedCurrencyError(f"That mixes {names}; convert to one currency first, as with /fx.")
    result: list[Token] = []
    for previous, token, following in zip([END, *tokens], tokens, [*tokens[1:], END], strict=False):
        if token.kind not in CURRENCIES:
            is_amount = has_units and previous.kind in CURRENCIES and token.kind == "number"
            result += [token, Token("unit", previous.kind)] if is_amount else [token]
        elif following.kind != "number" and (has_units or previous.kind in ("in", "to")):
            result.append(Token("unit", token.kind))
    return result
