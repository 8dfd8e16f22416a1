"""Facts about the weather, computed from the fake weather data.

A label's `when` is a period, optionally followed by "@HOUR" or "@night". A vague one has several
interpretations, and any of them is accepted.
"""

import math
import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from statistics import mean

from evals.questions.answers import ParsedAnswer
from evals.questions.facts import Fact, TrueValue
from evals.questions.fixtures import PLACES, Coordinates
from evals.questions.time_facts import resolve_dates
from tests.fakes import weather as fake_weather

type WeatherRecord = dict[str, float]  # keyed by Open-Meteo's variable names
type Measurement = tuple[str, float]  # a field and its metric value

# Keyed by the prefix of Open-Meteo's variable names. The first match applies.
FIELDS_BY_PREFIX = {
    "temperature_2m_max": "high",
    "temperature_2m_min": "low",
    "temperature_2m": "temperature",
}
FIELDS_BY_PREFIX |= {"apparent": "feels", "precipitation_probability": "chance", "precipitation": "rain"}
FIELDS_BY_PREFIX |= {
    "snowfall": "snow",
    "wind": "wind",
    "relative": "humidity",
    "uv": "uv",
    "weather_code": "code",
}
# Each conversion is a unit, a factor, an offset, and the tolerance for the tool's rounding.
TEMPERATURE_CONVERSIONS = [("C", 1, 0, 0.06), ("F", 1.8, 32, 0.11)]
UNIT_CONVERSIONS = dict.fromkeys(["high", "low", "temperature", "feels", "average"], TEMPERATURE_CONVERSIONS)
UNIT_CONVERSIONS["chance"] = UNIT_CONVERSIONS["humidity"] = [("%", 1, 0, 0)]
UNIT_CONVERSIONS["rain"] = [("mm", 1, 0, 0.05), ("in", 1 / 25.4, 0, 0.005)]
UNIT_CONVERSIONS["snow"] = [("cm", 1, 0, 0.05), ("in", 1 / 2.54, 0, 0.005)]
UNIT_CONVERSIONS["wind"] = [("km/h", 1, 0, 0.05), ("mph", 1 / 1.609344, 0, 0.06)]
FIELDS_BY_TOPIC = {
    "": ["temperature", "high"],
    "temperature": ["temperature", "high"],
    "rain": ["chance", "rain"],
}
# Keyed by WMO weather code.
SKY_PATTERNS = {0: "clear|sunny", 1: "clear|sunny", 2: "partly", 3: "overcast|(?<!partly )cloudy"}
SKY_PATTERNS |= {61: "rain", 63: "rain", 71: "snow", 73: "snow"}
# Patterns in which {0} is "rain" or "snow".
NEGATIVE_TEMPLATE = (
    r"^\W*no\b|\bno (\w+ )?{0}|(\bnot|n't)\b.{{0,25}}({0}|need)"
    r"|{0}\w*:? (is )?(unlikely|not|none)|\bdry\b"
)
AFFIRMATIVE_TEMPLATE = r"^\W*(yes\b|{0})|{0}\w* (is )?(likely|expected)|(is|'s) {0}ing|(will|expect) {0}"


def _resolve_day_ranges(period: str, today: date) -> list[range]:
    """Return each interpretation of `period` as a range of day offsets from `today`.

    `period` is a name such as "weekend", inclusive offsets such as "0..6", an expression that `resolve_dates`
    accepts, or several of these separated by commas.
    """
    monday = -today.weekday()
    new_year = 1 - today.timetuple().tm_yday
    named_periods = {
        "now": [range(1)],
        "week": [range(monday + 7), range(7), range(monday, monday + 7)],
        "next_week": [range(monday + 7, monday + 14)],
        "past_week": [range(monday, 1), range(-7, 0), range(-6, 1), range(monday, monday + 7)],
        "weekend": [range(max(0, monday + 5), monday + 7), range(monday + 5, monday + 7)],
        "last_year": [range((date(today.year - 1, 1, 1) - today).days, new_year)],
    }
    if period in named_periods:
        return named_periods[period]
    if "," in period:
        return [day_range for part in period.split(",") for day_range in _resolve_day_ranges(part, today)]
    if ".." in period:
        first_offset, last_offset = map(int, period.split(".."))
        return [range(first_offset, last_offset + 1)]
    offsets = [(day - today).days for day in resolve_dates(period, today)]
    return [range(offset, offset + 1) for offset in offsets]


def _extract_measurements(*records: WeatherRecord) -> list[Measurement]:
    """Return a (field, value) pair for every variable in `records`, named according to FIELDS_BY_PREFIX."""
    return [
        (next(field for prefix, field in FIELDS_BY_PREFIX.items() if variable.startswith(prefix)), value)
        for record in records
        for variable, value in record.items()
    ]


