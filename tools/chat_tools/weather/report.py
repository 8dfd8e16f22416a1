"""What both service clients return."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from chat_tools.weather.models import Day, Reading, Source, UnitLabels

CACHE_TTL_SECONDS = 120


class Report(NamedTuple):
    units: UnitLabels
    source: Source
    as_of: datetime | None = None  # None for the archive
    now: Reading | None = None
    days: Sequence[Day] = ()
    hours: Sequence[Reading] = ()
    note: str | None = None
