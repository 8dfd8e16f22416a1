"""How the wet hours of a day or a range are given in JSON, answers and cards."""

from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import get_forecast
from chat_tools.results import serialize_result
from tests.fakes import weather
from tests.tool_helpers import get_result, render_card

EVERY_HOUR = range(24)


@pytest.mark.parametrize(
    ("when", "wet_hours", "expected"),
    [
        ("tomorrow", EVERY_HOUR, "all day"),
        ("yesterday", EVERY_HOUR, "all day"),
        ("2027-01-05 00:00 to 2027-01-06 00:00", EVERY_HOUR, "all day"),
        ("tonight", EVERY_HOUR, "the whole time"),
        ("next 24 hours", EVERY_HOUR, "the whole time"),
        ("next 48 hours", EVERY_HOUR, "the whole time"),
        ("tomorrow", [9, 13], "between 09:00 and 14:00"),
        ("tomorrow", [21, 22, 23], "between 21:00 and midnight"),
        ("tonight", [22, 23], "between 22:00 and midnight"),
        ("tonight", [0, 1], "between 00:00 and 02:00"),
        ("tomorrow", [0, 23], "between 00:00 and midnight"),
        ("next 24 hours", [13, 14], "between Mon 4 14:00 and Tue 5 14:00"),
    ],
)
def test_wet_span_is_unambiguous(services, when, wet_hours, expected):
    def replace_precipitation(request):
        response = weather.ROUTES[request.host](request)
        daily, hourly = response.content["daily"], response.content["hourly"]
        # A timestamp has the precipitation of the hour before it.
        amounts = [float((hour - 1) % 24 in wet_hours) for hour in EVERY_HOUR]
        hourly["precipitation"] = amounts * len(daily["time"])
        daily["precipitation_sum"] = [sum(amounts)] * len(daily["time"])
        return response

    services.overrides["/v1/forecast"] = replace_precipitation
    with time_machine.travel(datetime(2027, 1, 4, 13, 10, tzinfo=UTC)):
        forecast = get_result(get_forecast, "Oslo", when=when)
    result = serialize_result(forecast)
    overall = result.get("overall") or result["days"][0]
    assert overall["wet_between"] == expected.removeprefix("between ")
    assert f", {expected}" in get_forecast.guide.tell(forecast, ["rain"])
    assert f"mm {expected}" in render_card(get_forecast, [forecast])
