"""The client of Open-Meteo's forecast, archive and air quality APIs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta, timezone
from itertools import pairwise, zip_longest
from statistics import median, mode

from chat_tools.declare import JsonObject
from chat_tools.geo.places import Place
from chat_tools.geo.timezones import get_user_zone
from chat_tools.http import open_meteo
from chat_tools.parsing.weather_units import METRIC, Units
from chat_tools.quantity import Quantity, to_decimal
from chat_tools.results import serialize_result
from chat_tools.weather import models
from chat_tools.weather.aggregation import is_in_range
from chat_tools.weather.report import CACHE_TTL_SECONDS, Report

MAX_DAY_COUNT = 16
MAX_AIR_QUALITY_DAY_COUNT = 7
# These three tables map a field of Weather to Open-Meteo's variable.
INSTANT_VARIABLES = {
    "temperature": "temperature_2m",
    "feels_like": "apparent_temperature",
    "humidity_percent": "relative_humidity_2m",
    "wind": "wind_speed_10m",
    "uv": "uv_index",
}
PRECEDING_HOUR_VARIABLES = {
    "precipitation": "precipitation",
    "snowfall": "snowfall",
    "chance": "precipitation_probability",
}
DAILY_VARIABLES = {
    "high": "temperature_2m_max",
    "low": "temperature_2m_min",
    "precipitation": "precipitation_sum",
    "snowfall": "snowfall_sum",
    "chance": "precipitation_probability_max",
    "wind": "wind_speed_10m_max",
    "humidity_percent": "relative_humidity_2m_mean",
    "uv": "uv_index_max",
}
HOURLY_VARIABLES = INSTANT_VARIABLES | PRECEDING_HOUR_VARIABLES
TIMING_VARIABLES = {"precipitation": "precipitation"}  # all that wet and dry spells need
SUN_VARIABLES = ("sunrise", "sunset")
CLIMATE_FIELDS = ("high", "low", "precipitation", "snowfall")
CLIMATE_CACHE_TTL_SECONDS = 30 * 86400
NOT_IN_ARCHIVE = ("chance", "uv")
UNIT_NAMES = {"°F": "fahrenheit", "mph": "mph", "m/s": "ms", "kn": "kn", "inch": "inch"}
OVERCAST_CODE, FOG_CODES, MAX_DRY_CODE = 3, (45, 48), 48
SNOW_CODES = (71, 73, 75, 77, 85, 86)
DESCRIPTIONS = {
    0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "heavy drizzle", 56: "freezing drizzle",
    57: "heavy freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "freezing rain", 67: "heavy freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "heavy showers", 85: "snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm", 99: "heavy thunderstorm",  # it has no data on hail
}  # fmt: skip
SKIES_BY_CODE: dict[int | None, models.Sky] = {
    code: models.Sky(text, code > MAX_DRY_CODE and code not in SNOW_CODES, code in SNOW_CODES, code >= 95)
    for code, text in DESCRIPTIONS.items()
}


def fetch_forecast(place: Place, units: Units, past_days: int, days_ahead: int, hourly: bool) -> Report:
    """Return the weather now, and from `past_days` before today to `days_ahead` after it.

    Without `hourly`, its hours have only their sky and precipitation.
    """
    query = _build_query(HOURLY_VARIABLES if hourly else TIMING_VARIABLES)
    query["current"] = _join_variables(INSTANT_VARIABLES)
    query["forecast_days"] = min(days_ahead + 2, MAX_DAY_COUNT)
    if past_days:
        query["past_days"] = past_days
    reply = _fetch_reply(place, units, "api", "forecast", query, required_section="current")
    current = reply.content["current"]
    as_of = reply.parse_time(current["time"])
    sky = SKIES_BY_CODE.get(current.get("weather_code"))
    now = models.Reading(start=as_of, condition=sky, **reply.parse_values(current, INSTANT_VARIABLES))
    return reply.parse_report(hourly=True)._replace(as_of=as_of, now=now)


def fetch_archive(place: Place, units: Units, first: date, last: date, hourly: bool) -> Report:
    query = _build_query(HOURLY_VARIABLES if hourly else {}, NOT_IN_ARCHIVE)
    query |= {"start_date": str(first), "end_date": str(last)}
    reply = _fetch_reply(place, units, "archive-api", "archive", query, required_section="daily")
    return reply.parse_report(hourly)


def fetch_climate_days(place: Place, units: Units, first: date, last: date) -> Report:
    """Return the archive's days from `first` to `last` with only CLIMATE_FIELDS, for a low request weight."""
    variables = ",".join(DAILY_VARIABLES[field] for field in CLIMATE_FIELDS)
    query = {"daily": variables, "start_date": str(first), "end_date": str(last)}
    reply = _fetch_reply(place, units, "archive-api", "archive", query, "daily", CLIMATE_CACHE_TTL_SECONDS)
    return reply.parse_report(hourly=False)


