"""/calc in the installed command."""

from tests.helpers import run_cli


def test_terminal_shows_the_result_once(terminal):
    chat = terminal(use_fake_model=False)
    chat.ask("/calc 111*111", "111*111 = 12,321")
    assert chat.text.count("12,321") == 1


def test_unit_cache_gives_the_same_output_and_is_deleted_if_corrupt(home):
    script = "/calc 26 miles in km\n/calc 98.6 F in C\n/calc 2 stone in kg\n"
    expected = run_cli("--no-save", stdin=script).stdout
    cache_directory = home / ".cache/chat-cli/units"
    assert "41.8429 kilometers" in expected
    assert not cache_directory.exists()
    assert [run_cli(stdin=script).stdout for _ in range(2)] == [expected] * 2
    cache_paths = list(cache_directory.glob("*.pickle"))
    for path in cache_paths:
        path.write_bytes(path.read_bytes()[:100])
    assert cache_paths
    assert run_cli(stdin=script).stdout == expected
    assert not cache_directory.exists()
