"""Finds public holidays and observances by name."""

import re
from datetime import date

from chat_tools.geo.gazetteer import normalize_place_name
from chat_tools.geo.holidays import load_calendar
from chat_tools.parsing.datetimes.tokenizer import STEPS

# Feasts that people ask about anywhere: a pattern for each, a country that keeps it, and its name there.
WORLD_FEASTS = {
    "(chinese|lunar) new year": ("HK", "chinese new year"),
    "diwali|deepavali": ("IN", "diwali"),
    "holi": ("IN", "holi"),
    "eid (al|ul) fitr": ("SA", "eid al fitr"),
    "eid (al|ul) adha": ("SA", "eid al adha"),
    "passover": ("IL", "pesach"),
    "rosh hashanah?": ("IL", "rosh hashanah"),
    "yom kippur": ("IL", "yom kippur"),
}
QUERY = r"(?:(next|last) )?(.*?)(?: (?:in )?(\d{4})| (this|next|last) year)?"


def find_holiday(text: str, country: str, region: str, today: date, past: bool) -> tuple[date, str] | None:
    """Return the date and the full name of "Labor Day", "Mother's Day" or "Diwali 2028" in `country`."""
    query = re.fullmatch(QUERY, normalize_place_name(text))
    assert query
    name = _normalize_name(query[2])
    year = today.year + STEPS[query[4]] if query[4] else int(query[3] or 0)
    sources = [(country, region, name)]
    sources += [(code, "", title) for key, (code, title) in WORLD_FEASTS.items() if re.fullmatch(key, name)]
    for country, region, name in sources:
        years = (year, year) if year else (today.year - 1, today.year + 1)
        calendar = load_calendar(country, region, *years, ("unofficial",))
        days = [day for day in calendar.holidays.items() if _has_name(day[1], name)] if calendar else []
        if (past or query[1] == "last") and not year:
            days = [day for day in reversed(days) if day[0] <= today]
        elif not year:
            days = [day for day in days if day[0] >= today]
        if days:
            return days[0]
    return None


def _has_name(titles: str, name: str) -> bool:
    """Return whether `name` is a title or its first words: "Martin Luther King", but not "King"."""
    names = [_normalize_name(title) for title in re.split(r"; | \(|\)", titles) if title]
    has_prefix = " " in name and any(title.startswith(f"{name} ") for title in names)
    return "observed" not in titles and (name in names or has_prefix)


def _normalize_name(name: str) -> str:
    name = normalize_place_name(name).replace("labour", "labor").replace("mlk", "martin luther king")
    return re.sub(r" (?:national independence )?day$", "", name)
