"""Connects the date and time tools to their presentation and their commands."""

from chat_tools.datetimes import commands, plan_fields, tools
from chat_tools.datetimes.presentation import clocks, meetings
from chat_tools.declare import Alias, Check, Guide
from chat_tools.drawing import stack_cards
from chat_tools.geo.gazetteer import load_table

GUIDES = {
    tools.get_time: Guide(
        summary=clocks.summarize_time,
        tell=clocks.describe_time,
        topics=[
            "time",
            "date",
            "time_difference",
            "time_until",
            "zone",
            "clock_change",
            "holiday",
            *clocks.HOURS_TOPICS,
        ],
        purpose="the time, a date, a weekday, a zone or a holiday",
        quoted=["place"],
        preload=load_table,
        card=clocks.draw_times,
        card_topics=["time"],
        list_records=plan_fields.list_time_records,
        aliases={"": Alias(["time", "date"])},
        phrases={"": "the time", "place": "in", "when": "for"},
        command=commands.TIME,
        check=Check("Time", dict, lambda report: str(report.location.zone)),
    ),
    tools.convert_time: Guide(
        summary=clocks.summarize_conversion,
        tell=clocks.describe_conversion,
        topics=["time_difference"],
        purpose="a given clock time in another place, the hours between two places, or a trip's length",
        quoted=["from_place", "to_place"],
        preload=load_table,
        list_records=plan_fields.list_conversion_records,
        aliases={"": Alias(["elapsed", "time"])},
        phrases={
            "": "the time",
            "time": "at",
            "from_place": "in",
            "to_place": "converted to",
            "end_time": "until",
        },
        card=clocks.draw_conversions,
        card_topics=(),
    ),
    tools.plan_meeting: Guide(
        summary=meetings.summarize_meeting,
        tell=meetings.describe_meeting,
        purpose="hours when several places can meet",
        quoted=["places"],
        preload=load_table,
        card=stack_cards(meetings.draw_meeting),
        card_topics=(),
        phrases={"": "a meeting time", "places": "for", "when": ""},
        command=commands.MEET,
    ),
}
