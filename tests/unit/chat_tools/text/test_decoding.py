"""Decoding bytes whose encoding is unknown."""

import pytest

from chat_tools.text.decoding import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["What is £5 in €?\n", "/calc €5 × 3\n", "Zürich?\n", "é"])
def test_short_texts_decode_exactly(text, encoding):
    assert decode_text(text.encode(encoding)) == text
