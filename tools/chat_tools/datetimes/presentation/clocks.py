"""Formats times and conversions as summaries, answers and cards."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

lazy from rich.text import Text

from chat_tools import drawing, formatting
from chat_tools.datetimes import models
from chat_tools.datetimes.models import Clock, ClockRange, Countdown, Day, DayRange, TimeReport, Topic
from chat_tools.drawing import Drawing, draw_bold, draw_dim, draw_text
from chat_tools.formatting import format_duration, format_long_date, format_short_date, join_sentences
from chat_tools.geo.holidays import Holiday
from chat_tools.geo.timezones import format_offset

HOURS_TOPICS = {"working_hours": (9, 17), "waking_hours": (8, 22)}


def summarize_time(report: TimeReport) -> str:
    period = report.period
    value = period.first_day if isinstance(period, Day) else f"{period.moment:%H:%M}"
    relation = report.from_now if isinstance(report, Countdown) else report.difference_text
    return formatting.join_with_dots(f"{period.moment:%a} {value}", period.place, relation)


def describe_time(report: TimeReport, topics: Sequence[str]) -> str:
    is_now = not isinstance(report, Countdown)
    # "How long until the next holiday" is not about the current time, whatever its topic.
    if report.requested_topic and (is_now or not topics):
        topics = [report.requested_topic]
    selected = set(topics)
    sentences = [_describe_topic(report, topic) for topic in topics or ["time"]]
    if not is_now:
        sentences.append("" if "holiday" in selected else _describe_topic(report, "time"))
    elif selected == {"time_difference"}:
        sentences.append(f"It is {_format_period(report.period)} there.")
    elif selected and selected <= {"date", "zone"}:  # a small model selects these for "what time is it"
        sentences.append(f"It is {_format_hour(report.period.moment)}.")
    elif "holiday" in selected and not report.requested_topic:  # "I'm on holiday, what time is it?"
        sentences.append(_describe_topic(report, "time"))
    return join_sentences(*sentences, report.note)


def _describe_topic(report: TimeReport, topic: str) -> str:
    place, moment = report.period.place, report.period.moment
    match topic:
        case "zone":
            names = dict.fromkeys(filter(None, [report.zone_name, str(moment.tzinfo), format_offset(moment)]))
            subject = "Your time zone" if report.location.is_user_zone else f"The time zone of {place}"
            return f"{subject} is {', '.join(names)}."
        case "clock_change" if report.clock_change:
            return f"In {place}, the clocks go {report.clock_change_text}."
        case "clock_change":
            return f"In {place}, the clocks do not change within a year."
        case "holiday":
            return _describe_holidays(report)
        case "time_difference":
            return f"{formatting.capitalize_first(place)} is {report.difference_text}."
        case _ if topic in HOURS_TOPICS and isinstance(report.period, Clock):
            return _describe_hours(report.period, topic)
        case _ if isinstance(report, Countdown):
            return _describe_countdown(report)
        case "date":
            return f"In {place}, today is {format_long_date(moment)}, in week {report.week}."
    difference = "" if report.location.is_user_zone else f", {report.difference_text}"
    return f"In {place}, it is {_format_period(report.period)}{difference}."


def _describe_hours(clock: Clock, topic: str) -> str:
    """Return whether `clock` is within the usual working or waking hours, as `topic` selects."""
    first_hour, end_hour = HOURS_TOPICS[topic]
    is_within = first_hour <= clock.moment.hour < end_hour
    hours = f"{first_hour:02}:00 to {end_hour}:00"
    if topic == "working_hours":
        is_within &= clock.moment.weekday() < 5
        hours += ", Monday to Friday"
    relation = f"{'within' if is_within else 'outside'} usual {topic.replace('_', ' ')} ({hours})"
    return f"It is {relation} in {clock.place}: {_format_moment(clock.moment)}."


def _describe_countdown(report: Countdown) -> str:
    period = report.period
    verb = "was" if report.is_past else "is"
    if isinstance(period, ClockRange | DayRange):
        verb = "started" if report.is_past else "starts"
    subject = f"{report.occasion}, {_format_period(period)}," if report.occasion else _format_period(period)
    text = f"In {period.place}, {subject} {verb} {report.from_now}."
    if isinstance(period, DayRange):
        return f"{text} It spans {period.day_count:,} days."
    if isinstance(period, Day) and report.days_until == 1:
        text += f" It starts in {format_duration(report.time_until)}."
    if report.holidays and report.holidays.entries and not report.occasion:
        text += f" That day is a public holiday: {report.holidays.entries[0].name}."
    return f"{text} For you, that is {_format_moment(report.user_time)}." if report.user_time else text


def _describe_holidays(report: TimeReport) -> str:
    period, holidays = report.period, report.known_holidays
    if not holidays:
        return f"I have no public holidays for {period.place}."
    area, day = holidays.country or period.place, format_long_date(period.moment)
    if isinstance(period, DayRange):
        names = formatting.join_with_and([_format_holiday(entry) for entry in holidays.entries] or ["none"])
        text = f"Public holidays in {area} from {_format_period(period)}: {names}."
    elif holidays.entries:
        text = f"{day} is a public holiday in {area}: {holidays.entries[0].name}."
    else:
        text = f"{day} is not a public holiday in {area}."
    return f"{text} The next is {_format_holiday(holidays.next_holiday)}." if holidays.next_holiday else text


def _format_holiday(holiday: Holiday) -> str:
    return f"{holiday.name} on {format_long_date(holiday.day)}"


def _format_period(period: Clock | Day) -> str:
    match period:
        case DayRange():
            return f"{format_long_date(period.first_day)} to {format_long_date(period.last_date)}"
        case Day():
            return format_long_date(period.first_day)
        case ClockRange(moment=start, end=end):
            format_start = _format_hour if start.date() == end.date() else _format_moment
            return f"{format_start(start)} to {_format_moment(end)}"
    return _format_moment(period.moment)


def _format_hour(moment: datetime) -> str:
    return f"{moment:%H:%M} ({moment.hour % 12 or 12}:{moment:%M} {'pm' if moment.hour >= 12 else 'am'})"


def _format_moment(moment: datetime) -> str:
    return f"{_format_hour(moment)} on {format_long_date(moment)}"


def _format_hours(clock: Clock) -> str:
    return f"{clock.moment:%H:%M}" + (f"–{clock.end:%H:%M}" if isinstance(clock, ClockRange) else "")


def _abbreviate_difference(difference: timedelta) -> str:
    """Return `difference` as in "5 h 45 min ahead"."""
    if not difference:
        return "same time"
    return f"{_abbreviate_duration(difference)} {'ahead' if difference > timedelta() else 'behind'}"


def _abbreviate_duration(duration: timedelta) -> str:
    hours, minutes = divmod(round(abs(duration) / timedelta(minutes=1)), 60)
    parts = [f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count]
    return " ".join(parts) or "0 min"


def draw_times(reports: list[TimeReport], width: int) -> Drawing:
    """Return the current times in `reports` side by side, followed by each countdown."""
    clocks = [report for report in reports if not isinstance(report, Countdown)]
    parts = [drawing.draw_columns(map(_draw_clock, clocks))] if clocks else []
    for report in clocks:
        parts += _draw_details(report, is_only_report=len(reports) == 1)
    for report in reports:
        if isinstance(report, Countdown):
            if parts:
                parts.append(draw_text())
            parts += [_draw_countdown(report), *_draw_details(report, is_only_report=False)]
    return drawing.draw_stack(*parts)


def _draw_clock(report: TimeReport) -> Drawing:
    place, moment, difference = report.period.place, report.period.moment, report.difference
    text = draw_text(f"{place}\n", draw_bold(f"{moment:%H:%M}"), f" {format_short_date(moment)}")
    if report.location.is_user_zone:
        return text
    relation = f"{_abbreviate_difference(difference)}{' of' if difference > timedelta() else ''} you"
    return draw_text(text, draw_dim(f"\n{relation if difference else report.difference_text}"))


def _draw_countdown(report: Countdown) -> Drawing:
    period, user_time = report.period, report.user_time
    return draw_text(
        f"{formatting.join_with_dots(period.place, report.occasion)}\n",
        draw_bold(_format_period(period)),
        f"\n{report.from_now}",
        f" · for you {user_time:%H:%M} {format_short_date(user_time)}" if user_time else "",
        f" · {period.day_count:,} days long"
        if isinstance(period, DayRange)
        else draw_dim(f" · week {report.week}"),
    )


def _draw_details(report: TimeReport, is_only_report: bool) -> Iterator[Drawing]:
    period = report.period
    if is_only_report:
        yield draw_dim(report.zone_name or str(period.moment.tzinfo), format_offset(period.moment))
    if report.requested_topic is Topic.CLOCK_CHANGE:
        yield draw_text(_describe_topic(report, Topic.CLOCK_CHANGE))
    elif is_only_report and report.clock_change:
        yield draw_dim(f"Clocks go {report.clock_change_text}")
    holidays = report.holidays.entries if report.holidays else ()
    if holidays and isinstance(period, DayRange):
        for holiday in holidays:
            yield draw_text(draw_dim(f"{format_short_date(holiday.day):<12}"), holiday.name)
    elif report.holidays and report.requested_topic is Topic.HOLIDAY:
        yield draw_text(_describe_holidays(report))
    elif holidays:
        yield draw_text(f"Public holiday: {holidays[0].name}")
    if report.note:
        yield draw_text(report.note if is_only_report else f"{period.place}: {report.note}")


def summarize_conversion(conversion: models.TimeConversion) -> str:
    target = conversion.target
    elapsed = format_duration(conversion.elapsed) if isinstance(conversion, models.ElapsedTime) else None
    return formatting.join_with_dots(elapsed, f"{target.moment:%a} {_format_hours(target)}", target.place)


def describe_conversion(conversion: models.TimeConversion, topics: Sequence[str]) -> str:
    origin, target = conversion.origin, conversion.target
    start, end = (f"{_format_period(clock)} in {clock.place}" for clock in (origin, target))
    if isinstance(conversion, models.ElapsedTime):
        text = f"It is {format_duration(conversion.elapsed)} from {start} to {end}."
        return join_sentences(text, conversion.note)
    times = f"By then it is {end}, which is {start}." if conversion.is_shifted else f"{start} is {end}."
    difference = f"{formatting.capitalize_first(target.place)} is {conversion.difference_text}."
    sentences = [difference, times] if "time_difference" in topics else [times, difference]
    return join_sentences(*sentences, conversion.note)


def draw_conversions(conversions: list[models.TimeConversion], width: int) -> Drawing:
    """Return one table for each time in `conversions`, with a row for each of its targets."""
    parts: list[Drawing] = []
    for origin, group in groupby(conversions, lambda conversion: conversion.origin):
        rows = [_build_row(origin, "")]
        rows += [_build_row(item.target, _draw_relation(item)) for item in group]
        if parts:
            parts.append(draw_text())
        parts.append(drawing.table(rows, width, optional=["zone"]))
    notes = dict.fromkeys(conversion.note for conversion in conversions if conversion.note)
    return drawing.draw_stack(*parts, *map(draw_text, notes))


def _draw_relation(conversion: models.TimeConversion) -> Text:
    if isinstance(conversion, models.ElapsedTime):
        return draw_bold(f"{_abbreviate_duration(conversion.elapsed)} later")
    return draw_dim(_abbreviate_difference(conversion.difference))


def _build_row(clock: Clock, relation: Text | str) -> drawing.Row:
    end = clock.end if isinstance(clock, ClockRange) else clock.moment
    start_weekday = "" if clock.moment.date() == end.date() else f"{clock.moment:%a}–"
    return {
        "place": clock.place,
        "time": draw_bold(_format_hours(clock)),
        "day": start_weekday + format_short_date(end),
        "zone": draw_dim(format_offset(clock.moment)),
        " ": relation,
    }
