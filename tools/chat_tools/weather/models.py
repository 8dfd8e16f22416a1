"""The results of get_weather and get_forecast. A measurement is None if the source does not give it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto
from typing import Annotated, Literal, NamedTuple

from chat_tools.fields import Field, Kind
from chat_tools.formatting import RELATIVE_DAY_NAMES, format_count, format_short_date, pluralize_noun
from chat_tools.quantity import Quantity
from chat_tools.results import END, NOT_IN_JSON, Json, Result
from chat_tools.weather.periods import ClockTime, Dates, DayRange, HourRange, Spell, WetSpan
lazy from chat_tools.http.open_meteo import CREDIT as OPEN_METEO_CREDIT

OPENWEATHER_CREDIT = "OpenWeather (https://openweathermap.org)"
AS_TEXT = Json(format=str)
MAX_SPELL_COUNT = 6


def format_uv_index(index: Decimal) -> str:
    """Return `index` with its level, as in "6.5 (high)"."""
    levels = ["low", "moderate", "high", "very high", "extreme"]
    return f"{format_count(index)} ({levels[bisect_right([2.5, 5.5, 7.5, 10.5], float(index))]})"


def is_positive(amount: Quantity | None) -> bool:
    return amount is not None and amount.value > 0


class Sky(NamedTuple):
    description: str
    has_rain: bool = False
    has_snow: bool = False
    has_thunder: bool = False

    def __str__(self) -> str:
        return self.description

    @property
    def is_wet(self) -> bool:
        return self.has_rain or self.has_snow


class Polar(Enum):
    NIGHT = "polar night"
    DAY = "midnight sun"


class Sun(Result):
    sunrise: Annotated[datetime | None, Field("sunrise", Kind.CLOCK_TIME)] = None
    sunset: Annotated[datetime | None, Field("sunset", Kind.CLOCK_TIME)] = None
    polar: Polar | None = None
    shows_weekday: bool = False  # the times belong to a range that crosses midnight

    def format_events(self) -> dict[str, str]:
        """Return the JSON keys and values, in chronological order."""
        if self.polar:
            return {"sun": self.polar.value}
        events = [(self.sunrise, "sunrise"), (self.sunset, "sunset")]
        known_events = sorted((moment, name) for moment, name in events if moment)
        time_format = "%H:%M on %A" if self.shows_weekday else "%H:%M"
        return {name: format(moment, time_format) for moment, name in known_events}


class PrecipitationType(Enum):
    RAIN = "rain"
    SNOW = "snow"
    MIXED = "rain and snow"


def format_spells(spells: Sequence[Spell]) -> list[str]:
    """Return the times of up to MAX_SPELL_COUNT of `spells`, and the number of any others."""
    texts = [spell.format_times() for spell in spells[:MAX_SPELL_COUNT]]
    if other_count := len(spells) - len(texts):
        texts.append(pluralize_noun(other_count, "later spell"))
    return texts


class Timing(Result):
    """The wet and dry spells of a range, or of its remainder if it has begun.

    The fields up to `continues_until` describe the first wet spell, which can extend beyond the range.
    """

    precipitation_type: PrecipitationType | None = None
    is_wet_now: Annotated[bool, Json("wet_now")] = False
    is_imminent: Annotated[bool, Json("dry_now_but_wet_this_hour")] = False
    starts: Annotated[
        datetime | None, Field("start of precipitation", Kind.INSTANT), Json("precipitation_starts")
    ] = None
    stops: Annotated[
        datetime | None, Field("end of precipitation", Kind.INSTANT), Json("precipitation_stops")
    ] = None
    continues_until: Annotated[datetime | None, Json("wet_until_at_least")] = None  # the data ends there
    wet_spells: Annotated[tuple[Spell, ...], Json(format=format_spells)] = ()
    longest_dry: Annotated[Spell | None, Field("longest dry spell", Kind.TEXT), AS_TEXT] = None
    longest_dry_in_daylight: Annotated[
        Spell | None, Field("longest dry spell in daylight", Kind.TEXT), AS_TEXT
    ] = None
    has_gaps: Annotated[bool, Json("hours_missing")] = False


# A subclass of Weather redeclares these fields to give their keys the released order.
Wind = Annotated[Quantity | None, Field("wind", Kind.SPEED)]
UvIndex = Annotated[Decimal | None, Field("UV index", Kind.NUMBER, format=format_uv_index)]
Humidity = Annotated[Decimal | None, Field("humidity", Kind.PERCENT, "humidity")]
WetHours = Annotated[WetSpan | None, Field("wet hours", Kind.TEXT, verb="are")]


class Weather(Result):
    """The measurements for a time that begins at `start`. Over a range, each is a total, peak or mean."""

    start: Annotated[date | ClockTime, NOT_IN_JSON]
    condition: Annotated[Sky | None, Field("sky", Kind.TEXT, "sky"), AS_TEXT] = None
    temperature: Annotated[Quantity | None, Field("temperature", Kind.TEMPERATURE)] = None
    feels_like: Annotated[Quantity | None, Field("apparent temperature", Kind.TEMPERATURE)] = None
    high: Annotated[Quantity | None, Field("high", Kind.TEMPERATURE)] = None
    low: Annotated[Quantity | None, Field("low", Kind.TEMPERATURE)] = None
    mean: Annotated[Quantity | None, Field("mean", Kind.TEMPERATURE)] = None
    precipitation: Annotated[Quantity | None, Field("precipitation", Kind.LENGTH)] = None
    snowfall: Annotated[Quantity | None, Field("snowfall", Kind.LENGTH)] = None
    chance: Annotated[
        Decimal | None, Field("chance of precipitation", Kind.PERCENT), Json("precipitation_chance_percent")
    ] = None
    wind: Wind = None
    uv: UvIndex = None
    humidity_percent: Humidity = None
    sun: Annotated[Sun, Json(format=Sun.format_events, flatten=True)] = Sun()
    is_partial: Annotated[bool, Json("partial")] = False  # the source covers only part of this time
    wet_between: Annotated[WetHours, AS_TEXT] = None
    timing: Annotated[Timing | None, Json(flatten=True, after=END)] = None


class Reading(Weather):
    """The weather now, or in one hour."""

    start: Annotated[datetime, NOT_IN_JSON]
    wind: Annotated[Wind, Json(after="feels_like")] = None
    uv: Annotated[UvIndex, Json(after="wind")] = None
    humidity_percent: Annotated[Humidity, Json(after="feels_like")] = None


class OpenWeatherReading(Reading):
    """A reading whose sunrise and sunset precede the UV index that Open-Meteo adds."""

    sun: Annotated[Sun, Json(format=Sun.format_events, flatten=True, after="wind")]


class HoursSummary(Weather):
    start: Annotated[ClockTime, NOT_IN_JSON]
    warmest: Annotated[ClockTime | None, Json(format=str, after="high")] = None
    coldest: Annotated[ClockTime | None, Json(format=str, after="low")] = None
    wet_between: Annotated[WetHours, Json(format=str, after="humidity_percent")] = None


class Day(Weather):
    start: Annotated[date, Json("date"), Json("weekday", "%A")]
    days_from_today: Annotated[int, Json("when", RELATIVE_DAY_NAMES.get, after="start")]
    humidity_percent: Annotated[Humidity, Json(after="wind")] = None
    is_dry_from_now: Annotated[bool, Json("dry_from_now")] = False


type Measure = Literal["high", "low", "precipitation", "wind"]


class Extreme(NamedTuple):
    """The highest or lowest `value` of `measure`, and the `dates` on which it occurs."""

    dates: Dates
    measure: Measure
    value: Quantity


AS_EXTREME = Json(format=lambda extreme: {"on": str(extreme.dates), extreme.measure: extreme.value})


class DaysSummary(Weather):
    day_count: Annotated[int, Json(after="start")]
    wet_days: Annotated[int, Field("number of wet days", Kind.NUMBER)] = 0
    first_wet: Annotated[Dates | None, AS_TEXT] = None
    snowy_days: Annotated[int, Field("number of snowy days", Kind.NUMBER)] = 0
    first_snowy: Annotated[Dates | None, AS_TEXT] = None
    warmest: Annotated[Extreme | None, AS_EXTREME]
    coldest: Annotated[Extreme | None, AS_EXTREME]
    wettest: Annotated[Extreme | None, AS_EXTREME]
    driest: Annotated[Extreme | None, AS_EXTREME]
    windiest: Annotated[Extreme | None, AS_EXTREME]


class CalendarPeriod(Weather):
    """The days of a range that are in one month, or in one year."""

    start: Annotated[date, NOT_IN_JSON]
    is_year: Annotated[bool, NOT_IN_JSON]
    day_count: Annotated[int, Json(after="start")]

    @property
    def label(self) -> Annotated[str, Json("period", after="start")]:
        return format(self.start, "%Y" if self.is_year else "%b %Y")


class AirQualityScale(Enum):
    US = "US AQI"
    EUROPEAN = "European AQI"


class AirQuality(Result):
    index: Annotated[int, Field("air quality index", Kind.NUMBER, "air")]
    scale: AirQualityScale

    @property
    def level(self) -> Annotated[str, Json()]:
        if self.scale is AirQualityScale.EUROPEAN:
            levels = ["good", "fair", "moderate", "poor", "very poor", "extremely poor"]
            return levels[bisect_left([20, 40, 60, 80, 100], self.index)]
        unhealthy_levels = ["unhealthy for sensitive groups", "unhealthy", "very unhealthy", "hazardous"]
        return ["good", "moderate", *unhealthy_levels][bisect_left([50, 100, 150, 200, 300], self.index)]


class Provider(Enum):
    OPEN_METEO = auto()
    FALLBACK = auto()  # Open-Meteo, because OpenWeather failed
    OPENWEATHER = auto()
    BOTH = auto()


class Source(NamedTuple):
    provider: Provider
    openweather_dates: Sequence[date] = ()  # in a forecast from both providers
    has_air_quality: bool = False  # which is always from Open-Meteo

    def __str__(self) -> str:
        if self.provider in (Provider.OPEN_METEO, Provider.FALLBACK):
            return OPEN_METEO_CREDIT
        credit, shares = OPENWEATHER_CREDIT, []
        if dates := self.openweather_dates:
            date_range = " to ".join(map(format_short_date, sorted({dates[0], dates[-1]})))
            credit += f" for sky and three-hourly precipitation on {date_range}"
        if self.provider is Provider.BOTH:
            shares.append("the rest" if dates else "today's range and UV")
        if self.has_air_quality:
            shares.append("air quality")
        return f"{credit}; {OPEN_METEO_CREDIT} for {', and '.join(shares)}" if shares else credit


class UnitLabels(Result):
    temperature: str | None = None
    wind: str | None = None
    precipitation: str | None = None
    snowfall: str | None = None


class WeatherResult(Result):
    place: Annotated[str, Field("place", Kind.PLACE)]
    note: str | None
    overall: Weather  # for the whole time that the result covers
    air_quality: AirQuality | None = None
    warnings: str = "not covered"
    units: UnitLabels
    as_of: datetime | None
    source: Annotated[Source, AS_TEXT]


class CurrentWeather(WeatherResult):
    overall: Annotated[Reading, Json(flatten=True)]
    today: Annotated[Weather, Json(after="air_quality")]
    as_of: datetime


def _serialize_steps(steps: Sequence[HoursSummary]) -> dict[str, Sequence[object]]:
    """Return `steps` as columns of rounded numbers, which take far fewer tokens than rows."""
    columns: dict[str, Sequence[object]] = {
        "time": [str(step.start) for step in steps],
        "temperature": [step.temperature and round(step.temperature.value) for step in steps],
    }
    if steps[-1].chance is None:
        amounts = [step.precipitation for step in steps]
        columns["precipitation"] = [amount and round(float(amount.value), 2) for amount in amounts]
    else:
        chances = [step.chance for step in steps]
        columns["precipitation_chance_percent"] = [None if each is None else round(each) for each in chances]
    return {key: cells for key, cells in columns.items() if any(cell is not None for cell in cells)}


class Forecast(WeatherResult):
    """Future or past weather. The type of `overall` says whether it is for one or several hours or days."""

    period: Annotated[HourRange | DayRange, Json(format=str, after="note")]
    is_past: Annotated[bool, Json("past", after="period")] = False
    overall: Annotated[  # a single day is already in `days`
        Reading | HoursSummary | Day | DaysSummary,
        Json(format=lambda weather: None if isinstance(weather, Day) else weather),
    ]
    hours: Annotated[tuple[HoursSummary, ...], Json(format=_serialize_steps, after="overall")] = ()
    days: Annotated[tuple[Day, ...], Json(after="overall")] = ()
    periods: Annotated[tuple[CalendarPeriod, ...], Json(after="overall")] = ()
    card_rows: Annotated[Sequence[HoursSummary | Day | CalendarPeriod], NOT_IN_JSON]
