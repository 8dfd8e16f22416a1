"""Score a model on evenly spaced cases of the Berkeley Function Calling Leaderboard (Apache 2.0)."""

import json
import re
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from itertools import permutations
from typing import Any

from chat_cli.conversation.system_prompt import build_system_prompt, create_turn
from chat_cli.errors import ChatError
from chat_cli.events import Text
from chat_cli.models.base import Model, ModelRequest
from chat_cli.models.factory import create_model
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import Call
from evals.runs import OUTPUT_DIRECTORY, ResultLog, create_argument_parser, create_settings

DATA_REQUIREMENT = "bfcl-eval==2026.3.23"
WHEEL_GLOB = "bfcl_eval-*.whl"
CATEGORIES = ["multiple", "simple_python", "parallel", "irrelevance"]
JSON_SCHEMA_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
MAX_TEXT_LENGTH = 100  # a reply that reaches this length without a call counts as making none


def read_dataset(name: str) -> list[Any]:
    """Return the records of the data file `name` in the bfcl-eval wheel, which is downloaded on first use."""
    if not any(OUTPUT_DIRECTORY.glob(WHEEL_GLOB)):
        command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", OUTPUT_DIRECTORY]
        subprocess.run([*command, DATA_REQUIREMENT], check=True)
    with zipfile.ZipFile(next(OUTPUT_DIRECTORY.glob(WHEEL_GLOB))) as wheel:
        return list(map(json.loads, wheel.read(f"bfcl_eval/data/{name}.json").splitlines()))


def convert_schema(schema: Any) -> Any:
    """Return `schema` with BFCL's type names replaced by JSON Schema's, at every depth."""
    if not isinstance(schema, dict):
        return schema
    converted = {key: convert_schema(value) for key, value in schema.items()}
    if isinstance(type_name := schema.get("type"), str):
        converted["type"] = JSON_SCHEMA_TYPES.get(type_name, type_name)
    return converted


def create_tool(function: dict[str, Any]) -> Tool:
    """Return a tool, never executed, for BFCL's declaration `function`."""
    name = function["name"].replace(".", "_")
    return Tool.from_schema(name, function["description"], convert_schema(function["parameters"]), dict)


def generate_calls(model: Model, system_prompt: str, case: dict[str, Any]) -> list[Call]:
    """Return the tool calls in `model`'s first response to the BFCL test `case`.

    Return an empty list if the response's text reaches MAX_TEXT_LENGTH characters.
    """
    tools = [create_tool(function) for function in case["function"]]
    turn = create_turn(case["question"][0][-1]["content"])
    text_length = 0
    with closing(model.generate_step(ModelRequest(system_prompt, [turn], tools))) as events:
        try:
            while text_length < MAX_TEXT_LENGTH:
                event = next(events)
                if isinstance(event, Text):
                    text_length += len(event.text)
        except StopIteration as stop:
            return list(stop.value.calls)
    return []


def matches_value(actual: Any, expected: Any) -> bool:
    """Compare `actual` with `expected` as BFCL does, ignoring case, spaces and punctuation in strings."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and matches_arguments(actual, expected)
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(map(matches_value, actual, expected, strict=True))
        )
    if isinstance(expected, str) and isinstance(actual, str):
        actual, expected = (re.sub(r"[ ,./\-_*^]", "", text).lower() for text in (actual, expected))
    return bool(actual == expected) and isinstance(actual, bool) == isinstance(expected, bool)


def matches_arguments(arguments: dict[str, Any], accepted_values: dict[str, list[Any]]) -> bool:
    """Return whether each of `arguments` is among its `accepted_values`, where "" allows an omission."""
    if not arguments.keys() <= accepted_values.keys():
        return False
    return all(
        any(matches_value(arguments[name], value) for value in values) if name in arguments else "" in values
        for name, values in accepted_values.items()
    )


def matches_ground_truth(calls: list[Call], ground_truth: list[dict[str, Any]]) -> bool:
    """Return whether `calls`, in some order, are exactly the calls that `ground_truth` accepts."""
    expected_calls = [
        (name.replace(".", "_"), accepted_values)
        for entry in ground_truth
        for name, accepted_values in entry.items()
    ]
    return len(calls) == len(expected_calls) and any(
        all(
            call.name == name and matches_arguments(call.arguments, accepted_values)
            for call, (name, accepted_values) in zip(permutation, expected_calls, strict=True)
        )
        for permutation in permutations(calls)
    )


def run_case(
    model: Model, system_prompt: str, case: dict[str, Any], ground_truth: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return the log record of `model` on `case`. A ChatError is recorded as an incorrect result."""
    start_time = time.perf_counter()
    try:
        calls = generate_calls(model, system_prompt, case)
        result = {"right": matches_ground_truth(calls, ground_truth), "calls": list(map(str, calls))}
    except ChatError as error:
        result = {"right": False, "error": str(error)}
    return result | {"seconds": round(time.perf_counter() - start_time, 1)}


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--categories", nargs="+", default=CATEGORIES, choices=CATEGORIES)
    parser.add_argument("--cases", type=int, default=40)
    parser.add_argument("--offset", type=int, default=0, help="shift to other cases, for tuning")
    options = parser.parse_args()
    settings = create_settings(options)
    with closing(create_model(settings, None)) as model:
        log = ResultLog("bfcl", model.name, options)
        for category in options.categories:
            cases = read_dataset(f"BFCL_v4_{category}")
            answers = [] if category == "irrelevance" else read_dataset(f"possible_answer/BFCL_v4_{category}")
            ground_truths = {answer["id"]: answer["ground_truth"] for answer in answers}
            sample = [
                cases[index * len(cases) // options.cases + options.offset] for index in range(options.cases)
            ]
            for case in sample:
                if case["id"] not in log.results:
                    ground_truth = ground_truths.get(case["id"], [])
                    result = run_case(model, build_system_prompt(settings), case, ground_truth)
                    log.append_result(case["id"], result)
            correct_count = sum(log.results[case["id"]]["right"] for case in sample)
            accuracy = correct_count / len(sample)
            print(f"{category}: {correct_count} of {len(sample)} ({accuracy:.0%})", flush=True)


if __name__ == "__main__":
    main()
