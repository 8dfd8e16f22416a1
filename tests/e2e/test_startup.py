"""Which modules a process imports and when, and how it reuses connections."""

import subprocess
import sys

import pytest

from tests.fakes.model import get_tool_results, make_call_reply, make_text_reply
from tests.helpers import run_python


def list_loaded_modules(line):
    """Run the command with the argument `line`, and return the names in `sys.modules` at its exit."""
    code = """if True:
        import atexit, sys
        from chat_cli.cli import main
        atexit.register(lambda: open("loaded", "w").write(" ".join(sys.modules)))
        main()
    """
    subprocess.run(
        [sys.executable, "-c", code, line], stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    with open("loaded") as file:
        return set(file.read().split())


def test_connections_are_reused_between_turns(cli, services):
    process = cli(stdin="/quote Salesforce\n/quote Netflix\n/chart DE\n/quote AAPL\n")
    assert process.status == 0
    hosts = sorted(connection.partition(".")[0] for connection in services.connections)
    assert hosts == ["fc", "query1", "query2"]


def test_warm_loads_libraries_and_contacts_no_service(model, services):
    code = """if True:
        import sys
        from chat_cli import Session
        with Session(base_url=sys.argv[1], model="scripted") as session:
            session.warm()
        print("yfinance.data" in sys.modules)
    """
    assert run_python(code, model.url) == ["True"]
    assert services.connections == []


def test_python_api_preloads_nothing_and_releases_a_closed_session(model):
    model.enqueue_replies(make_text_reply("Done.", delay_seconds=0.3))
    code = """if True:
        import sys, weakref
        from chat_cli import Session
        with Session(base_url=sys.argv[1], model="scripted") as session:
            list(session.ask("Hi"))
        session_reference = weakref.ref(session)
        del session
        print("pandas" in sys.modules, session_reference())
    """
    assert run_python(code, model.url) == ["False", "None"]


def test_forked_process_can_fetch_a_quote():
    code = """if True:
        import multiprocessing, warnings
        from chat_tools import get_quote
        warnings.simplefilter("ignore")
        get_quote(["DE"])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(get_quote, [["CRM"]]).get(20)["quotes"][0]["price"])
    """
    assert run_python(code) == ["271.35"]


def test_atexit_handler_of_a_user_tool_runs(cli, model, tmp_path):
    (tmp_path / "user_tools.py").write_text(
        "import atexit, pathlib\natexit.register(pathlib.Path('exited').touch)\n"
        "def get_one():\n    return 1\n"
    )
    model.enqueue_replies(make_text_reply("Done."))
    assert cli("--tools", "user_tools.py", "Hi").stdout == "Done.\n"
    assert (tmp_path / "exited").exists()


def test_library_leaves_the_import_mode_unchanged():
    code = """if True:
        import sys
        import chat_cli.cli
        chat_cli.Session(save=False).close()
        print(sys.get_lazy_imports(), sys.get_lazy_imports_filter())
    """
    assert run_python(code) == ["normal", "None"]


def test_quote_command_does_not_load_pandas():
    modules = list_loaded_modules("/quote AAPL")
    assert "yfinance.data" in modules
    assert "pandas" not in modules


def test_imports_in_a_user_tool_file_are_not_lazy(cli, tmp_path):
    (tmp_path / "user_tools.py").write_text("import no_such_module\ndef get_one():\n    return 1\n")
    assert "no_such_module" in cli("--tools", "user_tools.py", "Hi").stderr


def test_lazy_import_in_a_user_tool_file_stays_lazy(cli, model, tmp_path):
    (tmp_path / "user_tools.py").write_text("lazy import no_such_module\ndef get_one():\n    return 1\n")
    model.enqueue_replies(make_text_reply("Done."))
    assert cli("--tools", "user_tools.py", "Hi").stdout == "Done.\n"


def test_user_tool_can_execute_an_import_outside_any_module(cli, model, tmp_path):
    (tmp_path / "user_tools.py").write_text(
        "def get_name():\n    namespace = {}\n    exec('import json', namespace)\n"
        "    return {'name': namespace['json'].__name__}\n"
    )
    model.enqueue_replies(
        make_call_reply("get_name"), lambda body: make_text_reply(get_tool_results(body)[0]["name"])
    )
    assert cli("-q", "--tools", "user_tools.py", "Hi").stdout == "json\n"


@pytest.mark.parametrize("line", ["/time Tokyo", "/meet London, Lima", "/calc 6*7"])
def test_offline_command_loads_no_heavy_library(line):
    assert not {"openai", "pandas", "httpx2"} & list_loaded_modules(line)


def test_client_command_loads_no_tool():
    assert "chat_tools.markets" not in list_loaded_modules("/history")
