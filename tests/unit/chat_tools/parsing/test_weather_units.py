"""Parsing the names of weather units."""

import pytest

from chat_tools.parsing.weather_units import parse_units


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in degrees Farenheit", "°F mph inch"),
        ("°F", "°F mph inch"),
        ("imperial units", "°F mph inch"),
        ("grados centígrados", "°C km/h mm"),
        ("mph", "°C mph mm"),
        ("℉ and km/h", "°F km/h inch"),
        ("knots, inches", "°C kn inch"),
        ("metres per second", "°C m/s mm"),
    ],
)
def test_unit_names_are_parsed(text, expected):
    assert parse_units(text) == tuple(expected.split())
