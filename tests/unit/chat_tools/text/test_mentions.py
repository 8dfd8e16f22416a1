"""The dates and numbers of a message that a plan leaves out."""

import pytest

from chat_tools.text.mentions import find_unused_tokens


@pytest.mark.parametrize(
    ("message", "used_text", "expected"),
    [
        ("book it for May 12, 2022", 'book("05-12-2022")', []),
        ("the air for the next week", "air(days=7)", []),
        ("at 7 next week", 'forecast("", "next week")', ["7"]),
        ("at 7 next week", 'forecast("", "at 7")', ["week"]),
        ("the distance from (3,4) to (1,2)", "distance([3, 4], [1, 2])", []),
        ("Rome for the long weekend", 'forecast("Rome", "today")', ["weekend"]),
        ("what is tomorrows date", "time().date", ["tomorrow"]),
        ("10 m^3 of air", "heat(volume=10)", []),
        ("is it already tomorrow there, or a weekend?", "time().date", []),
    ],
)
def test_unused_tokens(message, used_text, expected):
    assert find_unused_tokens(message, used_text) == expected