def _aggregate_records(records: list[WeatherRecord]) -> list[Measurement]:
    """Return the extremes, means and totals over the daily or hourly `records`."""
    columns = defaultdict(list)
    for field, value in _extract_measurements(*records):
        columns[field].append(value)
    highs = columns["high"] or columns["temperature"]
    lows = columns["low"] or columns["temperature"]
    aggregates = [("high", max(highs)), ("low", min(lows)), ("humidity", mean(columns["humidity"]))]
    aggregates += [("average", mean(values)) for values in (highs + lows, highs, lows)]
    aggregates += [(field, sum(columns[field])) for field in ("rain", "snow")]
    return aggregates + [(field, max(columns[field])) for field in ("chance", "wind", "uv", "code")]


def _list_hourly_records(point: Coordinates, start_hour: int, end_hour: int) -> list[WeatherRecord]:
    """Return the weather at `point` from `start_hour` to before `end_hour`, counted from today's start."""
    return [
        fake_weather.make_hourly_weather(point, *divmod(hour, 24)) for hour in range(start_hour, end_hour)
    ]


def _aggregate_nights(point: Coordinates, current_hour: int) -> list[Measurement]:
    """Return the weather extremes, means and totals at `point` for each hour range that can mean "tonight".

    No range starts before `current_hour`, the local hour of the day.
    """
    hour_ranges = [(max(start, current_hour), end) for start in range(17, 23) for end in (24, 29, 30, 31, 32)]
    hour_ranges += [(current_hour, end) for end in (5, 6, 7, 8) if current_hour < end]
    return [
        measurement
        for start_hour, end_hour in hour_ranges
        for measurement in _aggregate_records(_list_hourly_records(point, start_hour, end_hour))
    ]


def _collect_measurements(
    point: Coordinates, when: str, now: datetime
) -> tuple[list[Measurement], list[Measurement]]:
    """Return the fake weather at `point` for the period `when`, and related values that an answer may add.

    `when` is relative to the local time `now`: "now", "+1" or "weekend", for example. It is
    optionally followed by "@HOUR" or "@night".
    """
    period, _, time_of_day = when.partition("@")
    requested = []
    related = []
    for day_range in _resolve_day_ranges(period, now.date()):
        daily_records = [fake_weather.make_daily_weather(point, offset) for offset in day_range]
        related += _extract_measurements(*daily_records)
        related += [("other", value) for value in fake_weather.make_air_quality(point, day_range[0]).values()]
        if time_of_day == "night":
            requested += _aggregate_nights(point, now.hour)
            related += _extract_measurements(*_list_hourly_records(point, 17, 32))
        elif time_of_day:
            hourly_record = fake_weather.make_hourly_weather(point, day_range[0], int(time_of_day))
            requested += _extract_measurements(hourly_record)
        elif period != "now":
            requested += _aggregate_records(daily_records)
        if day_range == range(1) and not time_of_day:
            current = _extract_measurements(fake_weather.make_current_weather(point))
            related += current
            if period == "now":
                requested += current
            else:  # the rest of today, and the current temperature
                requested += _aggregate_records(_list_hourly_records(point, now.hour, 24)) + current[:1]
    return requested, related


def _convert_to_all_units(measurements: list[Measurement], subject: str) -> list[TrueValue]:
    """Return a TrueValue for each of the metric `measurements` in each unit that an answer may use.

    Weather codes are omitted. `subject` is the regex for the name of the measured place.
    """
    return [
        TrueValue(field, value * factor + offset, unit, subject, tolerance)
        for field, value in set(measurements)
        if field != "code"
        for unit, factor, offset, tolerance in UNIT_CONVERSIONS.get(field, [("index", 1, 0, 0)])
    ]


def _parse_prediction(answer: ParsedAnswer, precipitation: str) -> bool | None:
    """Return whether `answer` predicts `precipitation`, "rain" or "snow", or None if it does not say."""
    topic_pattern = rf"{precipitation}|^(yes|no)\b|\bdry\b"
    sentence = next((text for text in answer.sentences if re.search(topic_pattern, text, re.I)), "")
    if re.search(NEGATIVE_TEMPLATE.format(precipitation), sentence, re.I):
        return False
    if re.search(AFFIRMATIVE_TEMPLATE.format(precipitation), sentence, re.I):
        return True
    return None


def _get_valid_predictions(weather_codes: set[float], precipitation: str) -> set[bool]:
    """Return the correct answers to whether there is `precipitation` ("rain" or "snow").

    Each of the WMO `weather_codes` supports one answer. If any means snow, both answers are valid for rain.
    """
    if precipitation == "rain" and max(weather_codes) > 70:
        return {True, False}
    return {precipitation == SKY_PATTERNS[int(code)] for code in weather_codes}


