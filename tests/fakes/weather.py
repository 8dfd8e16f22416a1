"""A fake of Open-Meteo's APIs. Values are seeded by coordinates and by days from today (negative if past).

The public `make_*` functions return the expected values, in metric units and local time. Daily values are the
sums and extremes of the hourly ones.
"""

import math
import random
import threading
import time
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from chat_tools.geo.gazetteer import Row, find_nearest_town, load_table
from tests.fakes.http import Response


class Unit(NamedTuple):
    """A unit's label, and the linear conversion to it from the metric unit."""

    label: str
    factor: float = 1
    offset: float = 0


ASPEN_GEOCODER_RESULT = {
    "name": "Aspen",
    "admin1": "Colorado",
    "country": "United States",
    "country_code": "US",
    "latitude": 39.191,
    "longitude": -106.818,
    "timezone": "America/Denver",
    "feature_code": "PPL",
}
SNOW_THRESHOLD_CELSIUS = 2  # precipitation is snow on a day whose high is below this
REQUEST_DURATION_SECONDS = 0  # how long each request blocks the queue
# Open-Meteo reports these for the hour before each timestamp.
PRECEDING_HOUR_VARIABLES = ("precipitation", "snowfall", "precipitation_probability", "weather_code")
WIND_UNITS = {"mph": Unit("mp/h", 1 / 1.609344), "ms": Unit("m/s", 1 / 3.6), "kn": Unit("kn", 1 / 1.852)}
# A substring of a variable name → (metric label, query parameter for the unit, units by parameter value).
UNITS = {
    "probability": ("%", "", {}),
    "temperature": ("°C", "temperature_unit", {"fahrenheit": Unit("°F", 1.8, 32)}),
    "wind": ("km/h", "wind_speed_unit", WIND_UNITS),
    "precipitation": ("mm", "precipitation_unit", {"inch": Unit("inch", 1 / 25.4)}),
    "snowfall": ("cm", "precipitation_unit", {"inch": Unit("inch", 1 / 2.54)}),
}

_queue_slots = threading.Semaphore(5)
_request_lock = threading.Lock()


def _create_generator(coordinates, salt):
    """Return a random number generator seeded by `salt` and by `coordinates` rounded to 0.1 degrees."""
    return random.Random(f"{coordinates[0]:.1f} {coordinates[1]:.1f} {salt}")


def make_current_weather(coordinates):
    """Return the current values at `coordinates`, which are constant all day and within today's range."""
    generator = _create_generator(coordinates, "now")
    today = make_daily_weather(coordinates, 0)
    temperature = round(generator.uniform(today["temperature_2m_min"], today["temperature_2m_max"]), 1)
    return {
        "temperature_2m": temperature,
        "apparent_temperature": round(temperature - generator.uniform(0.5, 3), 1),
        "relative_humidity_2m": generator.randrange(35, 95),
        "wind_speed_10m": round(generator.uniform(3, today["wind_speed_10m_max"]), 1),
        "weather_code": generator.choice([0, 1, 2, today["weather_code"]]),
        "uv_index": round(generator.uniform(0, today["uv_index_max"]), 1),
    }


def make_daily_weather(coordinates, days_ahead):
    """Return Open-Meteo's daily variables by name, made up for `coordinates`, `days_ahead` days ahead."""
    hours = _generate_hours(tuple(coordinates), days_ahead)
    columns = {name: [hour[name] for hour in hours] for name in hours[0]}
    return {
        "temperature_2m_max": max(columns["temperature_2m"]),
        "temperature_2m_min": min(columns["temperature_2m"]),
        "precipitation_sum": round(sum(columns["precipitation"]), 1),
        "snowfall_sum": round(sum(columns["snowfall"]), 2),
        "precipitation_probability_max": max(columns["precipitation_probability"]),
        "wind_speed_10m_max": max(columns["wind_speed_10m"]),
        "relative_humidity_2m_mean": round(sum(columns["relative_humidity_2m"]) / 24),
        "uv_index_max": max(columns["uv_index"]),
        "weather_code": max(columns["weather_code"]),
    }


def make_hourly_weather(coordinates, days_ahead, hour):
    """Return the weather at `coordinates` in the hour that starts at `hour`, `days_ahead` days from today.

    An API response lists the values of PRECEDING_HOUR_VARIABLES under the next hour's timestamp instead.
    """
    return dict(_generate_hours(tuple(coordinates), days_ahead)[hour])


def make_air_quality(coordinates, days_ahead=0):
    """Return the US and European indexes at `coordinates`, which are constant within each day."""
    us_index = _create_generator(coordinates, f"air {days_ahead}").randrange(12, 170)
    return {"us_aqi": us_index, "european_aqi": round(us_index * 0.6)}


