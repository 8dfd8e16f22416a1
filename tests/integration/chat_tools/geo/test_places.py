"""Resolving place names with the gazetteer and the fake geocoder."""

import random

import pytest

from chat_tools.context import ToolContext, current_context
from chat_tools.declare import ToolError
from chat_tools.geo.gazetteer import Row, load_table
from chat_tools.geo.places import find_place, find_time_location, get_user_country, split_places
from tests.fakes.http import Response


def make_geocoder_result(name, region, country, country_code, zone, population=0):
    """Return one result of Open-Meteo's geocoding API, with fixed coordinates."""
    return {
        "name": name,
        "admin1": region,
        "country": country,
        "country_code": country_code,
        "timezone": zone,
        "latitude": 50,
        "longitude": -6,
        "population": population,
    }


@pytest.mark.parametrize(
    ("text", "zone", "expected_label"),
    [
        ("Boston", "America/New_York", "Massachusetts"),
        ("Boston,MA", "America/New_York", "Massachusetts"),
        ("boston, uk", "Europe/London", "United Kingdom"),
        ("Paris Texas", "America/Chicago", "Texas"),
        ("Portland, ME", "America/New_York", "Maine"),
        ("London, Ontario, Canada", "America/Toronto", "Ontario"),
        ("SAO PAULO", "America/Sao_Paulo", "São Paulo"),
        ("München", "Europe/Berlin", "Munich"),
        ("Bombay", "Asia/Kolkata", "Mumbai"),
        ("Bali", "Asia/Makassar", "Indonesia"),
        ("India", "Asia/Kolkata", "India"),
        ("Goa", "Asia/Kolkata", "India"),
        ("Texas", "America/Chicago", "Texas"),
        ("Kiev", "Europe/Kyiv", "Kyiv"),
        ("NYC", "America/New_York", "New York"),
        ("St. Louis", "America/Chicago", "Missouri"),
        ("asia/tokyo", "Asia/Tokyo", "Tokyo"),
    ],
)
def test_places_resolve_offline(services, text, zone, expected_label):
    place = find_place(text)
    assert str(place.zone) == zone
    assert expected_label in place.label
    assert services.requests == []


def test_geocoder_is_queried_only_for_places_missing_from_the_gazetteer(services):
    assert find_place("Aspen, CO").label == "Aspen, Colorado, United States"
    assert [request.query["name"] for request in services.requests] == ["Aspen"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Paris, Oslo and Lima", ["Paris", "Oslo", "Lima"]),
        ("Paris, Texas", ["Paris, Texas"]),
        ("New York Tokyo", ["New York", "Tokyo"]),
        ("Lima, India, Brazil", ["Lima", "India", "Brazil"]),
        ("Amsterdam, New York", ["Amsterdam", "New York"]),
        ("Albany, New York", ["Albany, New York"]),
        ("Athens, Georgia", ["Athens, Georgia"]),
        ("London, Berlin", ["London", "Berlin"]),
        ("Trinidad and Tobago", ["Trinidad and Tobago"]),
    ],
)
def test_list_is_split_into_places(text, expected):
    assert split_places(text) == expected


@pytest.mark.parametrize(
    ("zone", "home", "text", "expected", "alternative"),
    [
        ("UTC", "Madrid", "Valencia", "Valencia, Spain", "Valencia, Venezuela"),
        ("America/Caracas", "", "Valencia", "Valencia, Venezuela", "Valencia, Spain"),
        ("UTC", "", "Victoria", "Victoria, Australia", "British Columbia"),
        ("America/Toronto", "", "Victoria", "Victoria, British Columbia", "Victoria, Australia"),
        ("UTC", "", "Santa Cruz", "Santa Cruz de la Sierra", "California"),
        ("America/New_York", "", "Santa Cruz", "Santa Cruz, California", "Bolivia"),
        ("Europe/Madrid", "", "Santa Cruz", "Santa Cruz de Tenerife", "Bolivia"),
        ("America/Los_Angeles", "", "Portland", "Portland, Oregon", "Portland, Maine"),
        ("UTC", "Boston", "Portland", "Portland, Maine", "Portland, Oregon"),
        ("America/Chicago", "", "Georgia", "Georgia, United States", "Tbilisi"),
        ("America/Chicago", "", "Vancouver", "Vancouver, British Columbia", "Washington"),
        ("Europe/London", "", "Newcastle", "Newcastle upon Tyne", "Australia"),
        ("UTC", "", "Washington", "Washington, District of Columbia", "Washington, United States"),
    ],
)
def test_ambiguous_name_is_resolved_by_the_users_location(set_zone, zone, home, text, expected, alternative):
    set_zone(zone)
    current_context.set(ToolContext(home=home))
    place = find_place(text)
    assert place.label.startswith(expected)
    assert alternative in place.note


@pytest.mark.parametrize("text", ["London", "Paris", "New York", "Portland, Maine", "USA"])
def test_unambiguous_name_has_no_note(text):
    assert find_place(text).note is None


