"""Presents the results of the date and time tools to a plan, as records of their places."""

from chat_tools.datetimes.models import Countdown, TimeConversion, TimeReport
from chat_tools.declare import Record


def list_time_records(report: TimeReport) -> list[Record]:
    place = report.period.place
    scope = "" if isinstance(report, Countdown) else "now"
    return [Record(place, place, [(report.period, scope), (report, "")], "in", note=report.note)]


def list_conversion_records(conversion: TimeConversion) -> list[Record]:
    place = conversion.target.place
    return [Record(place, place, [(conversion.target, ""), (conversion, "")], "in")]