def _contains_period(answer: ParsedAnswer, when: str, day_range: range, today: date) -> bool:
    """Return whether `answer` identifies the time `when`, interpreted as `day_range` from `today`."""
    first_date = today + timedelta(day_range[0])
    last_date = today + timedelta(day_range[-1])
    if len(day_range) > 300:
        return answer.contains_pattern(f"last year|{last_date.year}")
    if len(day_range) > 1:
        has_both_ends = answer.contains_date(first_date, today) and answer.contains_date(last_date, today)
        return has_both_ends or answer.contains_pattern(r"week|next \w+ days|since")
    if hour_match := re.search(r"@(\d+)", when):
        minute_of_day = int(hour_match[1]) * 60
        return any(number.units == {"clock"} and number.value == minute_of_day for number in answer.numbers)
    return last_date == today or answer.contains_date(last_date, today)


def _require_pattern(fact: Fact, description: str, pattern: str) -> Fact:
    """Return a copy of `fact` that requires `pattern`, and reports its absence as `description`."""
    checks = {**fact.required_checks, description: lambda answer: answer.contains_pattern(pattern)}
    return fact._replace(required_checks=checks)


def _require_prediction(fact: Fact, precipitation: str, when: str, weather_codes: set[float]) -> Fact:
    """Return a copy of `fact` that checks an answer's yes or no about `precipitation` ("rain" or "snow").

    `weather_codes` are the true WMO codes for the period `when`. A correct yes or no replaces a number.
    """
    valid_predictions = _get_valid_predictions(weather_codes, precipitation)

    def has_invalid_prediction(answer: ParsedAnswer) -> bool:
        return _parse_prediction(answer, precipitation) not in {None, *valid_predictions}

    if precipitation == "snow":
        fact = _require_pattern(fact, "snow", "snow")
    if when == "now":
        fact = _require_pattern(fact, "the present", r"\bnow\b|current|moment|raining|snowing")
    return fact._replace(
        # No number tells whether it is raining now, and NaN matches none.
        expected_values=fact.expected_values or [TrueValue("verdict", math.nan)],
        substitute_check=lambda answer: _parse_prediction(answer, precipitation) in valid_predictions,
        forbidden_checks={"the wrong verdict": has_invalid_prediction},
    )


def build_weather_fact(place_key: str, when: str, topic: str = "", unit: str = "") -> Fact:
    """Expect `topic` (default: temperature) of the weather at PLACES[`place_key`], in `unit` if given.

    `when` is a period such as "now", "+1" or "weekend", optionally followed by "@HOUR" or "@night".
    """
    place = PLACES[place_key]
    now = place.get_local_time()
    today = now.date()
    requested = []
    related = []
    for point in place.points:
        point_requested, point_related = _collect_measurements(point, when, now)
        requested += point_requested
        related += point_related
    values = _convert_to_all_units(requested, place.pattern)
    topic_fields = FIELDS_BY_TOPIC.get(topic, [topic])
    day_ranges = _resolve_day_ranges(when.partition("@")[0], today)
    day_offsets = {offset for day_range in day_ranges for offset in day_range}
    if when.endswith("night"):
        day_offsets.add(1)

    def contains_requested_time(answer: ParsedAnswer) -> bool:
        return any(_contains_period(answer, when, day_range, today) for day_range in day_ranges)

    fact = Fact(
        [place.pattern],
        expected_values=[
            value for value in values if value.field in topic_fields and unit in ("", value.unit)
        ],
        allowed_values=values + _convert_to_all_units(related, place.pattern),
        required_checks={"the time asked": contains_requested_time},
        allowed_dates=[(today + timedelta(offset), today) for offset in day_offsets],
    )
    if topic == "sky":
        sky_patterns = [SKY_PATTERNS[int(value)] for field, value in requested + related if field == "code"]
        return _require_pattern(fact, "the sky", rf"(?<!no )(?<!of )({'|'.join(sky_patterns)})")
    if topic in ("rain", "snow"):
        weather_codes = {value for field, value in requested if field == "code"}
        return _require_prediction(fact, topic, when, weather_codes)
    return fact


def build_next_rain_fact(place_key: str) -> Fact:
    """Expect the next date with precipitation at PLACES[`place_key`], which must have one coordinate pair."""
    place = PLACES[place_key]
    now = place.get_local_time()
    [point] = place.points
    has_rain_today = any(record["precipitation"] for record in _list_hourly_records(point, now.hour, 24))
    rain_offset = next(
        offset
        for offset in range(0 if has_rain_today else 1, 16)
        if fake_weather.make_daily_weather(point, offset)["precipitation_sum"]
    )
    rain_date = now.date() + timedelta(rain_offset)
    required_checks = {
        "the next wet day": lambda answer: answer.contains_date(rain_date, now.date()),
        "rain": lambda answer: answer.contains_pattern("rain|wet"),
    }
    fact = build_weather_fact(place_key, "today,0..6,0..15")
    return fact._replace(expected_values=[], required_checks=required_checks)