@pytest.mark.parametrize(
    ("text", "label", "zone"),
    [
        ("MAN", "Manchester Airport", "Europe/London"),
        ("Man", "Ivory Coast", "Africa/Abidjan"),
        ("ORD", "O'Hare", "America/Chicago"),
        ("JFK", "Kennedy", "America/New_York"),
        ("heathrow airport", "(LHR)", "Europe/London"),
        ("UAE", "United Arab Emirates", "Asia/Dubai"),
        ("Москва", "Moscow, Russia", "Europe/Moscow"),
        ("東京", "Tokyo", "Asia/Tokyo"),
        ("北京", "Beijing", "Asia/Shanghai"),
        ("서울", "Seoul", "Asia/Seoul"),
        ("Allemagne", "Germany", "Europe/Berlin"),
        ("75001 Paris", "Paris, France", "Europe/Paris"),
        ("Beverly Hills, CA 90210", "Beverly Hills, California", "America/Los_Angeles"),
        ("Sydney NSW 2000", "Sydney, New South Wales", "Australia/Sydney"),
        ("Devon", "Devon, United Kingdom", "Europe/London"),
        ("Exeter, Devon", "Exeter, England", "Europe/London"),
        ("County Kerry", "Kerry, Ireland", "Europe/Dublin"),
        ("London Ontario Canada", "London, Ontario", "America/Toronto"),
        ("downtown chicago", "Chicago", "America/Chicago"),
    ],
)
def test_codes_translations_and_addresses_resolve_offline(services, text, label, zone):
    assert split_places(text) == [text]
    place = find_place(text)
    assert label in place.label
    assert str(place.zone) == zone
    assert services.requests == []


@pytest.mark.parametrize(
    ("text", "coordinates", "expected_label"),
    [
        ("45.50,-73.58", (45.5, -73.58), "near Montréal"),
        ("51.5N 0.12W", (51.5, -0.12), "near London"),
        ("33°52′S 151°12′E", (-33.8667, 151.2), "near Sydney"),
        ("0,-140", (0, -140), "km from"),
    ],
)
def test_coordinates_are_preserved_and_labelled_by_the_nearest_town(text, coordinates, expected_label):
    assert split_places(f"{text}, Oslo") == [text, "Oslo"]
    place = find_place(text)
    assert place.coordinates == coordinates
    assert expected_label in place.label


@pytest.mark.parametrize(
    ("text", "expected_zone", "expected_country", "expected_label"),
    [
        ("42.0,-6.4", "Europe/Madrid", "ES", "Spain"),
        ("41.8,-6.75", "Europe/Lisbon", "PT", "Portugal"),
        ("21.0,105.8", "Asia/Bangkok", "VN", "Vietnam"),
        ("25.0,-80.0", "Etc/GMT+5", "", "km from"),
        ("-77.85,166.67", "Antarctica/McMurdo", "AQ", "km from"),
    ],
)
def test_coordinates_have_the_zone_that_contains_them(text, expected_zone, expected_country, expected_label):
    for place in (find_place(text), find_time_location(text)):
        assert (str(place.zone), place.country, place.note) == (expected_zone, expected_country, None)
        assert expected_label in place.label


@pytest.mark.parametrize("second_place", ["Tel Aviv", "Zurich", "Geneva", "JFK", "UTC", "rain"])
def test_second_place_is_not_parsed_as_a_region(second_place):
    assert split_places(f"London, {second_place}") == ["London", second_place]


def test_village_with_its_country_is_one_place(services):
    villages = [
        make_geocoder_result("Hollywood", "Florida", "United States", "US", "America/New_York", 150_000),
        make_geocoder_result("Hollywood", "Leinster", "Ireland", "IE", "Europe/Dublin"),
    ]
    services.overrides["geocoding"] = Response({"results": villages})
    assert split_places("Hollywood, Ireland") == ["Hollywood, Ireland"]
    assert find_place("Hollywood, Ireland").label == "Hollywood, Leinster, Ireland"


def test_postcode_disambiguates_or_is_reported_as_unchecked(services):
    assert "04102 was not checked" in find_place("Portland 04102").note
    maine = make_geocoder_result("Portland", "Maine", "United States", "US", "America/New_York")
    services.overrides["geocoding"] = Response({"results": [maine]})
    assert find_place("Portland 04101").label.startswith("Portland, Maine")
    assert find_place("zip code 04101").label.startswith("Portland, Maine")


def test_misspelling_is_corrected_with_a_note():
    place = find_place("Amsterdm")
    assert place.label.startswith("Amsterdam")
    assert "closest spelling" in place.note


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("rain", "“rain” is not a place"),
        ("sat", "“sat” is not a place"),
        ("London, tomorrow", "“tomorrow” is not a region"),
        ("oslo snow", "“snow” is not a region"),
        ("Paris 2024", "“2024” is not a region"),
        ("95.0, 10.0", "latitude"),
        ("", "/set home PLACE"),
        ("x" * 201, "at most 200"),
    ],
    ids=range(8),
)
def test_invalid_place_is_rejected_with_its_cause(text, reason):
    with pytest.raises(ToolError, match=reason):
        find_place(text)


