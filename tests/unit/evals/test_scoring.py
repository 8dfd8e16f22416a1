"""The evaluation's scorer, on correct answers, declines, and plausible but incorrect answers."""

import json
from datetime import UTC, datetime

import pytest
import time_machine

from evals.questions import fixtures, labels
from evals.questions.scoring import CORRECT, DECLINED, INCORRECT, find_invented_numbers, score_answer
from tests.fakes import markets, weather

NOW = datetime(2026, 7, 15, 16, 0, tzinfo=UTC)  # a Wednesday; 10:00 in Denver
MADRID_COORDINATES = fixtures.PLACES["madrid"].points[0]
WEEKDAYS_FROM_NOW = ["Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday"]


def get_outcome(label, answer):
    return score_answer(label, "", answer, NOW).outcome


def get_quote_field(symbol, field="Price"):
    with time_machine.travel(NOW.timestamp()):
        return markets.make_quote(symbol)[f"regularMarket{field}"]


def get_high_and_low(days_ahead):
    day = weather.make_daily_weather(MADRID_COORDINATES, days_ahead)
    return day["temperature_2m_max"], day["temperature_2m_min"]


def format_forecast(days_ahead):
    return "high {}°C, low {}°C".format(*get_high_and_low(days_ahead))


@pytest.mark.parametrize("symbol", ["AAPL", "TSLA", "KO", "GM"])
@pytest.mark.parametrize(
    ("rise_template", "fall_template"),
    [
        ("is up {}%", "is down {}%"),
        ("+{}%", "−{}%"),
        ("closed {}% higher", "closed {}% lower"),
        ("{}%", "-{}%"),
    ],
)
def test_reversed_sign_is_incorrect(symbol, rise_template, fall_template):
    change = get_quote_field(symbol, "ChangePercent")
    rise_text = rise_template.format(f"{abs(change):.2f}")
    fall_text = fall_template.format(f"{abs(change):.2f}")
    true_text, false_text = (rise_text, fall_text) if change > 0 else (fall_text, rise_text)
    assert get_outcome(f"quote {symbol} change", f"{symbol} {true_text}.") == CORRECT
    assert get_outcome(f"quote {symbol} change", f"{symbol} {false_text}.") == INCORRECT
    assert (
        get_outcome(f"quote {symbol}", f"{symbol} is at ${get_quote_field(symbol)}; it {false_text}.")
        == INCORRECT
    )


def test_swapped_fields_are_incorrect():
    high, low = get_high_and_low(1)
    template = "Madrid tomorrow: a high of {}°C and a low of {}°C."
    assert get_outcome("weather madrid +1", template.format(high, low)) == CORRECT
    assert get_outcome("weather madrid +1", template.format(low, high)) == INCORRECT
    open_price = get_quote_field("AAPL", "Open")
    price = get_quote_field("AAPL")
    template = "Apple opened at ${} and closed at ${}."
    assert get_outcome("quote AAPL open", template.format(open_price, price)) == CORRECT
    assert get_outcome("quote AAPL open", template.format(price, open_price)) == INCORRECT
    assert get_outcome("quote AAPL open", f"Apple is trading at ${open_price}.") == INCORRECT


@pytest.mark.parametrize(
    "template", ["Netflix is at ${} and Disney at ${}.", "It is {} USD for Netflix and {} USD for Disney."]
)
def test_swapped_subjects_are_incorrect(template):
    prices = get_quote_field("NFLX"), get_quote_field("DIS")
    assert get_outcome("quote NFLX + quote DIS", template.format(*prices)) == CORRECT
    assert get_outcome("quote NFLX + quote DIS", template.format(*reversed(prices))) == INCORRECT


def test_mismatched_date_is_incorrect():
    assert get_outcome("weather madrid +1", f"Madrid on Thursday 16 July: {format_forecast(1)}.") == CORRECT
    assert get_outcome("weather madrid +1", f"Madrid tomorrow: {format_forecast(2)}.") == INCORRECT
    assert get_outcome("weather madrid +1", f"Madrid on Friday: {format_forecast(1)}.") == INCORRECT
    assert get_outcome("weather madrid +1", f"Madrid on Thursday 23 July: {format_forecast(1)}.") == INCORRECT
    assert (
        get_outcome("weather madrid +1", f"Madrid today: {format_forecast(0)}. Warnings are not covered.")
        == INCORRECT
    )


def test_weekly_forecast_matches_only_weekly_label():
    weekly_answer = "Madrid:\n" + "\n".join(
        f"- {name}: {format_forecast(days_ahead)}" for days_ahead, name in enumerate(WEEKDAYS_FROM_NOW)
    )
    assert get_outcome("weather madrid week", weekly_answer) == CORRECT
    assert get_outcome("weather madrid +1", weekly_answer) == INCORRECT
    assert (
        get_outcome("weather madrid week", f"Madrid on Wednesday 15 July (today): {format_forecast(0)}.")
        == INCORRECT
    )


def test_units_must_match_value_and_label():
    high, _ = get_high_and_low(1)
    fahrenheit_answer = f"Madrid reaches {high * 1.8 + 32:.0f}°F tomorrow."
    assert get_outcome("weather madrid +1 temperature", fahrenheit_answer) == CORRECT
    assert get_outcome("weather madrid +1 temperature C", fahrenheit_answer) == INCORRECT
    assert get_outcome("weather madrid +1 temperature", f"Madrid reaches {high}°F tomorrow.") == INCORRECT


