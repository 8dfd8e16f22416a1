"""Score any model and strategy on labelled questions, against fake services with made-up data."""

import argparse
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

import tzlocal

from chat_cli import Session
from chat_cli.conversation.storage.store import ConversationStore
from chat_cli.conversation.system_prompt import build_system_prompt, create_turn
from chat_cli.events import Answer, Error, ToolCall
from chat_cli.models.base import ModelRequest
from chat_tools.http.open_meteo import OPEN_METEO
from chat_tools.markets.yahoo.endpoints import YAHOO
from chat_tools.search.engines import SEARCH
from evals.questions import fixtures, labels
from evals.questions.geocoder import serve_geocoding
from evals.questions.labels import Case
from evals.questions.scoring import CORRECT, DECLINED, INCORRECT, Verdict, score_answer
from evals.runs import ResultLog, create_argument_parser, create_settings
from tests.fakes import weather
from tests.fakes.services import FakeServices

type TurnRecord = dict[str, Any]

OUTCOMES = [CORRECT, DECLINED, INCORRECT]


def score_turn(case: Case, turn: TurnRecord) -> TurnRecord:
    """Return `turn` with the kind and label of `case`, and its verdict. A failed turn counts as declined."""
    if turn["failed"]:
        verdict = Verdict(DECLINED, "the turn failed")
    else:
        answered_at = datetime.fromisoformat(turn["answered"])
        verdict = score_answer(case.label, f"{case.question}\n{case.piped_text}", turn["answer"], answered_at)
    return turn | {"kind": case.kind, "label": case.label, "class": verdict.outcome, "reason": verdict.reason}


def read_peak_gigabytes() -> float:
    """Return the peak memory of this process plus that of its largest child that has exited."""
    scopes = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return sum(resource.getrusage(scope).ru_maxrss for scope in scopes) * bytes_per_unit / 1e9


def run_dialogue(session: Session, dialogue: list[Case]) -> Iterator[TurnRecord]:
    """Ask the questions of `dialogue` in a new conversation of `session`, and yield each unscored turn."""
    session.new()
    for service in (YAHOO, OPEN_METEO, SEARCH):
        service.__init__(service.name, {})  # resets the cache and removes the rate limits
    for case in dialogue:
        start_time = time.perf_counter()
        events = list(session.ask(case.question, case.piped_text))
        seconds = time.perf_counter() - start_time
        final_event = events[-1]
        texts = [event.text for event in events if isinstance(event, Answer)]
        if isinstance(final_event, Error):
            texts.append(final_event.message)
        yield {
            "question": case.question,
            "calls": [{event.name: event.arguments} for event in events if isinstance(event, ToolCall)],
            "answer": "\n".join(texts),
            "failed": isinstance(final_event, Error),
            "seconds": round(seconds, 2),
            "answered": datetime.now(UTC).isoformat(timespec="seconds"),
        }


def load_model(session: Session) -> None:
    """Download and load the model of `session` as the REPL does, and wait for one generated step."""
    system_prompt = build_system_prompt(session.settings)
    session.model.warm(ModelRequest(system_prompt, [], session.registry.offered_tools))
    list(session.model.generate_step(ModelRequest("Say OK.", [create_turn("Hello")], tool_choice="none")))


def run_dialogues(options: argparse.Namespace, dialogues: dict[str, list[Case]], log: ResultLog) -> None:
    """Run `dialogues` on the model in `options`, and add the turns and the peak memory to `log`."""
    with (
        tempfile.TemporaryDirectory() as directory,
        patch.dict(weather.ROUTES, {"geocoding-api.open-meteo.com": serve_geocoding}),
        FakeServices(Path(directory)) as services,
        fixtures.extend_fake_markets(),
    ):
        portfolio_path = Path(directory, "holdings.csv")
        portfolio_path.write_text(fixtures.format_portfolio_csv())
        settings = replace(
            create_settings(options),
            home=fixtures.HOME_PLACE,
            watchlist=fixtures.WATCHLIST,
            portfolio=str(portfolio_path),
        )
        with Session(settings) as session:
            session.store = ConversationStore(Path(directory, "conversations.db"))
            load_model(session)  # before the fake proxy is set, which would block the download
            os.environ.update(services.environment, OPENWEATHERMAP_API_KEY="")
            # The tools must not write fake data to the real user's caches.
            session.settings = replace(session.settings, save=False)
            session.registry.preload_libraries(session.context)
            for key, dialogue in dialogues.items():
                log.append_result(key, list(run_dialogue(session, dialogue)))
    log.append_result("peak", max(read_peak_gigabytes(), log.results.get("peak", 0)))


def print_report(turns: list[TurnRecord], peak_gigabytes: float | None) -> None:
    """Print the outcomes of the scored `turns`, in total and by kind, their latency and `peak_gigabytes`."""
    counts = Counter(turn["class"] for turn in turns)
    for outcome in OUTCOMES:
        print(f"{outcome}: {counts[outcome]} of {len(turns)} ({counts[outcome] / len(turns):.1%})")
    print(f"\n{'':12}{'right':>9}{'declined':>9}{'wrong':>9}")
    for kind in labels.QUESTION_KINDS:
        counts = Counter(turn["class"] for turn in turns if turn["kind"] == kind)
        print(f"{kind:12}" + "".join(f"{counts[outcome]:9}" for outcome in OUTCOMES))
    print(f"\nturns that ended in an error, counted as declined: {sum(turn['failed'] for turn in turns)}")
    print(f"median turn: {statistics.median(turn['seconds'] for turn in turns):.2f} s")
    if peak_gigabytes:
        print(f"peak memory, client and embedded model: {peak_gigabytes:.2f} GB")


def use_home_zone() -> None:
    """Give this process the time zone of the simulated user."""
    os.environ.update(TZ=fixtures.HOME_ZONE, LC_ALL="C.UTF-8")
    time.tzset()
    tzlocal.reload_localzone()


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--questions", type=Path, required=True, help="the file of real questions")
    parser.add_argument("--half", required=True, choices=["tuning", "held_out"])
    parser.add_argument("--every", type=int, default=1, help="take only every Nth question or dialogue")
    parser.add_argument("--lines", nargs="+", help="ask these again: lines of the file, or dialogues as d1")
    parser.add_argument("--rescore", action="store_true", help="judge the logged answers, and ask nothing")
    options = parser.parse_args()
    use_home_zone()

    dialogues = labels.load_single_questions(options.half, options.questions)
    dialogues |= labels.load_dialogues(options.half)
    if unknown_keys := set(options.lines or ()) - dialogues.keys():
        parser.error(f"this half has no label for {', '.join(sorted(unknown_keys))}")
    keys = (options.lines or list(dialogues))[:: options.every]
    log = ResultLog(options.half, options.model or options.provider or "default", options)
    pending_dialogues = {key: dialogues[key] for key in keys if options.lines or key not in log.results}
    if pending_dialogues and not options.rescore:
        run_dialogues(options, pending_dialogues, log)

    turns = [
        {"line": key} | score_turn(case, turn)
        for key in keys
        for case, turn in zip(dialogues[key], log.results.get(key, ()), strict=False)
    ]
    if not turns:
        sys.exit(f"{log.path} holds none of these turns.")
    print_report(turns, log.results.get("peak"))
    output_path = log.path.with_suffix(".scored.jsonl")
    output_path.write_text("".join(f"{json.dumps(turn, ensure_ascii=False)}\n" for turn in turns), "utf-8")
    print(f"every turn: {output_path}")


if __name__ == "__main__":
    main()