def make_sun_times(coordinates, day):
    """Return naive (sunrise, sunset) on `day`: equal in polar night, and 24 hours apart in polar day."""
    declination = math.radians(-23.44 * math.cos(2 * math.pi * (day.timetuple().tm_yday + 10) / 365))
    hour_angle_cosine = -math.tan(math.radians(coordinates[0])) * math.tan(declination)
    midnight = datetime(day.year, day.month, day.day)
    if hour_angle_cosine >= 1:
        return midnight, midnight
    if hour_angle_cosine <= -1:
        return midnight, midnight + timedelta(days=1)
    half_daylight = timedelta(minutes=round(math.degrees(math.acos(hour_angle_cosine)) * 4))
    noon = midnight + timedelta(hours=12)
    return noon - half_daylight, noon + half_daylight


@cache
def _generate_hours(coordinates, days_ahead):
    """Return the 24 hourly weather rows at `coordinates` for the day `days_ahead` days from today.

    Reordering the random draws changes the values, and so breaks the test snapshots.
    """
    generator = _create_generator(coordinates, days_ahead)
    high = 35 - abs(coordinates[0]) / 2 + generator.uniform(-4, 4)
    temperature_range = generator.uniform(5, 11)
    max_wind_speed = generator.uniform(8, 40)
    max_humidity = generator.randrange(55, 95)
    windiest_hour = generator.randrange(24)
    sky_code = generator.randrange(4)
    max_uv_index = max(0.5, 11 - abs(coordinates[0]) / 6) * (1 - sky_code / 6)
    first_wet_hour = generator.randrange(20)
    wet_hour_count = generator.randint(2, 8) if generator.random() < 0.6 else 0
    wet_hours = range(first_wet_hour, first_wet_hour + wet_hour_count)
    is_snow = high < SNOW_THRESHOLD_CELSIUS
    light_code, moderate_code = (71, 73) if is_snow else (61, 63)
    rows = []
    for hour in range(24):
        # 0 at the low (05:00) and 1 at the high (15:00).
        range_fraction = 1 - abs(hour - 15) / 10 if hour >= 5 else (5 - hour) / 25
        temperature = high - temperature_range * (1 - range_fraction)
        if hour in wet_hours:
            precipitation = round(generator.uniform(0.1, 3), 1)
            probability = round(55 + precipitation * 13)
            weather_code = moderate_code if precipitation > 2.5 else light_code
        else:
            precipitation = 0.0
            probability = generator.randrange(20)
            weather_code = sky_code
        rows.append(
            {
                "temperature_2m": round(temperature, 1),
                "apparent_temperature": round(temperature - max_wind_speed / 15, 1),
                "precipitation": precipitation,
                "snowfall": round(precipitation * 0.7, 2) if is_snow else 0.0,
                "precipitation_probability": probability,
                "wind_speed_10m": round(max_wind_speed * (1 - abs(hour - windiest_hour) / 36), 1),
                "relative_humidity_2m": round(max_humidity - 20 * range_fraction),
                "uv_index": round(max_uv_index * max(0, 1 - abs(hour - 12) / 5), 1),
                "weather_code": weather_code,
            }
        )
    return rows


def _select_unit(variable, query):
    """Return the Unit that the parameters in `query` select for `variable`."""
    for substring, (metric_label, parameter, alternatives) in UNITS.items():
        if substring in variable:
            return alternatives.get(query.get(parameter), Unit(metric_label))
    return Unit("")


def _convert_value(metric_value, unit):
    """Return `metric_value` in `unit`, rounded as in a response."""
    if unit.factor == 1 or metric_value is None:
        return metric_value
    return round(metric_value * unit.factor + unit.offset, 3 if unit.label == "inch" else 1)


@cache
def _find_zone(coordinates):
    """Return the zone of the gazetteer row at exactly `coordinates`, or else that of the nearest town."""
    gazetteer = load_table()
    match_index = gazetteer.find("\t{:.3f}\t{:.3f}\t".format(*coordinates).encode())
    if match_index < 0:
        return ZoneInfo(find_nearest_town(coordinates).zone)
    line_start = gazetteer.rfind(b"\n", 0, match_index) + 1
    line_end = gazetteer.index(b"\n", match_index)
    return ZoneInfo(Row(*gazetteer[line_start:line_end].decode().split("\t")).zone)


def _make_hourly_row(coordinates, now, timestamp):
    """Return the weather at `coordinates` that an API response lists under the hour `timestamp`.

    `now` is the current local time. PRECEDING_HOUR_VARIABLES describe the hour before `timestamp`.
    """

    def make_values(start_time):
        local_time = start_time.astimezone(now.tzinfo)
        return make_hourly_weather(coordinates, (local_time.date() - now.date()).days, local_time.hour)

    preceding_values = make_values(timestamp - timedelta(hours=1))
    return make_values(timestamp) | {name: preceding_values[name] for name in PRECEDING_HOUR_VARIABLES}


def _make_air_quality_row(coordinates, now, timestamp):
    """Return the air quality indexes at `coordinates` at `timestamp`. `now` is the current local time."""
    local_date = timestamp.astimezone(now.tzinfo).date()
    return make_air_quality(coordinates, (local_date - now.date()).days)


