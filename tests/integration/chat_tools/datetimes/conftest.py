"""The frozen clock of the date and time tools' tests."""

from datetime import UTC, datetime

import pytest
import time_machine


@pytest.fixture(autouse=True)
def frozen_clock(home):
    """Freezes the time at 10:00 UTC on Monday 4 January 2027."""
    with time_machine.travel(datetime(2027, 1, 4, 10, tzinfo=UTC).timestamp(), tick=False):
        yield
