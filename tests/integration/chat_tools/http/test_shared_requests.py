"""A call's outcome does not depend on another call that shares its request."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chat_tools import get_quote
from chat_tools.context import ToolContext, use_context
from chat_tools.declare import ToolError
from chat_tools.http.service import RequestBatcher, Service
from chat_tools.markets.yahoo.endpoints import YAHOO

JOIN_DELAY_SECONDS = 0.2  # time for a second call to join the first call's request


class BackgroundCall:
    """Runs `function` on a thread, with a context that can be cancelled as the executor's is."""

    def __init__(self, function):
        self.is_cancelled = False
        self.queued = threading.Event()
        self.future = ThreadPoolExecutor(1).submit(self._run, function)

    def _run(self, function):
        with use_context(ToolContext(can_write_files=False, on_wait=self._report_wait)):
            return function()

    def _report_wait(self, service_name, seconds):
        if self.is_cancelled:
            raise ToolError("The call was stopped.")
        if seconds:
            self.queued.set()


def test_shared_quote_survives_the_cancellation_of_its_queued_owner(services):
    get_quote(["AAPL"])  # imports yfinance
    YAHOO.__init__(YAHOO.name, {2: 1})
    get_quote(["DE"])
    owner = BackgroundCall(lambda: get_quote(["CRM"]))
    assert owner.queued.wait(20)
    waiter = BackgroundCall(lambda: get_quote(["CRM"]))
    assert waiter.queued.wait(20)
    owner.is_cancelled = True
    assert waiter.future.result(20)["quotes"][0]["price"] == 271.35
    assert "stopped" in str(owner.future.exception(20))
    assert [request.query["symbols"] for request in services.find_requests("/v7/")] == ["AAPL", "DE", "CRM"]


def test_cancelled_call_does_not_send_its_queued_request():
    service = Service("Example", {100: 1})
    sent_keys = []
    service.fetch("first", 0, dict)
    call = BackgroundCall(lambda: service.fetch("second", 0, lambda: sent_keys.append("second")))
    assert call.queued.wait(20)
    call.is_cancelled = True
    assert "stopped" in str(call.future.exception(20))
    assert sent_keys == []


@pytest.mark.parametrize("error", [ToolError("The call was stopped."), KeyboardInterrupt()])
@pytest.mark.parametrize("mechanism", ["service", "batcher"])
def test_request_is_repeated_if_its_owner_stops_while_running_it(mechanism, error):
    started = threading.Event()
    stopped = threading.Event()

    def run_step():
        if not started.is_set():
            started.set()
            stopped.wait(20)
            raise error
        return "reply"

    service = Service("Example", {})
    batcher = RequestBatcher(run_step, 10)

    def fetch_reply():
        if mechanism == "service":
            return service.fetch("key", 60, run_step)
        return batcher.submit("question", ["item"], lambda items: "reply")

    owner = BackgroundCall(fetch_reply)
    assert started.wait(20)
    waiter = BackgroundCall(fetch_reply)
    time.sleep(JOIN_DELAY_SECONDS)
    owner.is_cancelled = isinstance(error, ToolError)
    stopped.set()
    assert waiter.future.result(20) == "reply"
    assert owner.future.exception(20) == error
