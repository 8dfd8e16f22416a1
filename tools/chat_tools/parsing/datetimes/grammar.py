"""The rules that combine tokens into nodes.

A pattern has token kinds (MONTH), rules (Clock) and canonical words (ago); `|` separates alternatives and `?`
makes an element optional. Its function gets the values of the kinds, the rules and the <bracketed> words, and
returns a node, or None to reject the match.
"""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from chat_tools.parsing.datetimes import builders, nodes
from chat_tools.parsing.datetimes.builders import TODAY, build_clock, build_point, get_value, negate_amounts
from chat_tools.parsing.datetimes.nodes import CalendarDate, Clock, Cycle, Point, Range
from chat_tools.parsing.datetimes.tokenizer import STEPS
from chat_tools.text.time_vocabulary import MONTHS

RULES: dict[str, dict[str, Callable[..., Any]]] = {
    # Numbers and lengths of time
    "Digits": {"NUMBER|SPELLED|YEAR": get_value},
    "Count": {"Digits": float, "a": lambda: 1.0},
    "Ordinal": {"NUMBER|SPELLED th": lambda digits: int(float(digits)) or None},
    "DayNumber": {"NUMBER|SPELLED th?": lambda digits: int(digits) if len(digits) < 3 else None},
    "Year": {
        "in? YEAR": int,
        "in? NUMBER": lambda digits: int(digits) if re.fullmatch(r"(1[6-9]|2[01])\d\d", digits) else None,
        "MODIFIER year": lambda modifier: Cycle("year", STEPS[modifier]),
    },
    "Amount": {
        "Count UNIT": lambda count, unit: ((count, unit),),
        "Count UNIT and a half": lambda count, unit: ((count + 0.5, unit),),
        "a? quarter a hour": lambda: ((15, "minute"),),
    },
    "Amounts": {"Amount": get_value, "Amount and? Amounts": lambda first, others: first + others},
    "Length": {
        "Amounts": get_value,
        "Count h": lambda hours: ((hours, "hour"),),
        "Count h Count m|minute?": lambda hours, minutes: ((hours, "hour"), (minutes, "minute")),
        "Count m": lambda minutes: ((minutes, "minute"),),
    },
    "ClockLength": {
        "CLOCK": lambda word: tuple(
            zip(map(float, word.split(":")), ("hour", "minute", "second"), strict=False)
        )
    },
    # Times of day
    "ClockDigits": {
        "CLOCK|Digits": get_value,
        "NUMBER|SPELLED SPELLED|NUMBER": lambda hour, minute: (
            f"{hour}:{minute}" if len(minute) == 2 else None
        ),
    },
    "Hour": {
        "CLOCK h|hour?": build_clock,
        "CLOCK OFFSET": lambda digits, offset: build_clock(
            digits, None, "other", builders.parse_offset(offset)
        ),
        "ClockDigits oclock? MERIDIEM": build_clock,
        "Digits oclock": lambda digits: build_clock(digits, None, "spoken"),
        "Digits h NUMBER?": lambda hour, minute: (
            build_clock(f"{hour:0>2}{minute or ''}", None, "hours") if not 24 <= float(hour) < 100 else None
        ),
        "NUMBER hour": lambda digits: build_clock(digits) if re.fullmatch(r"\d{4}", digits) else None,
        "NUMBER": lambda digits: builders.build_bare_clock(digits, "bare" if len(digits) < 3 else "compact"),
        "SPELLED": lambda digits: builders.build_bare_clock(digits, "spelled"),
        "SPELLED SPELLED": lambda hour, minute: builders.build_bare_clock(f"{hour}.{minute}", "other"),
        "noon": lambda: Clock(timedelta(hours=12)),
        "midnight": lambda: Clock(timedelta(hours=24)),
    },
    "Minutes": {"half": lambda: 30, "a? quarter": lambda: 15, "Count minute": get_value},
    "Clock": {
        "Hour": get_value,
        "at|a Hour": lambda clock: clock._replace(style=builders.NUMBER_STYLES.get(clock.style, clock.style)),
        "at|a YEAR": build_clock,
        "at|a Digits hour NUMBER?": lambda hour, minute: build_clock(f"{hour:0>2}{minute or ''}"),
        "at? Minutes <past|to> Hour": builders.adjust_clock,
        "at? Count <past> Hour": builders.adjust_clock,
        "at? SPELLED <to> Hour": lambda digits, direction, clock: (
            builders.adjust_clock(int(digits), direction, clock)
            if digits in ("5", "10", "20", "25")
            else None
        ),
        "at? 25 <to> Hour": lambda direction, clock: builders.adjust_clock(25, direction, clock),
    },
    # Days
    "Step": {"MODIFIER": STEPS.get},
    "Month": {"MONTH": lambda name: MONTHS.index(name) + 1},
    "Cycle": {
        "MODIFIER UNIT": builders.build_cycle,
        "UNIT <next|last>": lambda unit, modifier: builders.build_cycle(modifier, unit),
    },
    "MonthDay": {
        "at|a? DayNumber Month Year?": CalendarDate,
        "DayNumber - Month - Year": CalendarDate,
        "Month DayNumber Year?": lambda month, day, year: CalendarDate(day, month, year),
    },
    "Date": {"MonthDay": get_value, "DATE": builders.parse_numeric_date, "at? Ordinal": CalendarDate},
    "Annual": {
        "Month Year?": lambda month, year: CalendarDate(None, month, year),
        "FEAST Year?": lambda name, year: CalendarDate(year=year, feast=name),
        "q <1|2|3|4> Year?": lambda digit, year: CalendarDate(None, 3 * int(digit) - 2, year, month_count=3),
    },
    "Calendar": {
        "Annual": get_value,
        "Step Annual|MonthDay": lambda step, date: None if date.year else date._replace(step=step),
        "Annual Step": lambda date, step: None if date.year else date._replace(step=step),
        "YEAR": lambda digits: builders.build_year(int(digits)),
        "in Year": builders.build_year,
        "NUMBER": lambda digits: (
            builders.build_year(int(digits)) if re.fullmatch(r"(19|20)\d\d", digits) else None
        ),
    },
    "Container": {
        "Calendar": get_value,
        "Step? <week|month|quarter|year>": lambda step, unit: Cycle(unit, step or 0),
    },
    "Position": {"Ordinal": get_value, "last|past": lambda: -1, "Ordinal to|-? last": lambda count: -count},
    "Weekdays": {"WEEKDAY|weekend|workweek": get_value},
    "Days": {
        "DAY": lambda word: Cycle("day", STEPS[word]),
        "Cycle|Date|Calendar": get_value,
        "WEEKDAY Date": lambda weekday, date: date._replace(weekday=weekday),
        "Step? Weekdays": lambda step, name: nodes.Weekdays(name, step),
        "Weekdays Step": nodes.Weekdays,
        "Weekdays Step week": lambda name, week: nodes.Weekdays(name, 0, week),
        "Step week WEEKDAY": lambda week, name: nodes.Weekdays(name, 0, week),
        "Position WEEKDAY|day Container": nodes.NthDay,
        "Ordinal Cycle": lambda position, cycle: nodes.NthDay(position, "day", cycle),
        "<start|end> Container": lambda edge, days: nodes.NthDay(1 if edge == "start" else -1, "day", days),
        "in Length": nodes.Shifted,
        "after Amounts": nodes.Shifted,
        "Length later": nodes.Shifted,
        "in? Length from now": nodes.Shifted,
        "in? Amounts from|after Days": nodes.Shifted,
        "Amounts before Days": lambda amounts, days: nodes.Shifted(negate_amounts(amounts), days),
        "Count week DAY|WEEKDAY": lambda count, name: nodes.Shifted(
            ((count, "week"),), Cycle("day", STEPS[name]) if name in STEPS else nodes.Weekdays(name)
        ),
        "Length ago Days?": lambda amounts, days: nodes.Shifted(negate_amounts(amounts), days, True),
        "ago Length ago?": lambda amounts: nodes.Shifted(negate_amounts(amounts)),
    },
    # Days with times
    "Part": {"a? PART": get_value},
    "Point": {
        "now today?": Point,
        "today now": Point,
        "ISO": lambda word: Point(instant=word),
        "Days Part? Clock?": build_point,
        "later Days Part": Point,
        "Days Clock Part": lambda days, clock, part: build_point(days, part, clock),
        "Clock Days? Part?": lambda clock, days, part: build_point(days, part, clock),
        "Clock? Part Days": lambda clock, part, days: build_point(days, part, clock),
        "Part Clock?": lambda part, clock: Point(None, part, clock),
        "Clock? this PART": lambda clock, part: Point(TODAY, part, clock),
        "this PART Clock": lambda part, clock: Point(TODAY, part, clock),
        "Days MERIDIEM": lambda days, meridiem: Point(days, "morning" if meridiem == "am" else "afternoon"),
        "WEEKDAY Month DayNumber Clock Year": lambda weekday, month, day, clock, year: (
            None
            if builders.is_number(Point(clock=clock))
            else Point(CalendarDate(day, month, year, weekday=weekday), None, clock)
        ),
        "same_time Days": lambda days: Point(days, keeps_time=True),
    },
    "Time": {
        "Point": builders.reject_number_with_date,
        "Cycle": lambda days: days if isinstance(days, nodes.Window) else None,
        "Amounts": lambda amounts: (
            None if amounts[0][1] == "hour" and amounts[0][0] >= 600 else nodes.Window(amounts)
        ),
        "Count h": lambda hours: nodes.Window(((hours, "hour"),)) if 24 <= hours < 100 else None,
        "for Length": nodes.Window,
        "for Point": lambda point: None if point.clock and point.clock.style in ("hours", "bare") else point,
        "Step Length": lambda step, amounts: nodes.Window(amounts, step),
        "in|for? Count Step UNIT": lambda count, step, unit: nodes.Window(((count, unit),), step),
        "Amount <next|last>": lambda amounts, modifier: nodes.Window(amounts, STEPS[modifier]),
        "week_after_next": lambda: Point(Cycle("week", 2)),
        "<from|between>? Point <to|-|..|and|a> Point": builders.build_range,
        "Days Part? <from|between> Clock <to|-|and|a> Point": lambda days, part, opener, clock, *end: (
            builders.build_range(opener, Point(days, part, clock), *end)
        ),
        "<from|between>? DayNumber to|-|and|a MonthDay": lambda opener, day, last: builders.build_day_range(
            opener, CalendarDate(day), last
        ),
        "<from|between>? Month DayNumber to|-|and DayNumber Year?": lambda opener, month, first, last, year: (
            builders.build_day_range(opener, CalendarDate(first, month), CalendarDate(last, month, year))
        ),
        "by Point": lambda point: point if point.clock or point.part else Range(Point(), point),
        "to Point": lambda last: Range(Point(), last),
        "since Point": lambda first: Range(first, Point(), "since"),
        "today? later today?": lambda: Range(Point(), Point(), "after"),
        "today? earlier today?": lambda: Range(Point(), Point(), "before"),
        "Days? Part? <after|before> Point": lambda days, part, side, edge: (
            Range(Point(), Point(days or edge.days, part or edge.part, edge.clock), side)
            if edge.clock and not (days and edge.days)
            else None
        ),
    },
    "Period": {
        "last|past? Count m": lambda count: nodes.Window(((count, "month"),)),
        "in Length": lambda amounts: None if amounts[0][1] == "minute" else nodes.Window(amounts),
        "Time": get_value,
        "UNIT": lambda unit: nodes.Window(((1, unit),)),
        "from Days": lambda days: Range(Point(days), Point(), "since"),
        "Days .. now?": lambda days: Range(Point(days), Point(), "since"),
        "DATE DATE": lambda first, last: Range(
            Point(builders.parse_numeric_date(first)), Point(builders.parse_numeric_date(last))
        ),
    },
    # Arithmetic
    "Term": {
        "+|plus Length|ClockLength": get_value,
        "-|minus Length|ClockLength": negate_amounts,
        "OFFSET": lambda word: ((builders.parse_offset(word).total_seconds() / 60, "minute"),),
    },
    "Terms": {"Term Terms?": lambda first, others: first + (others or ())},
    "Operand": {"Point": lambda point: None if builders.is_number(point) else point},
    "Durations": {"ClockLength Terms": lambda first, others: first + others},
    "Unit": {"<minute|hour|day|week|month|year>": get_value},
    "Question": {"how_many? Unit left?": get_value, "how_long": lambda: ""},
    "Calculation": {
        "Operand -|minus Operand Unit?": lambda end, start, unit: nodes.Difference(start, end, unit, "minus"),
        "Operand Terms": nodes.Sum,
        "Amounts from|after Operand": lambda amounts, start: nodes.Sum(start, amounts),
        "Amounts before Operand": lambda amounts, start: nodes.Sum(start, negate_amounts(amounts)),
        "Question? <from|between>? Operand to|and Operand Unit?": lambda question, opener, start, end, unit: (
            nodes.Difference(start, end, question or unit, "between" if opener == "between" else "to")
        ),
        "Question? to|before Operand": lambda unit, end: nodes.Difference(None, end, unit),
        "Question since Operand": lambda unit, start: nodes.Difference(start, None, unit),
    },
}
