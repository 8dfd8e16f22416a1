"""Every formatter accepts every result, whatever the services omit."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import time_machine

from chat_tools import get_forecast
from chat_tools.declare import ToolError
from chat_tools.results import serialize_result
from tests.fakes import weather
from tests.fakes.http import Response
from tests.tool_helpers import get_result, render_card

NOW = datetime(2027, 1, 4, 13, 10, tzinfo=UTC)
FUTURE_TIMES = ["", "now", "today", "tomorrow", "the weekend"]
OTHER_TIMES = [
    "5pm",
    "tonight",
    "next 48 hours",
    "yesterday",
    "last month",
    "2026-06-01 to 2026-07-10",
    "usually",
]


def degrade_reply(content, generator, loss_rate):
    """Remove columns and unit labels from `content` and make cells null, each at `loss_rate`."""
    for section in ("current", "hourly", "daily"):
        columns = content.get(section, {})
        for name in sorted(columns.keys() - {"time"}):
            if generator.random() < loss_rate:
                del columns[name]
            elif section != "current" and generator.random() < loss_rate:
                columns[name] = [None if generator.random() < loss_rate else cell for cell in columns[name]]
        if generator.random() < loss_rate:
            content.pop(f"{section}_units", None)


def make_openweather_reply(request, generator):
    """Return a reply to `request` with random skies and, in a forecast, a random number of samples."""

    def make_sample(index):
        code, description = generator.choice([(800, "clear sky"), (500, "light rain"), (601, "snow")])
        return {
            "dt": int(NOW.timestamp()) + index * 3 * 3600,
            "main": {"temp": generator.randrange(260, 300), "humidity": generator.choice([0, 70])},
            "wind": generator.choice([{}, {"speed": 3}]),
            "rain": {"3h": 1.25} if code == 500 else {},
            "weather": [{"id": code, "main": "Sky", "description": description, "icon": "01d"}],
        }

    city = {"id": 1, "name": "Town", "coord": {"lat": 51.5, "lon": -0.1}}
    if "forecast" not in request.path:
        sun = {"sunrise": int(NOW.timestamp()) - 9000, "sunset": int(NOW.timestamp()) + 9000}
        return Response(make_sample(0) | city | {"cod": 200, "sys": generator.choice([{}, sun])})
    samples = [make_sample(index) for index in range(generator.choice([1, 12, 40]))]
    return Response({"cod": "200", "cnt": len(samples), "city": city | {"country": "GB"}, "list": samples})


def check_formatters(place, when, units):
    """Run every formatter on the result of a call with these arguments. Return whether there was one."""
    try:
        with time_machine.travel(NOW):
            result = get_result(get_forecast, place, when=when, units=units)
    except ToolError:
        return False
    guide = get_forecast.guide
    json.dumps(serialize_result(result), allow_nan=False)
    texts = [guide.tell(result, topics) for topics in [[], *([topic] for topic in guide.topics)]]
    texts += [guide.summary(result), render_card(get_forecast, [result])]
    texts.append(render_card(get_forecast, [result, replace(result, place="Bergen, Norway")], 40))
    for text in texts:
        assert text
        assert "None" not in text
    return True


@pytest.mark.parametrize("loss_rate", [0, 0.2, 0.5, 0.8])
@pytest.mark.parametrize(("place", "units"), [("Oslo", ""), ("Tromsø", ""), ("Lima", "imperial")])
def test_formatters_accept_incomplete_open_meteo_replies(services, place, units, loss_rate):
    def respond(request):
        response = weather.ROUTES[request.host](request)
        degrade_reply(response.content, random.Random(f"{place} {sorted(request.query.items())}"), loss_rate)
        return response

    services.overrides["open-meteo"] = respond
    outcomes = [check_formatters(place, when, units) for when in FUTURE_TIMES + OTHER_TIMES]
    assert any(outcomes)


@pytest.mark.parametrize("has_open_meteo", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_formatters_accept_openweather_replies(services, monkeypatch, seed, has_open_meteo):
    monkeypatch.setenv("OPENWEATHERMAP_API_KEY", "made-up-weather-key")
    services.overrides["openweathermap"] = lambda request: make_openweather_reply(
        request, random.Random(seed)
    )
    if not has_open_meteo:
        services.overrides["open-meteo"] = Response({}, 503)
    outcomes = [check_formatters("London", when, "") for when in FUTURE_TIMES]
    assert outcomes[:3] == [True] * 3
