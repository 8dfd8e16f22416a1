"""Run calls against the fake services, and print each turn as a JSON line, for a model to answer.

Each line of standard input is {"question": "...", "calls": [{"TOOL": {ARGUMENTS}}, ...]}.
"""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from chat_cli import Session
from chat_cli.conversation.storage.serialization import serialize_turn
from chat_cli.conversation.system_prompt import create_turn
from chat_cli.settings import Settings
from chat_cli.turns import Call, Step
from chat_tools.http.open_meteo import OPEN_METEO
from chat_tools.markets.yahoo.endpoints import YAHOO
from chat_tools.search.engines import SEARCH
from evals.evaluate import use_home_zone
from evals.questions import fixtures
from tests.fakes.services import FakeServices

HOLDINGS = "Symbol,Shares,Average cost\nAAPL,10,150\nMSFT,4,600\nKO,25,60\nNKE,30,91.5\nNVDA,18,44.2"


def main() -> None:
    use_home_zone()
    with (
        tempfile.TemporaryDirectory() as directory,
        FakeServices(Path(directory)) as services,
        fixtures.extend_fake_markets(),
    ):
        os.environ.update(services.environment, OPENWEATHERMAP_API_KEY="")
        portfolio_path = Path(directory, "holdings.csv")
        portfolio_path.write_text(HOLDINGS)
        settings = Settings(save=False, home=fixtures.HOME_PLACE, watchlist=fixtures.WATCHLIST)
        with Session(replace(settings, portfolio=str(portfolio_path))) as session:
            for request in map(json.loads, sys.stdin):
                for service in (YAHOO, OPEN_METEO, SEARCH):
                    service.__init__(service.name, {})  # removes the rate limits
                calls = [Call(*item) for call in request["calls"] for item in call.items()]
                list(session.executor.run_user_calls(calls, session.context))
                turn = create_turn(request["question"])
                turn.steps.append(Step(calls=calls))
                print(json.dumps({"turn": serialize_turn(turn)}, ensure_ascii=False))


if __name__ == "__main__":
    main()
