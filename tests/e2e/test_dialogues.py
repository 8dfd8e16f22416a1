"""Complete dialogues through the installed command, with a scripted model and fake services.

The scripted model reads tool results from the request body, as a real model would.
"""

import re
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from chat_tools.geo.places import find_place
from tests.fakes import markets, weather
from tests.fakes.model import get_tool_results, make_call_reply, make_calls_reply, make_text_reply

pytestmark = pytest.mark.parametrize("api", ["chat", "responses"])


def make_results_reply(format_answer):
    """Return a reply function that answers with `format_answer` applied to the latest tool results."""
    return lambda body: make_text_reply(format_answer(*get_tool_results(body)))


def make_history_reply(field):
    """Return a reply function that answers with the first numeric value of `field` in the request."""
    return lambda body: make_text_reply(re.search(rf'"{field}\\*":([\d.]+)', str(body))[1])


def quote_first_match(body):
    """Return a get_quote call for the first match of the lookup_ticker result in the request `body`."""
    symbol = get_tool_results(body)[0]["matches"][0]["symbol"]
    return make_call_reply("get_quote", symbols=[symbol])


@pytest.fixture
def ask(cli, api):
    """A function that runs the command with the parametrized `api` and asserts that it succeeds."""

    def ask(*arguments, **options):
        process = cli("--api", api, *arguments, **options)
        assert process.status == 0, process.stderr
        return process

    return ask


def test_chained_calls_and_follow_ups_from_history(ask, model, services):
    model.enqueue_replies(
        make_call_reply("lookup_ticker", company="Salesforce"),
        quote_first_match,
        make_results_reply(lambda result: "{price} on {volume}".format(**result["quotes"][0])),
        make_history_reply("high"),
        make_history_reply("volume"),
    )
    process = ask(stdin="What was the close and volume of Salesforce?\nAnd the high?\nVolume?\n")
    quote = markets.make_quote("CRM")
    assert process.stdout.splitlines() == [
        "> What was the close and volume of Salesforce?",
        f"271.35 on {quote['regularMarketVolume']}",
        "> And the high?",
        str(quote["regularMarketDayHigh"]),
        "> Volume?",
        str(quote["regularMarketVolume"]),
    ]
    assert '✓ lookup_ticker(company="Salesforce")  CRM · Salesforce, Inc. · NYSE' in process.stderr
    assert len(services.find_requests("/finance/")) == 2


def test_brand_name_resolves_to_company(ask, model):
    model.enqueue_replies(
        make_call_reply("lookup_ticker", company="John Deere"),
        make_results_reply(lambda result: result["matches"][0]["name"]),
    )
    assert ask("John Deere").stdout == "Deere & Company\n"


def test_time_in_city_needs_no_network(ask, model, services):
    model.enqueue_replies(
        make_call_reply("get_time", place="Boston"),
        make_results_reply(lambda result: result["difference"]),
    )
    boston_offset_hours = datetime.now(ZoneInfo("America/New_York")).utcoffset() // timedelta(hours=1)
    process = ask("What time is it in Boston?", environment={"TZ": "Asia/Tokyo"})
    assert process.stdout == f"{9 - boston_offset_hours} hours behind you\n"
    assert services.requests == []
    assert "Asia/Tokyo UTC+09:00]" in str(model.bodies[0])


def test_forecast_for_tomorrow_uses_local_date(ask, model):
    def format_tomorrow(forecast):
        [day] = [day for day in forecast["days"] if day.get("when") == "tomorrow"]
        return f"{forecast['place']} {day['date']} {day['high']}"

    model.enqueue_replies(
        make_call_reply("get_forecast", place="Porto Alegre", days=1),
        make_results_reply(format_tomorrow),
    )
    place = find_place("Porto Alegre")
    date = datetime.now(place.zone).date() + timedelta(days=1)
    high = weather.make_daily_weather(place.coordinates, 1)["temperature_2m_max"]
    process = ask("What's the weather in Porto Alegre tomorrow?")
    assert process.stdout == f"Porto Alegre, Brazil {date} {high}\n"


def test_parallel_weather_calls_keep_their_order(ask, model):
    model.enqueue_replies(
        make_calls_reply(*(("get_weather", {"place": place}) for place in ("Paris", "Oslo", "Lima"))),
        make_results_reply(lambda *results: "; ".join(result["place"] for result in results)),
    )
    assert ask("Weather in Paris, Oslo and Lima").stdout == "Paris, France; Oslo, Norway; Lima, Peru\n"


