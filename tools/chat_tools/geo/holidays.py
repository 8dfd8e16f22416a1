"""The public holidays and the weekend of a country or region.

The holidays library takes 80 ms to import, so it loads on first use.
"""

from collections.abc import Callable
from datetime import date
from functools import cache, lru_cache
from typing import Annotated, NamedTuple

import pytz
lazy import holidays

from chat_tools.fields import Field, Kind
from chat_tools.geo.gazetteer import normalize_place_name
from chat_tools.geo.places import Place, get_user_country
from chat_tools.geo.timezones import get_user_zone
from chat_tools.results import Json, Result

DEFAULT_WEEKEND = frozenset({5, 6})
# The library has these only under their own names.
REGIONS_IN_ENGLISH = {
    "DE": {
        "bavaria": "BY",
        "hesse": "HE",
        "lower saxony": "NI",
        "north rhine westphalia": "NW",
        "saxony": "SN",
        "saxony anhalt": "ST",
        "thuringia": "TH",
        "baden wurttemberg": "BW",
    },
    "ES": {
        "andalusia": "AN",
        "catalonia": "CT",
        "valencia": "VC",
        "basque country": "PV",
        "canary islands": "CN",
        "balearic islands": "IB",
        "navarre": "NC",
    },
}


class Calendar(NamedTuple):
    holidays: dict[date, str]  # in date order
    weekend: frozenset[int]
    is_regional: bool  # rather than only national
    is_working_day: Callable[[date], bool]  # also true on a weekend day that is worked, as in China


class Holiday(Result):
    name: Annotated[str, Field("holiday", Kind.TEXT, "holiday")]
    day: Annotated[date, Field("date", Kind.DATE, "holiday_date"), Json("date"), Json("weekday", "%A")]


class HolidayList(Result):
    country: Annotated[str | None, Json("holidays_of")]  # None if the list includes the region's own
    entries: Annotated[tuple[Holiday, ...], Json("holidays")]
    next_holiday: Holiday | None


def find_holidays(place: Place, first_day: date, last_day: date) -> HolidayList | None:
    """Return the holidays of `place` from `first_day` to `last_day`, or None if they are not known."""
    country = get_country(place)
    if last_day.year - first_day.year > 1:
        return None
    if not (calendar := load_calendar(country, place.region, first_day.year, last_day.year + 1)):
        return None
    holidays = [Holiday(name=name, day=day) for day, name in calendar.holidays.items() if day >= first_day]
    entries = tuple(holiday for holiday in holidays if holiday.day <= last_day)
    later_holidays = (holiday for holiday in holidays if holiday.day > last_day)
    country_name = "England" if country == "GB" else pytz.country_names.get(country, place.label)
    return HolidayList(
        country=None if calendar.is_regional else country_name,
        entries=entries,
        next_holiday=next(later_holidays, None) if first_day == last_day or not entries else None,
    )


def get_country(place: Place) -> str:
    """Return the ISO code of the country of `place`. A bare zone has none, unless it is the user's own."""
    return place.country or (get_user_country() if str(place.zone) == str(get_user_zone()) else "")


def get_weekend(country: str) -> frozenset[int]:
    """Return the weekday numbers of the current weekend in `country`, or else Saturday and Sunday."""
    national = _load_country(country)
    return DEFAULT_WEEKEND if national is None else frozenset(national.weekend)


def load_calendar(
    country: str, region: str, first_year: int, last_year: int, extra_categories: tuple[str, ...] = ()
) -> Calendar | None:
    """Return the public holidays of `country` in English, or None if `first_year` has no data.

    It includes those of `region` if the library knows that name, and those in its `extra_categories`.
    """
    national = _load_country(country)
    if national is None or not national.start_year <= first_year <= national.end_year:
        return None
    return _build_calendar(country, region, range(first_year, last_year + 1), extra_categories)


@cache
def _load_country(country: str) -> holidays.HolidayBase | None:
    """Return the library's entry for `country` with no years populated, or None if it has none."""
    try:
        return holidays.country_holidays(country) if country else None
    except NotImplementedError:
        return None


@lru_cache(512)
def _build_calendar(country: str, region: str, years: range, extra_categories: tuple[str, ...]) -> Calendar:
    national = _load_country(country)
    assert national is not None
    regions = {normalize_place_name(name): code for name, code in national.subdivisions_aliases.items()}
    regions |= REGIONS_IN_ENGLISH.get(country, {})
    # The United Kingdom as a whole lacks Easter Monday and the August holiday.
    subdivision = regions.get(region, "ENG" if country == "GB" else None)
    language = "en_US" if "en_US" in national.supported_languages else national.default_language
    categories = (national.default_category, *set(extra_categories) & set(national.supported_categories))
    entries = holidays.country_holidays(country, subdivision, years, language=language, categories=categories)
    names_by_date = dict(sorted(entries.items()))
    return Calendar(names_by_date, frozenset(entries.weekend), region in regions, entries.is_working_day)
