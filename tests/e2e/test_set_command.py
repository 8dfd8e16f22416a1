"""/set changes a setting in the running session and in the settings file."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from chat_cli.settings import get_settings_path, load_settings
from tests.helpers import run_cli


def test_change_applies_immediately_and_is_saved_with_comments_intact(cli, model, configure):
    path = configure('# mine\nHome = "Oslo"  # for now\n\n[mcp.a]\ncommand = "no-such-program"\n')
    path.chmod(0o600)
    script = "/set home Lima\n/set watchlist CRM DE\n/set zones = Paris, Texas, Tokyo\n/weather\n/quote\nHi\n"
    process = cli(stdin=script)
    assert "home is now Lima, Peru." in process.stdout
    assert all(text in process.stdout.partition("> /weather")[2] for text in ("Lima, Peru", "(CRM)", "(DE)"))
    assert "home is Lima" in model.bodies[0]["messages"][0]["content"]
    assert path.read_text().startswith('# mine\nHome = "Lima"  # for now\n')
    assert load_settings().zones == ("Paris, Texas", "Tokyo")
    assert path.stat().st_mode & 0o077 == 0
    assert "| watchlist | CRM; DE |" in run_cli("/set").stdout


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_file_mode_is_preserved_despite_umask_and_stale_temporary_file(configure, mode):
    path = configure('home = "Oslo"\n')
    path.chmod(mode)
    path.with_name(f"{path.name}.tmp").touch(0o644)
    run_cli("/set", "units", "metric")
    assert "metric" in path.read_text()
    assert path.stat().st_mode & 0o777 == mode


def test_values_are_saved_as_strings_and_none_clears(tmp_path):
    (tmp_path / 'a"b.csv').touch()
    run_cli("/set", "portfolio", 'a"b.csv')
    run_cli("/set", "units", "Imperial")
    assert tomllib.loads(get_settings_path().read_text()) == {
        "portfolio": str(tmp_path / 'a"b.csv'),
        "units": "imperial",
    }
    run_cli("/set", "units", "none")
    assert load_settings().units == ""


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("home Qwxzville", "Qwxzville"),
        ("units nautical", "nautical|metric"),
        ("model x", "/set changes home"),
        ("portfolio no.csv", "no file"),
    ],
)
def test_invalid_value_changes_nothing(arguments, expected_message):
    process = run_cli("/set", arguments)
    assert process.status == 1
    assert not get_settings_path().exists()
    assert any(alternative in process.stderr for alternative in expected_message.split("|"))


def test_no_save_keeps_a_change_for_the_session_only():
    output = run_cli("--no-save", stdin="/set home Oslo\n/weather\n").stdout
    assert "Oslo, Norway" in output.partition("> /weather")[2]
    assert not get_settings_path().exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("add TSLA", ("AAPL", "MSFT", "TSLA")),
        ("+TSLA", ("AAPL", "MSFT", "TSLA")),
        ("add aapl, CRM", ("AAPL", "MSFT", "CRM")),
        ("remove msft", ("AAPL",)),
        ("-MSFT", ("AAPL",)),
        ("remove AAPL MSFT", ()),
        ("ADD CRM", ("ADD", "CRM")),
        ("remove CRM", ("AAPL", "MSFT")),
        ("add", ("AAPL", "MSFT")),
        ("TSLA add", ("AAPL", "MSFT")),
        ("+TSLA -MSFT", ("AAPL", "MSFT")),
    ],
)
def test_watchlist_add_and_remove(configure, arguments, expected):
    configure('watchlist = ["AAPL", "MSFT"]')
    run_cli(f"/set watchlist {arguments}")
    assert load_settings().watchlist == expected


def test_zones_add_and_remove(configure):
    configure('zones = "Paris, Texas, Tokyo"')
    run_cli(stdin="/set zones add Lima\n/set zones remove tokyo\n")
    assert load_settings().zones == ("Paris, Texas", "Lima")


def test_concurrent_processes_keep_each_others_settings(configure):
    configure('watchlist = ["AAPL"]  # mine\n')
    symbols = ["KO", "MSFT", "CRM", "DE"]
    lines = [*(f"/set watchlist add {symbol}" for symbol in symbols), "/set units imperial"]
    with ThreadPoolExecutor(len(lines)) as pool:
        assert [process.status for process in pool.map(run_cli, lines)] == [0] * len(lines)
    assert sorted(load_settings().watchlist) == sorted(["AAPL", *symbols])
    assert load_settings().units == "imperial"


def test_list_is_reread_from_the_file_before_a_change(configure, terminal):
    configure('watchlist = ["AAPL"]')
    chat = terminal()
    chat.wait_for_prompt()
    run_cli("/set watchlist add KO", environment={"CHAT_CLI_WATCHLIST": "TSLA"})
    chat.ask("/set watchlist add DE", until="watchlist is now")
    assert load_settings().watchlist == ("AAPL", "KO", "DE")


def test_file_with_a_guessed_encoding_is_not_rewritten(configure):
    content = 'home = "Bodø"\n'.encode("cp1252")
    path = configure(content)
    process = run_cli("/set units metric")
    assert process.status == 1
    assert "save it as UTF-8" in process.stderr
    assert path.read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_non_ascii_characters_of_a_unicode_file_are_preserved(configure, encoding):
    configure('home = "Bodø"\r\n'.encode(encoding))
    assert run_cli("/set units metric").status == 0
    assert load_settings().home == "Bodø"
    assert load_settings().units == "metric"


def test_zones_keep_their_working_hours():
    run_cli("/set zones Berlin 7-15, Bangalore noon to 9pm")
    assert load_settings().zones == ("Berlin 7-15", "Bangalore noon to 9pm")
    assert "works 12:00-21:00" in run_cli("/meet", stdin="").stdout
