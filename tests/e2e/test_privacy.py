"""Which private data the command sends to the model and to services, or writes to an export.

All names and numbers here are made up.
"""

import json
from pathlib import Path

import pytest

from tests.fakes.model import make_calls_reply, make_text_reply
from tests.private_data import IBAN, QUANTITY, SEARCH_REPLY, find_identifiers, get_service_traffic

HOLDINGS_FILES = {
    "account columns": f"""Account Number,Account Name,Symbol,Description,Quantity,Last Price,Current Value
U7654321,Zelda Quillfeather ISA,AAPL,APPLE INC,{QUANTITY},243.18,1171398.06
""",
    "title and footer": f"""Positions for Zelda Quillfeather ...7654321
Name,Quantity,Price,Value
Salesforce,{QUANTITY},271.35,1307092.95
Zelda Quillfeather,12,,
Account holder,Zelda Quillfeather,,
Prepared for,Zelda Quillfeather,,
IBAN,{IBAN},,
""",
    "owner as name": f"Name,Symbol,Shares\nZelda Quillfeather,AAPL,{QUANTITY}\nZelda Quillfeather,KO,1\n",
    "stray rows": f"Symbol,Shares\nAAPL,{QUANTITY}\nU7654321,2\nZelda Quillfeather,7654321\n{IBAN},1\n",
    "list": f"Zelda Quillfeather\nDepot 7654321\n{IBAN}\nAAPL {QUANTITY}\nKO 1\nMSFT 2\n",
    "list with keys": f"Client: Zelda Quillfeather 12\nIBAN {IBAN.replace(' ', '')}\nAAPL {QUANTITY}\n",
    "account title": f"Positions for account Zelda ...321\nSymbol,Quantity\nAAPL,{QUANTITY}\n",
    "bars": f"Account: 7654321 Zelda\nSymbol|Quantity|Price\nAAPL|{QUANTITY}|243\n",
    "list of names": f"Zelda Quillfeather\nAccount 7654321\nSalesforce {QUANTITY}\nDeere 5\nNetflix 3\n",
    "list with a heading": f"Zelda Quillfeather, account 7654321:\nAAPL {QUANTITY}\nKO 5\n",
    "json": json.dumps(
        {"account": "U7654321", "owner": "Zelda", "lots": [{"symbol": "AAPL", "quantity": int(QUANTITY)}]}
    ),
}


@pytest.mark.parametrize("source", ["pipe", "file"])
@pytest.mark.parametrize("layout", HOLDINGS_FILES)
def test_owner_and_account_number_reach_no_model_service_or_export(cli, model, services, layout, source):
    model.enqueue_replies(
        make_calls_reply(("get_portfolio", {}), ("get_weather", {"place": "Smallville"})),
        make_text_reply("Done."),
    )
    if source == "pipe":
        cli("How is this doing?", stdin=HOLDINGS_FILES[layout])
        script = ""
    else:
        Path("Zelda_U7654321_2026.csv").write_text(HOLDINGS_FILES[layout])
        cli("/portfolio", "Zelda_U7654321_2026.csv", "in", "EUR")
        script = "How is this doing?\n/portfolo Zelda_U7654321_2026.csv\n"
    cli("-c", stdin=f"{script}/export out.md\n/export out.json\n")
    exports = [Path(name).read_text() for name in ("out.md", "out.json")]
    assert QUANTITY in str(model.bodies[0])
    assert all(QUANTITY in export for export in exports)
    assert services.find_requests("yahoo")
    assert services.find_requests("geocoding")
    assert find_identifiers([model.bodies, get_service_traffic(services), exports]) == []
    assert QUANTITY not in get_service_traffic(services)


@pytest.mark.parametrize("strategy", ["native", "guided"])
def test_name_of_a_missing_or_empty_holdings_file_does_not_reach_the_model(cli, model, strategy):
    Path("Zelda_U7654321.csv").touch()
    environment = {"CHAT_CLI_PORTFOLIO": "Quillfeather.csv"}
    script = "/portfolio\n/portfolio Zelda_U7654321.csv\nWhat went wrong?\n"
    cli("--strategy", strategy, stdin=script, environment=environment)
    assert model.bodies
    assert find_identifiers(model.bodies) == []


def test_search_in_a_continued_conversation_is_refused_until_trusted(cli, model, services, configure):
    cli("/portfolio", stdin=f"AAPL {QUANTITY}")
    model.enqueue_replies(SEARCH_REPLY, make_text_reply("Done."), SEARCH_REPLY, make_text_reply("Done."))
    [result] = cli("-c", "--json", "Any news?").parse_events("tool_result")
    assert 'trust = ["search_web"]' in result["result"]["error"]
    assert QUANTITY not in get_service_traffic(services)
    configure('trust = ["search_web"]')
    [result] = cli("-c", "--json", "Any news?").parse_events("tool_result")
    assert result["ok"]
