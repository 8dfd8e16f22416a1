"""/forecast in the installed command."""

import re

from chat_tools.geo.places import find_place
from tests.fakes import weather
from tests.helpers import run_cli


def test_forecast_prints_the_high_once_in_the_requested_units():
    high = weather.make_daily_weather(find_place("London").coordinates, 1)["temperature_2m_max"]
    result = run_cli("-q", "/forecast london tomorrow in fahrenheit")
    assert f"high {round(high * 1.8 + 32, 1):g}°F" in result.stdout
    assert len(re.findall("high", result.stdout)) == 1