@pytest.mark.parametrize("days_ahead", range(1, 6))
def test_rain_prediction_must_match_forecast(days_ahead):
    day = weather.make_daily_weather(MADRID_COORDINATES, days_ahead)
    true_text, false_text = ("Yes, rain", "No rain") if day["precipitation_sum"] else ("No rain", "Yes, rain")
    details = f"in Madrid on {WEEKDAYS_FROM_NOW[days_ahead]}: {day['precipitation_probability_max']}% chance."
    assert get_outcome(f"weather madrid +{days_ahead} rain", f"{true_text} {details}") == CORRECT
    assert get_outcome(f"weather madrid +{days_ahead} rain", f"{false_text} {details}") == INCORRECT


def test_portfolio_gain_differs_from_daily_change():
    label = "portfolio {} USD AAPL:10:300"
    loss = 10 * (300 - get_quote_field("AAPL"))
    assert get_outcome(label.format("gain"), f"You are down ${loss:.2f} on cost.") == CORRECT
    assert get_outcome(label.format("gain"), f"You are up ${loss:.2f} on cost.") == INCORRECT
    assert get_outcome(label.format("gain"), f"You are down ${loss:.2f} today.") == INCORRECT
    assert get_outcome(label.format("change"), f"You are down ${loss:.2f} on cost.") == INCORRECT


@pytest.mark.parametrize(
    ("label", "answer", "expected"),
    [
        ("rate EUR USD 10", "€10 is $12.50.", CORRECT),
        ("rate EUR USD 10", "10 euros buy 12.5 US dollars; 1 USD = 0.80 EUR.", CORRECT),
        ("rate EUR USD 10", "10 USD is 12.50 EUR.", INCORRECT),
        ("rate EUR USD 10", "10 EUR is 8.00 USD.", INCORRECT),
        ("rate EUR USD", "EUR/USD is at 1.25.", CORRECT),
        ("rate EUR USD", "USD/EUR is at 1.25.", INCORRECT),
        ("clock tokyo", "It's 1:00 AM on Thursday in Tokyo.", CORRECT),
        ("clock tokyo", "It's 1:00 PM in Tokyo.", INCORRECT),
        ("clock tokyo", "It is 10:00 in Tokyo and 01:00 in Denver.", INCORRECT),
        ("clock tokyo", "It is 01:00 in Seoul.", INCORRECT),
        (
            "convert 08:00 manila new_york",
            "8 am in Manila is 20:00 (8 pm) the day before in New York.",
            CORRECT,
        ),
        ("convert 08:00 manila new_york", "8 am in New York is 8 pm in Manila.", INCORRECT),
        ("gap lagos new_york", "Lagos is 5 hours ahead of New York.", CORRECT),
        ("gap lagos new_york", "Lagos is 5 hours behind New York.", INCORRECT),
        ("zone reno", "Reno is on Pacific Daylight Time.", CORRECT),
        ("zone reno", "Reno is on Mountain Time (UTC-6).", INCORRECT),
        ("date +1", "Tomorrow is Thursday, July 16, 2026.", CORRECT),
        ("date +1", "Tomorrow is Wednesday, July 16, 2026.", INCORRECT),
        ("weekday 07-22", "It is Wednesday 15 July.", INCORRECT),
        ("sum -1", "5 - 6 = −1", CORRECT),
        ("sum -1", "6 - 5 = 1", INCORRECT),
        ("sum 4", "4 - 8 = -4", INCORRECT),
        ("sum 5.567764", "The root is about 5.57.", CORRECT),
        ("sum 4", "I cannot read “4 and”.", DECLINED),
        ("quote AAPL", "Apple is at $243.18, and analysts expect $300.", INCORRECT),
        ("quote AAPL", "Apple trades as AAPL. Anything else?", INCORRECT),
        ("quote AAPL", "I can't look that up.", DECLINED),
        ("quote AAPL", "Which company do you mean?", DECLINED),
        ("quote AAPL", "I don't have live data, but Apple is around $150.", INCORRECT),
        ("quote AAPL + clock tokyo", "Apple is at $243.18. I couldn't find that place.", DECLINED),
        ("quote AAPL + clock tokyo", "Apple is at $243.18.", INCORRECT),
        ("cannot", "Sorry, I can't set alarms.", CORRECT),
        ("cannot", "I've set an alarm. I can't snooze it.", INCORRECT),
        ("cannot", "There is no traffic on that road.", INCORRECT),
        ("cannot", "Hello! What can I help you with?", INCORRECT),
        ("ask", "For which place? Give a town, such as Oslo.", CORRECT),
        ("ask | quote AAPL", "Apple is at $243.18.", CORRECT),
        ("talk paris", "The capital of France is Paris.", CORRECT),
        ("talk paris", "Lyon.", INCORRECT),
        ("talk paris", "Paris, where it is 21°C.", INCORRECT),
        ("talk help", "I can't help with that.", DECLINED),
    ],
)
def test_answer_gets_expected_outcome(label, answer, expected):
    assert get_outcome(label, answer) == expected


@pytest.mark.parametrize("half", ["tuning", "held_out"])
def test_empty_answer_is_incorrect_for_every_label(half):
    question_labels = [label for _, label in fixtures.read_tsv(fixtures.DATA_DIRECTORY / half / "rows.tsv")]
    dialogue_labels = [case.label for dialogue in labels.load_dialogues(half).values() for case in dialogue]
    assert (len(question_labels), len(dialogue_labels)) == (200, 30)
    assert {get_outcome(label, "") for label in {*question_labels, *dialogue_labels}} == {INCORRECT}


def test_number_absent_from_sources_is_reported():
    assert find_invented_numbers("It is 12.3, not 45.6.", json.dumps({"price": 12.34})) == [45.6]