def test_year_to_date_returns_of_two_stocks(ask, model):
    current_prices = {"NVDA": 187.42, "AMD": 214.77}
    calls = [("get_price_history", {"symbol": symbol, "period": "ytd"}) for symbol in current_prices]
    model.enqueue_replies(
        make_calls_reply(*calls),
        make_results_reply(lambda *results: " ".join(str(result["return_percent"]) for result in results)),
    )
    year_start = datetime.now().date().replace(month=1, day=1)
    last_bar_date = markets.make_daily_bars("AMD")[-1][0]
    period_start = min(year_start, last_bar_date)
    expected_returns = []
    for symbol, price in current_prices.items():
        earlier_closes = [bar[4] for bar in markets.make_daily_bars(symbol) if bar[0] < period_start]
        return_percent = round((price / earlier_closes[-1] - 1) * 100, 2)
        expected_returns.append(str(return_percent))
    assert ask("How have Nvidia and AMD done this year?").stdout.split() == expected_returns


def test_holding_quoted_in_pence_is_converted_to_dollars(ask, model):
    def calculate_value(body):
        price = get_tool_results(body)[0]["quotes"][0]["price"]
        return make_call_reply("calculate", expression=f"30 * {price}")

    def convert_to_dollars(body):
        amount = get_tool_results(body)[0]["result"]
        return make_call_reply("convert_currency", amount=amount, from_currency="GBP", to_currency="USD")

    model.enqueue_replies(
        make_call_reply("lookup_ticker", company="Ocado"),
        quote_first_match,
        calculate_value,
        convert_to_dollars,
        make_results_reply(lambda result: str(result["converted"])),
    )
    assert ask("What are 30 Ocado shares worth in dollars?").stdout == "148.22\n"


def test_market_state_and_local_time_in_one_step(ask, model):
    def format_answer(quote_result, time_result):
        return f"{quote_result['quotes'][0]['market']} {time_result['offset']}"

    model.enqueue_replies(
        make_calls_reply(("get_quote", {"symbols": ["^N225"]}), ("get_time", {"place": "Tokyo"})),
        make_results_reply(format_answer),
    )
    assert ask("Is the Tokyo market open, and what time is it there?").stdout == "open UTC+09:00\n"


def test_driest_day_is_found_in_weekly_forecast(ask, model):
    place = find_place("Lisbon")

    def find_driest_weekday(forecast):
        return min(forecast["days"], key=lambda day: day["precipitation"])["weekday"]

    def get_precipitation(day_offset):
        return weather.make_daily_weather(place.coordinates, day_offset)["precipitation_sum"]

    model.enqueue_replies(
        make_call_reply("get_forecast", place="Lisbon"),
        make_results_reply(find_driest_weekday),
    )
    driest_day = datetime.now(place.zone) + timedelta(days=min(range(7), key=get_precipitation))
    assert ask("Which day this week is driest in Lisbon?").stdout == f"{driest_day:%A}\n"


def test_piped_holdings_are_valued_in_euros(ask, model):
    def quote_holdings(body):
        rows = re.findall(r"\\n([A-Z.]+),(\d+)", str(body))
        symbols, shares = zip(*rows, strict=True)
        return make_call_reply("get_quote", symbols=symbols, shares=shares, currency="EUR")

    model.enqueue_replies(quote_holdings, make_results_reply(lambda result: str(result["total"])))
    holdings = "symbol,shares\r\nCRM,10\r\nOCDO.L,100\r\nSIE.DE,2\r\n"
    process = ask("What is this worth in euros?", stdin=holdings)
    assert float(process.stdout) == round(10 * 271.35 * 0.8 + 100 * 3.088 * 1.28 + 2 * 239.15, 2)


def test_prompt_prefix_is_stable_across_requests(ask, model):
    model.enqueue_replies(make_call_reply("get_time"))
    ask(stdin="One\nTwo\nThree\n")
    for previous_body, body in pairwise(model.bodies):
        key = "messages" if "messages" in previous_body else "input"
        prefix = body[key][: len(previous_body[key])]
        assert body | {key: prefix} == previous_body
