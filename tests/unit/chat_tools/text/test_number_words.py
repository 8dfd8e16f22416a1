"""Numbers spelled in languages other than English."""

import random

import pytest
from unicode_rbnf import RbnfEngine

from chat_tools.text.number_words import replace_number_words
from chat_tools.text.numbers import OTHER_LANGUAGES


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_cldr_spellings_are_parsed(language):
    engine = RbnfEngine.for_language(language)
    generator = random.Random(language)
    large_values = [generator.randrange(10 ** generator.randint(4, 12)) for _ in range(500)]
    for value in [*range(1100), *large_values]:
        spellings = engine.format_number(value).text_by_ruleset
        for ruleset in ("spellout-numbering", "spellout-cardinal-masculine", "spellout-cardinal-feminine"):
            text = spellings[ruleset].replace("\N{SOFT HYPHEN}", "")
            assert replace_number_words(text, language) == str(value), text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "(Deux + trois)*4,5", "(2 + 3)*4,5"),
        ("fr", "deux trois, vingt, cinq", "2 3, 20, 5"),
        ("fr", "entre deux cents et trois cents", "entre 200 et 300"),
        ("fr", "vingt et deux, vingt-et-un, septante-cinq", "20 et 2, 21, 75"),
        ("fr", "quatre vingt dix sept", "97"),
        ("fr", "dix-neuf cent quatre-vingt", "1980"),
        ("fr", "trois virgule zéro cinq fois deux", "3.05 fois 2"),
        ("fr", "trois virgule cent vingt-cinq", "3.125"),
        ("fr", "un virgule cinq millions", "1500000"),
        ("fr", "huit heures zéro cinq", "8 heures 05"),
        ("fr", "cinq-trois, une virgule, septembre", "cinq-trois, 1 virgule, septembre"),
        ("es", "entre cien y doscientos", "entre 100 y 200"),
        ("es", "dos y tres, dieciseis, diez y seis", "2 y 3, 16, 16"),
        ("es", "tres punto cinco por mil millones", "3.5 por 1000000000"),
        ("de", "hundert und eins mal dreissig", "101 mal 30"),
        ("de", "zwischen zwanzig und dreißig, Achtung", "zwischen 20 und 30, Achtung"),
        ("it", "due milioni e trecentomila per ventitre", "2300000 per 23"),
        ("pt", "vinte é três, vinte e três, dezasseis", "20 é 3, 23, 16"),
    ],
)
def test_numbers_are_replaced_in_text(language, text, expected):
    assert replace_number_words(text, language) == expected