def fetch_air_quality(
    place: Place, units: Units, time_range: tuple[datetime, datetime] | None = None
) -> models.AirQuality | None:
    """Return the air quality now, or in the worst hour of `time_range`."""
    # The scale is the user's rather than the place's, so that places can be compared.
    is_european = str(get_user_zone()).startswith("Europe/")
    scale = models.AirQualityScale.EUROPEAN if is_european else models.AirQualityScale.US
    variable = "european_aqi" if is_european else "us_aqi"
    hourly_query = {"hourly": variable, "forecast_days": MAX_AIR_QUALITY_DAY_COUNT}
    query = hourly_query if time_range else {"current": variable}
    reply = _fetch_reply(place, units, open_meteo.AIR_QUALITY_HOST, "air-quality", query)
    rows = [reply.content.get("current", {})]
    if time_range:
        hours = reply.list_rows("hourly")
        rows = [row for row in hours if is_in_range(reply.parse_time(row["time"]), *time_range)]
    indices = [row[variable] for row in rows if row.get(variable) is not None]
    return models.AirQuality(index=round(max(indices)), scale=scale) if indices else None


def _build_query(hourly_variables: dict[str, str], excluded_fields: Sequence[str] = ()) -> JsonObject:
    daily = f"{_join_variables(DAILY_VARIABLES, excluded_fields)},sunrise,sunset"
    # A day's sky is derived from its hourly codes, so every request includes them.
    return {"daily": daily, "hourly": _join_variables(hourly_variables, excluded_fields)}


def _join_variables(variables: dict[str, str], excluded_fields: Sequence[str] = ()) -> str:
    names = [variable for field, variable in variables.items() if field not in excluded_fields]
    return ",".join([*names, "weather_code"])


def _fetch_reply(
    place: Place,
    units: Units,
    host: str,
    path: str,
    query: JsonObject,
    required_section: str = "",
    ttl_seconds: float = CACHE_TTL_SECONDS,
) -> _Reply:
    assert place.coordinates
    query = {"timezone": "auto", **query}  # without a zone, its days would be GMT days
    for measure, unit in zip(("temperature", "wind_speed", "precipitation"), units, strict=True):
        if unit not in METRIC:
            query[f"{measure}_unit"] = UNIT_NAMES[unit]
    content = open_meteo.fetch_point(place.coordinates, host, path, ttl_seconds, query)
    if required_section and required_section not in content:
        raise open_meteo.OPEN_METEO.build_parse_error()
    return _Reply(content, place, units)


