"""The grammar of arithmetic: its corpus, its limits, and a differential test against Fraction."""

import operator
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from chat_tools import calculate
from chat_tools.declare import ToolError

CORPUS_PATH = Path(__file__).parents[3] / "data/arithmetic_corpus.txt"
LINES = CORPUS_PATH.read_text(encoding="utf-8").splitlines()
CASES = [line.split(" => ") for line in LINES if line and not line.startswith("#")]
# Each operator's spellings, precedence and implementation.
OPERATORS = [
    (["+", "plus"], 1, operator.add),
    (["-", "minus"], 1, operator.sub),
    (["*", "×", "times"], 2, operator.mul),
    (["/", "÷", "divided by"], 2, operator.truediv),
]


@pytest.mark.parametrize(("expression", "expected"), [case for case in CASES if "Error: " not in case[1]])
def test_corpus_input_is_answered(expression, expected):
    quantity, _, also = expected.partition(", ")
    digits, _, unit = quantity.partition(" ")
    result = calculate(expression)
    value = Decimal(result["result"])
    is_rounded = len(Decimal(digits).as_tuple().digits) >= 5 and "." in digits
    assert (value.quantize(Decimal(digits)) if is_rounded else value) == Decimal(digits)
    assert (result.get("unit", ""), result.get("also", "")) == (unit, also)


@pytest.mark.parametrize(("expression", "expected"), [case for case in CASES if "Error: " in case[1]])
def test_corpus_input_is_refused(expression, expected):
    error_name, _, message = expected.partition(": ")
    with pytest.raises(ToolError) as error:
        calculate(expression)
    assert error.type.__name__ == error_name
    assert message in str(error.value)


def generate_expression(rng, depth):
    """Return the text, the precedence and the value of a random expression at most `depth` levels deep."""
    if depth == 0 or rng.random() < 0.2:
        literal = str(Decimal(rng.randint(-9999, 9999)) / 100)
        return literal, 3, Fraction(literal)
    spellings, level, function = rng.choice(OPERATORS)
    left, left_level, left_value = generate_expression(rng, depth - 1)
    right, right_level, right_value = generate_expression(rng, depth - 1)
    if right_value == 0:
        return left, left_level, left_value
    left = f"({left})" if left_level < level else left
    right = f"({right})" if right_level <= level else right
    return f"{left} {rng.choice(spellings)} {right}", level, function(left_value, right_value)


def test_result_and_reading_agree_with_fraction():
    rng = random.Random(1)
    for _ in range(200):
        text, _, expected = generate_expression(rng, 4)
        result = calculate(text)
        assert abs(Fraction(result["result"]) - expected) <= (abs(expected) + 1) / 10**35, text
        assert calculate(result.get("reading", text))["result"] == result["result"], text


def test_longest_sum_is_answered():
    assert calculate("1+" * 999 + "1")["result"] == "1000"


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("(" * 900 + "1" + ")" * 900, "100 levels"),
        ("-" * 1900 + "1", "100 levels"),
        ("2^" * 900 + "2", "100 levels"),
        ("max(" * 300 + "1", "100 levels"),
        ("1+" * 2000 + "1", "2,000 characters"),
    ],
    ids=lambda text: text[:12],
)
def test_expression_over_a_limit_is_refused(expression, reason):
    with pytest.raises(ToolError, match=reason):
        calculate(expression)


def test_pint_and_dates_load_only_when_needed():
    script = """
import sys
from chat_tools import calculate
calculate("1 250 × 7")
assert "chat_tools.arithmetic.dates" not in sys.modules
for text in ("vingt fois quinze", "sin(30°)", "$5 + 99 cents", "20% of 50 pounds"):
    calculate(text)
assert "pint" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