def _make_daily_row(coordinates, now, day):
    """Return the values of `day`, with sunrise and sunset in the UTC offset of `now`."""
    sunrise, sunset = make_sun_times(coordinates, day)
    if sunrise.time() != sunset.time():
        current_offset = timezone(now.utcoffset())
        sunrise = sunrise.replace(tzinfo=now.tzinfo).astimezone(current_offset)
        sunset = sunset.replace(tzinfo=now.tzinfo).astimezone(current_offset)
    sun_times = {"sunrise": sunrise.isoformat()[:16], "sunset": sunset.isoformat()[:16]}
    return make_daily_weather(coordinates, (day - now.date()).days) | sun_times


def _list_requested_dates(request, today):
    """Return the dates that `request` covers. Raise ValueError if the endpoint does not allow that range."""
    query = request.query
    if request.host.startswith("archive"):
        start_date = date.fromisoformat(query["start_date"])
        end_date = date.fromisoformat(query["end_date"])
        is_allowed = date(1940, 1, 1) <= start_date <= end_date <= today
    else:
        past_days = int(query.get("past_days", 0))
        forecast_days = int(query.get("forecast_days", 7))
        max_forecast_days = 7 if request.host.startswith("air") else 16
        start_date = today - timedelta(past_days)
        end_date = today + timedelta(forecast_days - 1)
        is_allowed = 0 <= past_days <= 92 and 0 <= forecast_days <= max_forecast_days
    if not is_allowed:
        raise ValueError("The dates are out of the allowed range")
    return [start_date + timedelta(offset) for offset in range((end_date - start_date).days + 1)]


def _make_section_rows(section, coordinates, now, dates, is_air_quality):
    """Return the rows of `section` ("current", "hourly" or "daily"), keyed by their formatted time."""
    if section == "current":
        make_values = make_air_quality if is_air_quality else make_current_weather
        return {f"{now:%Y-%m-%dT%H}:00": make_values(coordinates)}
    if section == "daily":
        return {str(day): _make_daily_row(coordinates, now, day) for day in dates}
    current_offset = timezone(now.utcoffset())
    timestamps = [
        datetime(day.year, day.month, day.day, hour, tzinfo=current_offset)
        for day in dates
        for hour in range(24)
    ]
    make_row = _make_air_quality_row if is_air_quality else _make_hourly_row
    return {timestamp.isoformat()[:16]: make_row(coordinates, now, timestamp) for timestamp in timestamps}


def _make_location_body(request, coordinates):
    """Return the response body for `coordinates`. Raise KeyError or ValueError if `request` is invalid.

    Like Open-Meteo's, it uses the current UTC offset for all dates and has only the requested variables.
    """
    query = request.query
    is_air_quality = request.host.startswith("air")
    is_archive = request.host.startswith("archive")
    now = datetime.now(_find_zone(coordinates) if query.get("timezone") == "auto" else UTC)
    dates = _list_requested_dates(request, now.date())
    body = {"utc_offset_seconds": int(now.utcoffset().total_seconds())}
    for section in {"current", "hourly", "daily"} & query.keys():
        rows = _make_section_rows(section, coordinates, now, dates, is_air_quality)
        units = {variable: _select_unit(variable, query) for variable in query[section].split(",")}
        if is_archive and any("probability" in variable or "uv_" in variable for variable in units):
            raise ValueError("The archive has no such variable")
        columns = {
            variable: [_convert_value(row[variable], unit) for row in rows.values()]
            for variable, unit in units.items()
        }
        columns["time"] = list(rows)
        if section == "current":
            body[section] = {variable: values[0] for variable, values in columns.items()}
        else:
            body[section] = columns
        body[f"{section}_units"] = {variable: unit.label for variable, unit in units.items()}
    return body


def _serve_locations(request):
    """Return the body for the one location in `request`, or a list of bodies for several."""
    latitudes = map(float, request.query["latitude"].split(","))
    longitudes = map(float, request.query["longitude"].split(","))
    try:
        locations = zip(latitudes, longitudes, strict=True)
        bodies = [_make_location_body(request, coordinates) for coordinates in locations]
    except (KeyError, ValueError) as error:
        return Response({"error": True, "reason": str(error)}, 400)
    return Response(bodies if len(bodies) > 1 else bodies[0])


def _serve_geocoding(request):
    """Return Open-Meteo's geocoding response: one result for the name "Aspen", and none for any other."""
    return Response({"results": [ASPEN_GEOCODER_RESULT]} if request.query["name"].lower() == "aspen" else {})


def _limit_concurrency(handle_request):
    """Wrap `handle_request` in the shared queue: one request runs, four wait, and a sixth gets HTTP 429."""

    def respond(request):
        if not _queue_slots.acquire(blocking=False):
            return Response({"error": True, "reason": "Too many concurrent requests"}, 429)
        try:
            with _request_lock:
                time.sleep(REQUEST_DURATION_SECONDS)
                return handle_request(request)
        finally:
            _queue_slots.release()

    return respond


ROUTES = {
    "geocoding-api.open-meteo.com": _limit_concurrency(_serve_geocoding),
    "air-quality-api.open-meteo.com": _limit_concurrency(_serve_locations),
    "archive-api.open-meteo.com": _limit_concurrency(_serve_locations),
    "api.open-meteo.com": _limit_concurrency(_serve_locations),
}