class _Reply:
    """Parses the `content` of a reply about `place`, for which `units` were requested."""

    def __init__(self, content: JsonObject, place: Place, units: Units) -> None:
        self.content, self.zone = content, place.zone
        labels: dict[str, str] = {}
        for section in ("daily_units", "hourly_units", "current_units"):
            labels |= {key: unit.replace("mp/h", "mph") for key, unit in content.get(section, {}).items()}
        self.units = models.UnitLabels(
            temperature=labels.get("temperature_2m_max", labels.get("temperature_2m")),
            wind=labels.get("wind_speed_10m_max", labels.get("wind_speed_10m")),
            precipitation=labels.get("precipitation_sum", labels.get("precipitation")),
            snowfall=labels.get("snowfall_sum", labels.get("snowfall")),
        )
        # A measurement without a label is in the requested unit.
        self.units_by_field = units._asdict() | {"snowfall": "cm" if units.precipitation == "mm" else "inch"}
        self.units_by_field |= serialize_result(self.units)
        self.units_by_field |= dict.fromkeys(
            ("feels_like", "high", "low"), self.units_by_field["temperature"]
        )

    def list_rows(self, section: str) -> list[JsonObject]:
        columns = self.content.get(section, {})
        return [dict(zip(columns, cells, strict=True)) for cells in zip_longest(*columns.values())]

    def parse_time(self, timestamp: str) -> datetime:
        # A reply keeps one UTC offset throughout, even past a DST transition.
        offset = timezone(timedelta(seconds=self.content["utc_offset_seconds"]))
        return datetime.fromisoformat(timestamp).replace(tzinfo=offset).astimezone(self.zone)

    def parse_values(self, row: JsonObject, variables: dict[str, str]) -> JsonObject:
        """Return those of `variables` that `row` has, as keyword arguments for Weather."""
        values: JsonObject = {}
        for field, variable in variables.items():
            if (number := row.get(variable)) is not None and math.isfinite(number):
                unit = self.units_by_field.get(field)
                values[field] = Quantity(to_decimal(number), unit) if unit else to_decimal(number)
        return values

    def parse_report(self, hourly: bool) -> Report:
        hours = []
        for row, next_row in pairwise([*self.list_rows("hourly"), {}] if hourly else []):
            sky = SKIES_BY_CODE.get(next_row.get("weather_code"))
            values = self.parse_values(row, INSTANT_VARIABLES)
            values |= self.parse_values(next_row, PRECEDING_HOUR_VARIABLES)
            if sky or values:
                hours.append(models.Reading(start=self.parse_time(row["time"]), condition=sky, **values))
        source = models.Source(models.Provider.OPEN_METEO)
        return Report(self.units, source, days=self._parse_days(), hours=hours)

    def _parse_days(self) -> list[models.Day]:
        hourly = self.content.get("hourly", {})
        codes_by_date: dict[str, dict[str, int]] = defaultdict(dict)
        for timestamp, code in zip(hourly.get("time", ()), hourly.get("weather_code", ()), strict=False):
            if code is not None:
                codes_by_date[timestamp[:10]][timestamp] = code
        today, days = datetime.now(self.zone).date(), []
        for row in self.list_rows("daily"):
            sky = SKIES_BY_CODE.get(_select_daily_code(row, codes_by_date[row["time"]]))
            values = self.parse_values(row, DAILY_VARIABLES)
            if sky or values:
                start = date.fromisoformat(row["time"])
                values |= {"condition": sky, "sun": self._parse_sun(row)}
                days.append(models.Day(start=start, days_from_today=(start - today).days, **values))
        return days

    def _parse_sun(self, row: JsonObject) -> models.Sun:
        sunrise, sunset = (self.parse_time(row[key]) if row.get(key) else None for key in SUN_VARIABLES)
        if sunrise and sunset and (sunrise == sunset or sunset - sunrise >= timedelta(days=1)):
            return models.Sun(polar=models.Polar.NIGHT if sunrise == sunset else models.Polar.DAY)
        return models.Sun(sunrise=sunrise, sunset=sunset)


def _select_daily_code(row: JsonObject, codes_by_time: dict[str, int]) -> int | None:
    """Return the code of a wet day's `row`, or else fog or the median cloud cover of its daylight hours.

    The code in `row` is the maximum of the day's hours, so one cloudy night hour would decide it.
    """
    daily_code: int | None = row.get("weather_code")
    if not codes_by_time or daily_code is None or daily_code > MAX_DRY_CODE:
        return daily_code
    # A reply's ISO timestamps share one UTC offset, so they compare as strings.
    sunrise, sunset = row.get("sunrise") or "", row.get("sunset") or ""
    daylight_codes = [code for time, code in codes_by_time.items() if sunrise <= time < sunset]
    codes = daylight_codes or list(codes_by_time.values())  # polar night has no daylight
    fog_codes = [code for code in codes if code in FOG_CODES]
    if len(fog_codes) > len(codes) / 2:
        return mode(fog_codes)
    return round(median(min(code, OVERCAST_CODE) for code in codes))
