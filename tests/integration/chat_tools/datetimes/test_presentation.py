"""Every variant of the date and time results has a summary, answers and a card."""

import pytest

from chat_tools.fields import format_fields
from tests.integration.chat_tools.datetimes.helpers import get_line_results
from tests.tool_helpers import render_card

WHEN_VALUES = ["", "in 3 hours", "2 hours ago", "tonight", "today", "tomorrow", "yesterday", "next week"]
WHEN_VALUES += [
    "last March",
    "the next 3 years",
    "1 May 1850",
    "next holiday",
    "holidays",
    "next clock change",
]
LINES = [f"/time {place} {when}".strip() for place in ("Sydney", "UTC+5") for when in WHEN_VALUES]
LINES += ["/time", "/time 9am-5pm London to Tokyo, Dublin", "/time London to Delhi on 17 March"]
LINES += ["/meet London, Paris", "/meet London, Delhi, Lima, Sydney saturday for 2 hours"]
LINES += ["/meet Berlin 22-6, Delhi 8:30-17:00, Lima", "/time 6pm New York to 6:10 London"]


@pytest.mark.parametrize("line", LINES)
def test_formatters_accept_every_variant_and_topic(line):
    tool, results = get_line_results(line)
    guide = tool.guide
    for result in results:
        assert guide.summary(result)
        assert format_fields(result)
        for topics in [[], guide.topics, *([topic] for topic in guide.topics)]:
            assert guide.tell(result, topics)
    for width in (20, 100):
        assert render_card(tool, results * 2, width)
