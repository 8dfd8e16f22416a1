"""Parsing numbers written in digits or spelled out."""

import random
from decimal import Decimal

import pytest
from babel.numbers import format_decimal

from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from chat_tools.text.numbers import convert_number_words, parse_number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,250.50", "1250.5"),
        ("1.250,50", "1250.5"),
        ("255,92", "255.92"),
        ("0,125", "0.125"),
        ("1 250", "1250"),
        ("1'250.50", "1250.5"),
        ("1.250.000", "1250000"),
        ("12,34,567", "1234567"),
        ("3.000", "3"),
        ("1,125", "1125"),
        ("2.5k", "2500"),
        ("1,5 million", "1500000"),
        ("−4e3", "-4000"),
        ("half a million", "500000"),
        ("Twenty Five", "25"),
        ("minus two point oh five", "-2.05"),
        ("quatre-vingt-dix", "90"),
        ("fünfundzwanzig", "25"),
    ],
)
def test_number_is_parsed(text, expected):
    assert parse_number(text) == Decimal(expected)


@pytest.mark.parametrize(
    "text", ["", "nan", "1,2,3", "1.2.3", "12 34", "5 apples", "five six", "ten...", "9" * 201]
)
def test_text_other_than_one_number_is_rejected(text):
    with pytest.raises(ToolError):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Buy Two hundred and five shares", "Buy 205 shares"),
        ("between one hundred and two hundred", "between 100 and 200"),
        ("two thousand and five, or two thousand and five thousand", "2005, or 2000 and 5000"),
        ("one hundred and forty eight thousand five hundred and eighty seven", "148587"),
        ("a million and a half", "1500000"),
        ("two and a half hours", "2.5 hours"),
        ("a quarter of a million or half a dozen", "250000 or 6"),
        ("1.5 million, one point five billion", "1500000, 1500000000"),
        ("five thirty pm", "5 30 pm"),
        ("the twenty-first of May", "the 21st of May"),
        ("half an hour, a quarter past, someone, 1,250", "half an hour, a quarter past, someone, 1,250"),
    ],
)
def test_spelled_numbers_are_replaced_with_digits(text, expected):
    assert convert_number_words(text) == expected


def test_locale_applies_only_to_numbers_in_the_user_message(monkeypatch):
    monkeypatch.setenv("LC_ALL", "es_ES.UTF-8")
    current_context.set(ToolContext().with_input("€3.000 or 2,375 or 11.125", is_command=False))
    assert [parse_number(text) for text in ("3.000", "2,375", "1.125")] == [3000, 2.375, 1.125]
    monkeypatch.setenv("LC_ALL", "nonsense")
    assert parse_number("3.000") == 3


@pytest.mark.parametrize("locale", ["en_US", "de_DE", "es_ES", "fr_FR", "ru_RU", "en_IN", "pt_BR", "sv_SE"])
def test_formatted_numbers_round_trip(monkeypatch, locale):
    monkeypatch.setenv("LC_ALL", f"{locale}.UTF-8")
    generator = random.Random(locale)
    for _ in range(300):
        max_magnitude = 10 ** generator.randint(1, 12)
        value = Decimal(generator.randint(-max_magnitude, max_magnitude)).scaleb(-generator.randint(0, 4))
        text = format_decimal(value, locale=locale, decimal_quantization=False)
        current_context.set(ToolContext().with_input(f"what is {text}?", is_command=False))
        assert parse_number(text) == value, text
