"""AnswerChecker marks the numbers in an answer that the tool results contradict."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_cli.conversation.verification.checker import AnswerChecker
from chat_cli.turns import Call, CallResult, Step, Turn

APPLE = {
    "symbol": "AAPL",
    "name": "Apple Inc.",
    "price": 243.18,
    "currency": "USD",
    "change": 3.97,
    "change_percent": 1.66,
    "previous_close": 239.21,
    "open": 244.6,
    "high": 246.28,
    "low": 241.08,
    "volume": 4_123_400,
    "as_of": "2027-01-01 16:00 EST",
}
MICROSOFT = {
    "symbol": "MSFT",
    "name": "Microsoft Corporation",
    "price": 512.64,
    "currency": "USD",
    "change": -7.41,
    "change_percent": -1.42,
}
OSLO = {
    "place": "Oslo, Norway",
    "temperature": -5.2,
    "wind": 16.1,
    "humidity_percent": 71,
    "sunset": "15:28",
    "days": [
        {"weekday": "Monday", "high": 3.4, "low": -2},
        {"weekday": "Tuesday", "high": 7.1, "low": 1.2},
    ],
    "units": {"temperature": "°C", "wind": "km/h"},
    "source": "Meteo (https://example.org/meteo)",
}
INDEX = {"symbol": "^GSPC", "name": "S&P 500", "price": 6845.5, "currency": "points"}
CONVERSION = {"amount": 250, "from": "EUR", "to": "JPY", "converted": 48_730.0, "rate": 194.92}
PARCEL = {"item": "Anvil", "grossMass": 41.7, "girth": 63.5}  # of a user's tool
RESULTS = [{"rows": [APPLE, MICROSOFT, INDEX]}, OSLO, CONVERSION, PARCEL]
CALLS = [Call("any", {}, result=CallResult(True, value)) for value in RESULTS]
FIRST_TURN = Turn("How are things?", "", "Mon 2027-01-04 10:37", [Step(calls=CALLS)])


def list_marked_numbers(answer, *later_questions):
    """Return each token that is marked in `answer`, with the right value, after FIRST_TURN."""
    checker = AnswerChecker([FIRST_TURN, *(Turn(question, "", "") for question in later_questions)])
    findings = [finding for line in answer.split("\n") for finding in checker.check_line(line)]
    return [
        f"{finding.token.text} → {finding.correction.split(maxsplit=3)[-1] if finding.correction else ''}"
        for finding in findings
        if finding.is_unverified
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "Apple is at **$243.18**, up 1.66%, and Microsoft at 512.64 USD (-1.42%).",
        "Apple and Microsoft are at $243 and $512.6, respectively, as of 4 pm on 1 January 2027.",
        "Microsoft fell $7.41, or 1.4%, to $512.64. Apple traded 4.1 million shares, or 41.2 lakh.",
        "Apple cote 243,18 $ pour 4 123 400 titres ; Microsoft est en baisse de 1,42 %.",
        "Microsoft is off $7.41. Microsoft ist um 1,42 % gefallen.",
        "Apple ($243.18) is cheaper than Microsoft ($512.64) and rose 1.66%.",
        "Your 10 Apple shares are worth $2,431.80. Apple and Microsoft together cost $755.82.",
        "If Apple fell 10%, its price would be $218.86, and you would lose $24.32 a share.",
        "| Stock | Price |\n|---|---|\n| Apple | $243.18 |\n| Microsoft | $512.64 |\n| Total | $755.82 |",
        "1 EUR = 194.92 JPY, so €250 is ¥48,730. Banks add a 1–3% fee.",
        "The S&P 500 is at 6,845.50.",
        "Oslo has -5.2°C (23°F), wind of 10 mph and 71% humidity. See https://example.org/meteo.",
        "Roads freeze below 0°C, and wind above 40 km/h closes the ferry.",
        "| Move | Apple price |\n|---|---|\n| −25% | $182.39 |",
        "Version 1.2.3 has 0% of it.",
        "Microsoft held up best, losing 1.42%. Apple: 4.123,4 tys.",
        "It is 15:00 in Oslo if you call at 9 am.",
        "Apple is 1% below its peak and near its low of $241.08.",
        "Sell Apple above a price of $275. Apple's price target is $285, and its all-time high $260.10.",
        "Tuesday in Oslo: 7–1°C. https://example.org/meteoを参照",
        "10% of $243.18 × 2 = $48.64",
        "Monday's low is 2°C below zero.",
        "Appleの株価は243.18ドル、出来高は412万株です。",
        "12 × $243.18 = $2,918.16, and $5,000 ÷ $243.18 ≈ 20.",
        "```\nprice = 234.18\n```\nUse `x * 234.18`.",
    ],
)
def test_correct_answer_is_not_marked(answer):
    assert list_marked_numbers(answer) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Apple is at $234.18.", ["$234.18 → 243.18"]),
        ("Apple generally trades near its price of $234.18.", ["$234.18 → 243.18"]),
        ("Apple closed at $251.30.", ["$251.30 → 243.18"]),
        ("Microsoft closed at $487.30.", ["$487.30 → 512.64"]),
        ("Apple is at $512.64 and Microsoft at $243.18.", ["$512.64 → 243.18", "$243.18 → 512.64"]),
        (
            "**Apple**\n- Price: $512.64\n\n**Microsoft**\n- Price: $243.18",
            ["$512.64 → 243.18", "$243.18 → 512.64"],
        ),
        ("Apple's low was $246.28.", ["$246.28 → 241.08"]),
        ("Apple ranged $246.28–$246.28.", ["$246.28 → 241.08"]),
        ("Apple's price is $612.40.", ["$612.40 → 243.18"]),
        ("Oslo's humidity is 35%.", ["35% → 71%"]),
        ("Sunset in Oslo is at 17:45.", ["17:45 → 15:28"]),
        ("2 × $243.18 = $512.64", ["$512.64 → 486.36"]),
        ("| a | b |\n| c | d | https://example.org/x |", ["https://example.org/x → "]),
        ("Apple is at $244.60.", ["$244.60 → 243.18"]),
        ("Monday has a high of 7.1°C.", ["7.1°C → 3.4"]),
        ("Monday has a low of 2°C.", ["2°C → -2"]),
        ("Apple is at €243.18.", ["€243.18 → 243.18 USD"]),
        ("That is €48,730.", ["€48,730 → 48,730 JPY"]),
        ("Apple is down 1.66%. Microsoft rose $7.41.", ["1.66% → +1.66%", "$7.41 → -7.41"]),
        ("Apple traded 4.12 billion shares.", ["4.12 billion shares → 4,123,400"]),
        ("Oslo has -5.2°F, and wind of 16.1 mph.", ["-5.2°F → -5.2°C", "16.1 mph → 16.1 km/h"]),
        ("Appleの株価は234.18ドルです。", ["234.18ドル → 243.18"]),
        ("| Stock | Price |\n|---|---|\n| Apple | $512.64 |", ["$512.64 → 243.18"]),
        ("| | Apple | Microsoft |\n|---|---|---|\n| Price | 512.64 | 512.64 |", ["512.64 → 243.18"]),
        ("| Day | High / low |\n|---|---|\n| Tue | 1.2 / 7.1 |", ["1.2 → 7.1", "7.1 → 1.2"]),
        ("The Anvil has a gross mass of 63.5.", ["63.5 → 41.7"]),
        ("12 × $243.18 = $2,981.16", ["$2,981.16 → 2,918.16"]),
        ("- **Apple:** 12 × $243.18 = $3,100", ["$3,100 → 2,918.16"]),
        ("See https://example.org/apple.", ["https://example.org/apple → "]),
    ],
)
def test_contradicted_number_is_marked_with_the_right_value(answer, expected):
    assert list_marked_numbers(answer) == expected


def test_later_turn_is_checked_against_earlier_results():
    assert list_marked_numbers("The volume was 4,132,400.", "And the volume?") == ["4,132,400 → 4,123,400"]
    assert list_marked_numbers("Apple began with $1,350.", "How much money was Apple founded with?") == []
    assert list_marked_numbers("Water boils at a temperature of 100°C.", "When does water boil?") == []


@pytest.mark.parametrize(
    "value", [float("inf"), float("nan"), 10**400, {"units": {"a": []}, "a": 1}, [[]], ""]
)
def test_unusual_result_is_ignored(value):
    call = Call("any", {}, result=CallResult(True, {"price": value, "currency": {}}))
    checker = AnswerChecker([Turn("What?", "", "", [Step(calls=[call])])])
    line = f"| The price is 0.00 | 000 ÷ 0 = 5 | {'9' * 99} | 1–2 |"
    assert not any(finding.is_unverified for finding in checker.check_line(line))


FRAGMENTS = [
    "0",
    "00",
    "1.2.3",
    "243",
    ".18",
    ",",
    ".",
    "−",
    "–",
    "+",
    " × ",
    " ÷ ",
    " = ",
    " ",
    "|",
    "/",
    "\n",
]
FRAGMENTS += ["$", "%", "°C", "万", "15:28", "3pm", "**", "Apple ", "high ", "sunset ", "Mon ", "http://a"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_findings_are_ordered_spans_of_any_text(answer):
    checker = AnswerChecker([FIRST_TURN])
    for line in answer.split("\n"):
        tokens = [finding.token for finding in checker.check_line(line)]
        assert [line[token.start : token.end] for token in tokens] == [token.text for token in tokens]
        assert tokens == sorted(tokens, key=lambda token: token.start)
