"""Markdown rendering of an answer in a pseudo-terminal."""

from tests.fakes.model import make_text_reply


def test_operators_and_list_numbers_are_preserved(terminal, model):
    model.enqueue_replies(make_text_reply("So 10*243.18 + 5*512.64\n\n2024. Good\n2026. Bad"))
    terminal().ask("Go", "So 10*243.18 + 5*512.64\n\n 2024. Good\n 2026. Bad")
