"""Provider errors: which are retried, and what is reported for the others."""

import socket
import time
from types import SimpleNamespace

import pytest

from chat_cli.events import Error, Notice
from tests.fakes.http import Response
from tests.fakes.model import make_error_response
from tests.helpers import filter_events, get_answer, get_error_message

RETRY_NOW_HEADERS = {"Retry-After": "0"}


def test_temporary_errors_are_retried_with_notice_after_delay(session, model, monkeypatch):
    sleep_durations = []
    fake_time = SimpleNamespace(sleep=sleep_durations.append, perf_counter=time.perf_counter)
    monkeypatch.setattr("chat_cli.models.http.endpoint.time", fake_time)
    model.enqueue_replies(
        make_error_response(429, "Slow down", {"Retry-After": "7"}),
        Response("<h1>Bad gateway</h1>", 502),
        Response(None),
    )
    events = list(session.ask("Hi"))
    notice_endings = [notice.text.rpartition("; ")[2] for notice in filter_events(Notice, events)]
    assert notice_endings == ["retrying in 7 s.", "retrying in 1 s.", "retrying in 2 s."]
    assert sleep_durations == [7, 1, 2]
    assert get_answer(events) == "OK."


@pytest.mark.parametrize(
    ("response", "remedy", "is_permanent"),
    [
        (make_error_response(429, "No.", RETRY_NOW_HEADERS, type="insufficient_quota"), "add credit", True),
        (
            make_error_response(429, "No.", RETRY_NOW_HEADERS, code="org_spend_limit_exceeded"),
            "add credit",
            True,
        ),
        (Response({"error": "Depleted"}, 402), "add credit", True),
        (Response({"detail": "Unauthorized"}, 401), "set CHAT_CLI_API_KEY", True),
        (Response([{"error": {"message": "API key not valid."}}], 400), "set CHAT_CLI_API_KEY", True),
        (make_error_response(404, "No such model"), "check --model", True),
        (make_error_response(400, "Model Not Exist"), "check --model", True),
        (
            make_error_response(400, "The supported API model names are a or b, but you passed c."),
            "check --model",
            True,
        ),
        (Response({"object": "error", "message": "Invalid model: x"}, 400), "check --model", True),
        (make_error_response(400, "a/b is not a valid model ID"), "check --model", True),
        (make_error_response(400, "The model `a-3.1` does not exist."), "check --model", True),
        (make_error_response(400, "It is gone.", code="model_decommissioned"), "check --model", True),
        (make_error_response(403, "Country, region, or territory not supported"), "refused access", True),
        (make_error_response(403, "Your input was flagged"), "content policy", False),
        (
            make_error_response(429, "No.", details=[{"quotaId": "GenerateRequestsPerDayPerProject"}]),
            "wait a day",
            True,
        ),
        (make_error_response(400, "Odd"), "Odd", False),
        (make_error_response(429, "Later", {"Retry-After": "3600"}), "wait of 3,600 s", False),
    ],
)
def test_non_retryable_error_reports_remedy(session, model, response, remedy, is_permanent):
    model.enqueue_replies(response)
    [error] = filter_events(Error, session.ask("Hi"))
    assert remedy in error.message
    assert error.permanent == is_permanent
    assert len(model.bodies) == 1


def test_retry_delay_in_response_body_is_used(session, model, monkeypatch):
    sleep_durations = []
    monkeypatch.setattr("chat_cli.models.http.endpoint.time", SimpleNamespace(sleep=sleep_durations.append))
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34s"}]
    model.enqueue_replies(
        Response([{"error": {"code": 429, "message": "You exceeded your quota.", "details": details}}], 429),
        make_error_response(429, "Rate limit reached. Please try again in 250ms."),
    )
    assert get_answer(session.ask("Hi")) == "OK."
    assert sleep_durations == [34, 0.25]


def test_request_over_token_rate_limit_is_trimmed(session, model):
    list(session.ask("An old question"))
    model.enqueue_replies(
        make_error_response(
            429, "Request too large for gpt-6-luna on tokens per min", code="rate_limit_exceeded"
        )
    )
    assert get_answer(session.ask("Hi")) == "OK."
    assert ["An old question" in str(body) for body in model.bodies[1:]] == [True, False]


def test_unreachable_server_reports_remedy(new_session, monkeypatch):
    monkeypatch.setattr("chat_cli.models.http.endpoint.BACKOFF_SECONDS", (0,))
    with socket.socket() as bound_socket:  # never listens, so connections are refused
        bound_socket.bind(("127.0.0.1", 0))
        session = new_session(base_url=f"http://127.0.0.1:{bound_socket.getsockname()[1]}/v1")
        message = get_error_message(session.ask("Hi"))
    assert message.endswith("is unreachable; check the connection and the address.")


def test_rejected_parameter_is_omitted_from_later_requests(session, model):
    model.enqueue_replies(
        Response({"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs"}]}, 422)
    )
    assert [get_answer(session.ask("Hi")) for _ in range(2)] == ["OK.", "OK."]
    assert ["stream_options" in body for body in model.bodies] == [True, False, False]


@pytest.mark.parametrize("error", [RuntimeError("stray"), OSError(24, "stray"), ValueError("stray")])
@pytest.mark.parametrize("function_path", ["client.dump_redacted_json", "stream.split_unfinished_secret"])
def test_unexpected_request_error_reports_its_own_cause(session, monkeypatch, function_path, error):
    def raise_error(*args):
        raise error

    monkeypatch.setattr(f"chat_cli.models.http.{function_path}", raise_error)
    events = list(session.ask("Hi"))
    assert f"failed ({type(error).__name__}: {error})" in get_error_message(events)
    assert filter_events(Notice, events) == []  # not retried
