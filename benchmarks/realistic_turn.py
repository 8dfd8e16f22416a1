"""An ordinary question with realistic latencies: the prices of two companies, asked for by name."""

import time
from functools import partial
from itertools import cycle

from benchmarks.clients import Client
from benchmarks.environment import END_MARKER, Environment
from benchmarks.measurement import Measurements, measure_run_time
from benchmarks.repl import open_idle_repl
from tests.fakes import markets
from tests.fakes.model import ScriptedReply, make_calls_reply, make_text_reply

MODEL_STEP_SECONDS = 0.6
SERVICE_REQUEST_SECONDS = 0.1
# Only a search can resolve these names. Each question uses new ones, as a user's would.
SYMBOLS_BY_COMPANY = {
    "Salesforce": "CRM",
    "Netflix": "NFLX",
    "Starbucks": "SBUX",
    "Airbnb": "ABNB",
    "Costco": "COST",
    "Walmart": "WMT",
    "Duolingo": "DUOL",
    "Spotify": "SPOT",
    "Adobe": "ADBE",
    "Pfizer": "PFE",
    "Oracle": "ORCL",
    "Intel": "INTC",
    "Microsoft": "MSFT",
    "Nvidia": "NVDA",
    "Tesla": "TSLA",
    "Boeing": "BA",
    "Mastercard": "MA",
    "PepsiCo": "PEP",
    "Exxon": "XOM",
    "Amazon": "AMZN",
}


class RealisticTurn:
    """Asks one client for prices. Each instance has its own cycle of companies, so all get the same ones."""

    def __init__(self, environment: Environment, client: Client) -> None:
        self._environment = environment
        self._client = client
        self._companies = cycle(SYMBOLS_BY_COMPANY)

    def measure_in_repl(self) -> Measurements:
        """Ask a new REPL for two share prices; return the seconds until the first price and the prompt."""
        question, price = self._prepare_question()
        with open_idle_repl(self._client.repl_command, self._client.prompt, idle_seconds=3) as repl:
            start_time = time.perf_counter()
            repl.send_keys(f"{question}\r")
            repl.expect_output(price)
            seconds_to_price = time.perf_counter() - start_time
            repl.expect_output(END_MARKER, self._client.prompt)
            return seconds_to_price, time.perf_counter() - start_time

    def measure_whole_process(self) -> Measurements:
        """Return the wall time in seconds of a client process whose argument asks for two share prices."""
        question, price = self._prepare_question()
        return [measure_run_time([*self._client.question_command, question], expected_text=price)]

    def _prepare_question(self) -> tuple[str, str]:
        """Set the fake servers' replies and delays for a question about the next two companies' prices.

        Return that question, and the first company's price as the answer will show it.
        """
        companies = [next(self._companies) for _ in range(2)]
        self._environment.services.delay_seconds = SERVICE_REQUEST_SECONDS
        self._environment.model.default_reply = partial(_make_reply, companies)
        return f"What are {companies[0]} and {companies[1]} trading at?", _format_price(companies[0])


def _format_price(company: str) -> str:
    """Return the fake share price of the company named `company`, with two decimals."""
    return f"{markets.get_listing(SYMBOLS_BY_COMPANY[company]).price:.2f}"


def _make_reply(companies: list[str], body: dict) -> ScriptedReply:
    """Return the fake model's reply to the request `body`, which asks for the prices of `companies`.

    The reply is the next tool calls that the client's tools require or, once they are done, the answer.
    """
    if any(tool["function"]["name"] == "get_quote" for tool in body["tools"]):
        steps = [[("get_quote", {"symbols": companies})]]
    else:  # llm's price tool takes only symbols
        steps = [
            [("find_symbol", {"company": company}) for company in companies],
            [("get_price", {"symbol": SYMBOLS_BY_COMPANY[company]}) for company in companies],
        ]
    completed_step_count = sum(bool(message.get("tool_calls")) for message in body["messages"])
    if completed_step_count < len(steps):
        return make_calls_reply(*steps[completed_step_count], delay_seconds=MODEL_STEP_SECONDS)
    results = " ".join(message["content"] for message in body["messages"] if message["role"] == "tool")
    assert all(_format_price(company).rstrip("0") in results for company in companies), results
    answer = " ".join(f"{company} is at ${_format_price(company)}." for company in companies)
    return make_text_reply(f"{answer} {END_MARKER}", delay_seconds=MODEL_STEP_SECONDS, chunk_length=100)
