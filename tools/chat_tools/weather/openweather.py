"""The client of OpenWeatherMap, which uses only what a free key allows."""

import os
import time
from copy import deepcopy
from dataclasses import replace
from datetime import date, datetime
from itertools import groupby
from typing import Any

lazy from pyowm import OWM
lazy from pyowm.commons import exceptions
lazy from pyowm.utils.config import get_default_config

from chat_tools.geo.places import Place
from chat_tools.http.network import get_ca_file
from chat_tools.http.service import Service
from chat_tools.parsing.weather_units import Units
from chat_tools.quantity import Quantity, to_decimal
from chat_tools.weather.aggregation import find_peak, find_prevailing_sky, sum_amounts
from chat_tools.weather.models import Day, OpenWeatherReading, Provider, Reading, Sky, Source, Sun, UnitLabels
from chat_tools.weather.periods import add_hours, get_day_bounds
from chat_tools.weather.report import CACHE_TTL_SECONDS, Report

KEY_VARIABLE = "OPENWEATHERMAP_API_KEY"
OPENWEATHER = Service("OpenWeatherMap", {10: 10})
STEP_HOUR_COUNT = 3
MM_PER_INCH = to_decimal(25.4)
TEMPERATURE_UNITS = {"°C": "celsius", "°F": "fahrenheit"}
WIND_UNITS = {"km/h": "km_hour", "mph": "miles_hour", "m/s": "meters_sec", "kn": "knots"}
THUNDER_CODES, SNOW_CODES = range(200, 300), range(600, 700)
RAIN_CODES = {*range(200, 600), 615, 616}  # the last two are rain and snow


def has_key() -> bool:
    return bool(os.environ.get(KEY_VARIABLE, "").strip())


def fetch_current(place: Place, units: Units) -> Report:
    weather = _fetch_reply(place, "weather_at_coords")[0].weather
    now = _parse_reading(weather, place, units)
    epochs = (weather.srise_time, weather.sset_time)
    if epochs[0] != epochs[1]:  # they are equal, or absent, if the sun does not rise or set
        sunrise, sunset = (datetime.fromtimestamp(epoch, place.zone) if epoch else None for epoch in epochs)
        now = OpenWeatherReading(**vars(replace(now, sun=Sun(sunrise=sunrise, sunset=sunset))))
    return Report(UnitLabels(**units._asdict()), Source(Provider.OPENWEATHER), now.start, now)


def fetch_forecast(place: Place, units: Units) -> Report:
    forecaster, fetch_time = _fetch_reply(place, "forecast_at_coords", "3h")
    steps = forecaster.forecast.weathers
    groups = groupby(steps, lambda step: datetime.fromtimestamp(step.ref_time, place.zone).date())
    hours = [hour for step in steps for hour in _split_step(step, place, units)]
    days = []
    for day, group in groups:
        samples = [_parse_reading(step, place, units) for step in group]
        days.append(_build_day(day, samples, [hour for hour in hours if hour.start.date() == day], place))
    as_of = datetime.fromtimestamp(fetch_time, place.zone)
    return Report(UnitLabels(**units._asdict()), Source(Provider.OPENWEATHER), as_of, days=days, hours=hours)


def _split_step(step: Any, place: Place, units: Units) -> list[Reading]:
    """Return the hours before `step`, which its precipitation covers, each with an equal share of it."""
    sample = _parse_reading(step, place, units)
    amount = to_decimal(step.rain.get("3h", 0)) + to_decimal(step.snow.get("3h", 0))  # in mm
    if units.precipitation == "inch":
        amount /= MM_PER_INCH
    # As for Open-Meteo, a dry day's sky is that of its daylight. A night icon's name ends in "n".
    is_dry_night = not amount and str(step.weather_icon_name).endswith("n")
    probability = step.precipitation_probability
    return [
        Reading(
            start=add_hours(sample.start, offset),
            condition=None if is_dry_night else sample.condition,
            precipitation=Quantity(amount / STEP_HOUR_COUNT, units.precipitation),
            chance=None if probability is None else to_decimal(round(probability * 100)),
        )
        for offset in range(-STEP_HOUR_COUNT, 0)
    ]


