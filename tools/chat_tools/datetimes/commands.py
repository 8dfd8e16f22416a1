"""Parses /time and /meet."""

import re
from datetime import timedelta

from chat_tools.context import get_context
from chat_tools.declare import Command, ToolError, Use, build_call
lazy from chat_tools.geo.places import list_places_and_times, split_places
lazy from chat_tools.parsing.datetimes import questions
lazy from chat_tools.parsing.datetimes.place_splitter import is_place
lazy from chat_tools.parsing.datetimes.working_hours import split_entries, split_meeting

MAX_TEXT_LENGTH = 5000
QUESTION = (
    r"(?i)^(?:what (?:time|day|date) is(?: it)?|what(?:['’]?s| is) the (?:time|date)|when (?:is|do|does))"
)
QUESTION += r"(?: in)?\b|\?$"


def _parse_time(text: str) -> list[Use]:
    _validate_length("/time", text)
    if not (text := re.sub(QUESTION, "", text).strip()):
        zones = [entry.place for zone in get_context().zones for entry in split_entries(zone)]
        return [build_call("get_time", place=place) for place in dict.fromkeys(["", *zones])]
    if is_place(text):  # the most common input, which need not load the time parser
        return [build_call("get_time", place=text)]
    text, shift = questions.split_shift(text)
    if not shift.text and (elapsed := questions.split_elapsed_time(text)):
        time, origin, target, end_time = elapsed
        return [build_call("convert_time", time=time, from_place=origin, to_place=target, end_time=end_time)]
    if conversion := questions.split_conversion(text):
        origins, targets = split_places(conversion.source), split_places(conversion.targets)
        if origins[1:] and not conversion.targets:  # "3pm London, Tokyo" is London's 3pm
            origins, targets = origins[:1], origins[1:]
        return [
            build_call("convert_time", time=conversion.time + shift.text, from_place=origin, to_place=target)
            for origin in origins
            for target in targets
        ]
    places, when = questions.split_question(text)
    when = (when + shift.text).strip()
    return [build_call("get_time", place=place, when=when or None) for place in split_places(places)]


def _parse_meet(text: str) -> list[Use]:
    _validate_length("/meet", text)
    text, length = questions.split_length(text)
    places, when = split_meeting(text)
    places = re.sub(r"(?i),? with ", "; ", re.sub(r"(?i)^(?:(?:a )?call )?(?:with|between) ", "", places))
    if length is not None:
        when = f"{when} for {length // timedelta(minutes=1)} minutes".strip()
    entries = list(map(str, split_entries(places))) if places else None
    return [build_call("plan_meeting", places=entries, when=when or None)]


def _validate_length(command_name: str, text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise ToolError(f"{command_name} takes at most {MAX_TEXT_LENGTH:,} characters; type fewer places.")


def _has_place(calls: list[Use]) -> bool:
    return any(value for call in calls for name, value in call.arguments.items() if "place" in name)


TIME = Command(
    "/time",
    "[PLACE, ...] [WHEN]",
    "Clocks and dates; or convert: /time 3pm Paris to Tokyo",
    _parse_time,
    lambda text: list_places_and_times(text),  # a direct reference would import the gazetteer at start-up
    separator="; ",
    has_subject=lambda text: _has_place(_parse_time(text)),
)
MEET = TIME._replace(
    name="/meet",
    help="Working hours that places share",
    parse=_parse_meet,
    has_subject=lambda text: _has_place(_parse_meet(text)),
)
