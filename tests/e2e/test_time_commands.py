"""/time and /meet in a terminal."""

import pytest


@pytest.mark.parametrize("columns", [60, 100])
def test_cards_are_drawn_in_a_terminal(terminal, columns):
    chat = terminal(use_fake_model=False, columns=columns, rows=50)
    expected_by_line = {
        "/meet London, New York 2037-03-17": "08[09 10 11 12 13 14 15 16]17",
        "/time 2027-03-17 9am-5pm London to Tokyo, Lima": "18:00–02:00",
        "/time Tokyo 2027-05-03": "Public holiday: Constitution Day",
    }
    for line, expected in expected_by_line.items():
        chat.ask(line, "")
        chat.wait_until(lambda expected=expected: expected in chat.text)