def _build_day(day: date, samples: list[Reading], hours: list[Reading], place: Place) -> Day:
    """Return `day` with the extremes of its `samples`, and the sky and precipitation of its `hours`."""
    if total := sum_amounts(hours, lambda hour: hour.precipitation) if hours else None:
        total = Quantity(round(total.value, 2 if total.unit == "inch" else 1), total.unit)
    start, end = get_day_bounds(day, day, place.zone)
    return Day(
        start=day,
        days_from_today=(day - datetime.now(place.zone).date()).days,
        condition=find_prevailing_sky(hours) or find_prevailing_sky(samples),
        high=find_peak(max, [sample.temperature for sample in samples]),
        low=find_peak(min, [sample.temperature for sample in samples]),
        precipitation=total,
        chance=max((hour.chance for hour in hours if hour.chance is not None), default=None),
        wind=find_peak(max, [sample.wind for sample in samples]),
        is_partial=add_hours(start, len(hours)) < end,
    )


def _parse_reading(weather: Any, place: Place, units: Units) -> Reading:
    temperatures = weather.temperature(TEMPERATURE_UNITS[units.temperature])
    code = weather.weather_code
    sky = Sky(weather.detailed_status, code in RAIN_CODES, code in SNOW_CODES, code in THUNDER_CODES)
    return Reading(
        start=datetime.fromtimestamp(weather.ref_time, place.zone),
        condition=sky if sky.description else None,
        temperature=_round_quantity(temperatures.get("temp"), units.temperature),
        feels_like=_round_quantity(temperatures.get("feels_like"), units.temperature),
        humidity_percent=to_decimal(round(weather.humidity, 1)) if weather.humidity else None,
        wind=_round_quantity(weather.wind(WIND_UNITS[units.wind]).get("speed"), units.wind),
    )


def _round_quantity(number: float | None, unit: str) -> Quantity | None:
    return None if number is None else Quantity(to_decimal(round(number, 1)), unit)


def _fetch_reply(place: Place, method: str, *options: str) -> tuple[Any, float]:
    """Call pyowm's `method` for `place`, and return its reply and the epoch time at which it arrived."""
    key = os.environ[KEY_VARIABLE].strip()

    def send_request() -> tuple[Any, float]:
        config = deepcopy(get_default_config())
        config["connection"]["verify_ssl_certs"] = get_ca_file() or True
        manager = OWM(key, config).weather_manager()
        # No exception's text is passed on: pyowm puts the key in it.
        try:
            # By coordinates, because it reads "Boston,MA" as Boston, Morocco.
            reply = getattr(manager, method)(*place.coordinates or (), *options)
        except exceptions.UnauthorizedError:
            message = (
                f"OpenWeatherMap refused the key (a new one can take two hours); fix or unset {KEY_VARIABLE}."
            )
            raise OPENWEATHER.start_cooldown(key, message=message) from None
        except (exceptions.InvalidSSLCertificateError, exceptions.TimeoutError, OSError) as error:
            raise OPENWEATHER.build_connection_error(error) from None
        except exceptions.PyOWMError as error:
            # pyowm keeps a failed reply's body, but not its status.
            if "429" in str(error) or "too many requests" in str(error).lower():
                raise OPENWEATHER.start_cooldown(key) from None
            raise OPENWEATHER.build_parse_error() from None
        except LookupError, TypeError, ValueError, AttributeError, AssertionError:
            raise OPENWEATHER.build_parse_error() from None
        if reply is None:
            raise OPENWEATHER.build_parse_error()
        return reply, time.time()

    # Its refusals apply to one key, so the key identifies the cooldown.
    return OPENWEATHER.fetch((method, place.coordinates), CACHE_TTL_SECONDS, send_request, endpoint=key)
