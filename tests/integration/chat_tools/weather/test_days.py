"""The local date and the sky condition of each forecast day."""

from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import get_forecast
from tests.fakes import weather


def test_tomorrow_is_relative_to_the_places_zone():
    with time_machine.travel(datetime(2027, 1, 5, 1, tzinfo=UTC)):
        today, tomorrow = get_forecast("Porto Alegre", 1)["days"]
    assert (today["date"], today["when"]) == ("2027-01-04", "today")
    assert (tomorrow["date"], tomorrow["weekday"], tomorrow["when"]) == ("2027-01-05", "Tuesday", "tomorrow")


@pytest.mark.parametrize("when", ["", "tomorrow", "the weekend", "last week", "March 2020"])
@pytest.mark.parametrize(
    ("night_code", "daylight_codes", "expected"),
    [
        (3, [0], "clear"),
        (45, [1], "mostly clear"),
        (0, [3], "overcast"),
        (0, [45], "fog"),
        (0, [0, 0, 0, 45], "clear"),
        (3, [3, 3, 0, 1, 2, 2], "partly cloudy"),
        (61, [0], "light rain"),
    ],
)
def test_dry_day_has_its_prevailing_daylight_sky(services, when, night_code, daylight_codes, expected):
    def replace_codes(request):
        response = weather.ROUTES[request.host](request)
        daily = response.content["daily"]
        hourly = response.content["hourly"]
        codes = [night_code] * 6 + (daylight_codes * 12)[:12] + [night_code] * 6
        hourly["weather_code"] = codes * len(daily["time"])
        daily["weather_code"] = [max(codes)] * len(daily["time"])
        return response

    services.overrides["/v1/forecast"] = services.overrides["/v1/archive"] = replace_codes
    result = get_forecast("Quito", when=when)
    assert (result.get("overall") or result["days"][0])["condition"] == expected