@pytest.mark.parametrize("text", ["my area", "in my city", "around here", "where I am", "outside"])
def test_phrases_for_the_users_location_resolve_to_home(text):
    current_context.set(ToolContext(home="Oslo"))
    assert find_place(text).label == "Oslo, Norway"


@pytest.mark.parametrize(
    ("text", "zone", "has_several_offsets"),
    [
        ("Germany", "Europe/Berlin", False),
        ("Argentina", "America/Argentina/Buenos_Aires", False),
        ("Malaysia", "Asia/Kuala_Lumpur", False),
        ("UK time", "Europe/London", False),
        ("Tokyo time zone", "Asia/Tokyo", False),
        ("Brazil", "America/Sao_Paulo", True),
        ("Texas", "America/Chicago", True),
    ],
)
def test_only_an_area_with_several_offsets_has_a_note(text, zone, has_several_offsets):
    place = find_time_location(text)
    assert str(place.zone) == zone
    assert ("keep another time" in (place.note or "")) == has_several_offsets


@pytest.mark.parametrize(
    ("zone", "home", "expected"),
    [
        ("UTC", "", ""),
        ("US/Eastern", "", "US"),
        ("Asia/Calcutta", "", "IN"),
        ("America/Chicago", "Madrid", "ES"),
        ("UTC", "Aspen, Colorado", "US"),
    ],
)
def test_users_country_is_derived_from_home_or_zone(services, set_zone, zone, home, expected):
    set_zone(zone)
    current_context.set(ToolContext(home=home))
    assert get_user_country() == expected
    assert services.requests == []


def test_town_names_are_not_split_or_replaced(services):
    rows = [Row(*line.split("\t")) for line in load_table().decode().splitlines() if line.startswith("city")]
    for row in random.Random(22).sample(rows, 500):
        name = row.label.partition(", ")[0]
        assert split_places(name) == [name]
        assert find_place(name).kind != "airport"
        assert split_places(row.label) == [row.label]
        assert find_place(row.label).country == row.country
    assert services.requests == []


@pytest.mark.parametrize(
    ("text", "expected_label"),
    [
        ("Birmingham, Ala.", "Birmingham, Alabama"),
        ("Athens, Ala.", "Athens, Alabama"),
        ("Charleston, W. Va.", "Charleston, West Virginia"),
        ("Portland Ore.", "Portland, Oregon"),
        ("Alexandria, LA", "Alexandria, Louisiana"),
        ("Aberdeen, Washington", "Aberdeen, Washington"),
        ("London, Ont.", "London, Ontario"),
        ("Charlottetown, P.E.I.", "Charlottetown, Prince Edward Island"),
        ("St. John's, Newfoundland", "St. John's, Newfoundland"),
        ("In Salah", "In Salah"),
        ("TX", "Texas"),
        ("dc", "District of Columbia"),
        ("CT", "Connecticut"),
        ("Ala.", "Alabama"),
        ("LA", "Los Angeles"),
        ("SUN airport", "Friedman"),
    ],
)
def test_abbreviated_area_qualifies_a_town_or_stands_alone(services, text, expected_label):
    assert split_places(text) == [text]
    assert find_place(text).label.startswith(expected_label)
    assert services.requests == []


@pytest.mark.parametrize("text", ["Gulf Shores, Ala.", "Moscow, Ind.", "West Salem", "NEW ULM"])
def test_village_missing_from_the_gazetteer_is_not_split(text):
    assert split_places(text) == [text]


def test_code_of_several_areas_is_refused_with_their_names():
    with pytest.raises(ToolError, match=r"Western Australia.*Washington"):
        find_place("WA")


@pytest.mark.parametrize(
    "text", ["AGO", "ago", "Ago", "SUN", "FRI", "JAN", "THE", "and", "sea", "AOE", "WET"]
)
def test_ordinary_word_is_not_an_airport(text):
    with pytest.raises(ToolError):
        find_place(text)


def test_word_that_is_a_major_airports_code_has_a_note():
    assert "airport's code" in find_place("SEA").note


def test_anywhere_on_earth_is_a_zone():
    assert str(find_time_location("AoE").zone) == "Etc/GMT+12"


def test_time_prefers_a_place_on_another_clock(set_zone):
    set_zone("America/New_York")
    current_context.set(ToolContext(home="Atlanta"))
    assert find_time_location("Athens").label == "Athens, Greece"
    assert "Athens, Georgia" in find_time_location("Athens").note
    assert find_place("Athens").label.startswith("Athens, Georgia")


def test_short_name_is_listed_as_an_alternative(set_zone):
    set_zone("America/Chicago")
    assert "Newcastle upon Tyne" in find_time_location("Newcastle").note
