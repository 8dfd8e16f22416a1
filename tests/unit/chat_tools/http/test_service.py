"""The cooldown of a Service."""

from datetime import UTC, datetime

import time_machine

from chat_tools.http.service import Service
from tests.tool_helpers import capture_tool_error


def test_shorter_cooldown_does_not_replace_a_longer_one():
    service = Service("Example", {})
    with time_machine.travel(datetime.now(UTC)) as clock:
        service.start_cooldown(seconds=600)
        service.start_cooldown()
        clock.shift(120)
        assert "limiting requests" in capture_tool_error(service.fetch, "key", 0, dict)
