"""Differential tests against zoneinfo, dateutil and email.utils."""

import random
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from zoneinfo import ZoneInfo

from dateutil import rrule
from dateutil.relativedelta import relativedelta

from chat_tools.arithmetic.dates import evaluate_date_expression
from chat_tools.geo.timezones import load_zone
from chat_tools.parsing.datetimes.resolver import TimeRange, parse_when
from chat_tools.text.time_vocabulary import WEEKDAYS

NOW = datetime(2027, 1, 6, 10, 20, tzinfo=ZoneInfo("Europe/Paris"))  # a Wednesday


def test_formatted_times_and_ranges_round_trip():
    generator = random.Random(11)
    date_formats = ["%Y-%m-%d", "%d %B %Y", "%A %d %B %Y", "%B %d, %Y", "%a %d %b %Y"]
    time_formats = ["%H:%M", "%I:%M %p", "%I.%M%p", "%Hh%M"]
    for _ in range(500):
        zone = load_zone(generator.choice(["Europe/Paris", "America/New_York", "Asia/Kathmandu", "UTC"]))
        now = NOW.astimezone(zone)
        instant = datetime(1990, 1, 1, tzinfo=UTC) + timedelta(minutes=generator.randrange(30_000_000))
        start = instant.astimezone(zone)
        end = (instant + timedelta(minutes=generator.randrange(61, 1300))).astimezone(zone)
        date_format = generator.choice(date_formats)
        time_format = generator.choice(time_formats)
        datetime_format = generator.choice(
            [
                f"{date_format} {time_format}",
                f"{time_format} on {date_format}",
                f"{date_format} at {time_format}",
            ]
        )
        assert parse_when(start.strftime(datetime_format), now) == TimeRange(start, start, "moment"), (
            start.strftime(datetime_format)
        )
        assert parse_when(start.isoformat(), now).start.timestamp() == start.timestamp()
        for text in (
            f"{start:{datetime_format}} to {end:{datetime_format}}",
            f"{start:{date_format} {time_format}}-{end:{time_format}}",
        ):
            assert parse_when(text, now) == TimeRange(start, end, "hours"), text
        last_day = start + timedelta(generator.randrange(400))
        date_range = parse_when(f"{start:{date_format}} to {last_day:{date_format}}", now)
        assert date_range.start.date() == start.date()
        assert date_range.end.date() == last_day.date() + timedelta(1)


def test_relative_hours_are_elapsed_time_across_a_dst_transition():
    now = NOW.replace(month=3, day=28, hour=1, minute=0)
    assert parse_when("in 3 hours", now).start == now.replace(hour=5)


def test_email_dates_match_email_utils():
    generator = random.Random(7)
    for _ in range(200):
        zone = ZoneInfo(generator.choice(["America/Los_Angeles", "Asia/Kathmandu", "Pacific/Chatham", "UTC"]))
        text = format_datetime(datetime.fromtimestamp(generator.randrange(10**9, 2 * 10**9), zone))
        assert parse_when(text, NOW).start.timestamp() == parsedate_to_datetime(text).timestamp(), text


def test_shifted_dates_match_dateutil():
    generator = random.Random(13)
    for _ in range(200):
        expected = date(2000, 1, 1) + timedelta(generator.randrange(15_000))
        text = str(expected)
        for unit in generator.choices(["days", "weeks", "months", "years"], k=3):
            count = generator.randint(-40, 40)
            expected += relativedelta(**{unit: count})
            text += f" {'-' if count < 0 else '+'} {abs(count)} {unit}"
        assert evaluate_date_expression(text).result == expected, text


def test_nth_weekdays_match_dateutil():
    generator = random.Random(17)
    positions = {"first": 1, "third": 3, "last": -1, "second to last": -2}
    for _ in range(200):
        month = datetime(generator.randrange(1950, 2090), generator.randint(1, 12), 1)
        word, weekday = generator.choice(list(positions)), generator.randrange(7)
        expected = rrule.rrule(rrule.MONTHLY, month, byweekday=rrule.weekday(weekday, positions[word]))[0]
        text = f"the {word} {WEEKDAYS[weekday]} of {month:%B %Y}"
        assert parse_when(text, NOW).start.date() == expected.date(), text
