"""Slash commands, which need no model and no API key."""

import pytest

from tests.fakes.http import Response
from tests.helpers import run_cli


@pytest.mark.parametrize(
    ("line", "expected_tools", "expected_text"),
    [
        ("/quote crm, OCDO.L", ["get_quote"], "Ocado Group plc (OCDO.L) closed at 3.088 GBP"),
        ("/chart NVDA AMD 5y", ["get_price_history"] * 2, "to 187.42 USD"),
        ("/weather Paris, Oslo", ["get_weather"] * 2, "Now in Oslo, Norway"),
        ("/forecast Boston, MA 3", ["get_forecast"], "The forecast for Boston, Massachusetts"),
        ("/time Tokyo", ["get_time"], "9 hours ahead of you"),
        ("/time 3pm Dubai to Tokyo", ["convert_time"], "is 20:00 (8:00 pm)"),
        ("/time 3pm in Dubai to Tokyo", ["convert_time"], "is 20:00 (8:00 pm)"),
        ("/weather Lima", ["get_weather"], "Source: Open-Meteo (https://open-meteo.com)"),
        ("/time 15.30 tomorrow Dubai to Tokyo, Lima", ["convert_time"] * 2, "is 20:30"),
        ("/time 3pm Dubai", ["convert_time"], "is 11:00 (11:00 am)"),
        ("/time 3pm in Dubai", ["convert_time"], "is 19:00"),
        ("/weather in Lima tomorrow", ["get_forecast"], "(tomorrow)"),
        ("/chart 1 year NVDA", ["get_price_history"], "to 187.42 USD"),
        ("/fx $100 EUR", ["convert_currency"], "80.00 EUR"),
        ("/calc 10 -sqrt(4)", ["calculate"], "= 8"),
        ("/calc -5 + 3", ["calculate"], "= -2"),
        ("/fx 1,000 usd to eur", ["convert_currency"], "1,000 USD is 800.00 EUR"),
        ("/calc 15% * 80", ["calculate"], "= 12"),
    ],
)
def test_command_runs_its_tool_without_a_model(services, line, expected_tools, expected_text):
    process = run_cli("--json", *line.split())
    assert [event["name"] for event in process.parse_events("tool_result") if event["ok"]] == expected_tools
    assert expected_text in process.parse_events("answer")[0]["text"]
    assert process.status == 0
    assert services.find_requests("huggingface") == []


def test_color_codes_and_non_breaking_spaces_are_accepted():
    assert "is 20:00" in run_cli(stdin="\x1b[32m/time 3pm\xa0Dubai\xa0to Tokyo\x1b[0m\n").stdout


def test_command_result_is_sent_with_the_next_question(cli, model):
    cli(stdin="/quote CRM\nIs that high?\n")
    [body] = model.bodies
    assert '"price":271.35' in body["messages"][3]["content"]


def test_home_units_and_watchlist_apply_to_commands_and_the_model(cli, model, configure, services):
    configure('home = "Oslo"\nunits = "imperial"\nwatchlist = ["CRM", "DE"]')
    process = cli(stdin="/quote\n/weather\nHi\n")
    assert all(text in process.stdout for text in ("(CRM)", "(DE)", "Oslo, Norway"))
    assert services.find_requests("open-meteo")[0].query["wind_speed_unit"] == "mph"
    assert "home is Oslo.\nThe user's watchlist is CRM, DE." in model.bodies[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    "line",
    ["/quote", "/quote NOPE", "/chart", "/weather", "/fx 5", "/delete 2", "/model antropic", "/calc 1/0"],
)
def test_failed_command_prints_one_error_line(line):
    process = run_cli("-q", line)
    assert process.status == 1
    assert process.stdout == ""
    assert process.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("line", "expected_text"), [("/help", "/forecast"), ("/tools", "get_news"), ("/model", "local")]
)
def test_informational_command_prints_to_a_pipe(line, expected_text):
    assert expected_text in run_cli(line).stdout


def test_doctor_reports_an_unreachable_service(cli, services):
    assert cli("/doctor").status == 0
    services.overrides["open-meteo"] = Response(None)
    process = cli("/doctor")
    assert "✓ Model" in process.stdout
    assert "✗ Weather: Open-Meteo is unreachable; check the connection" in process.stdout
    assert process.status == 1
