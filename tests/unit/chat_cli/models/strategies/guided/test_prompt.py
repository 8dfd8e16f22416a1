"""The planning prompt of the guided strategy, and its examples."""

import pytest

from chat_cli.models.strategies.guided import grounding
from chat_cli.models.strategies.guided.examples import select_examples
from chat_cli.models.strategies.guided.plans.functions import build_functions
from chat_cli.models.strategies.guided.plans.parser import parse_plan
from chat_cli.models.strategies.guided.prompt import build_planning_prompt, list_stored_dialogs
from chat_cli.tool_calling.tool import Tool
from chat_tools import TOOLS

BUILT_IN_TOOLS = [Tool.from_function(function) for function in TOOLS]
FUNCTIONS = build_functions(BUILT_IN_TOOLS)
DIALOGS = list_stored_dialogs(FUNCTIONS)


def test_prompt_is_independent_of_tool_order():
    assert build_planning_prompt(build_functions(BUILT_IN_TOOLS[::-1])) == build_planning_prompt(FUNCTIONS)


def test_every_example_passes_the_checks_of_a_plan():
    assert len(DIALOGS) > len(BUILT_IN_TOOLS)
    for example in (example for dialog in DIALOGS for example in dialog.examples):
        plan = parse_plan(example.plan, FUNCTIONS)
        source_text = example.text.removesuffix(f"{example.plan}\n")
        assert grounding.find_missing_parameter(plan) is None, example.text
        assert grounding.find_invented_number(plan, source_text) is None, example.text
        assert grounding.find_invented_name(plan, source_text) is None, example.text
        assert plan.pseudo_function or not grounding.describe_unused_tokens(plan, example.question), (
            example.text
        )


def test_examples_call_only_offered_tools():
    functions = build_functions([tool for tool in BUILT_IN_TOOLS if tool.name == "get_time"])
    examples = [example for dialog in list_stored_dialogs(functions) for example in dialog.examples]
    assert any(parse_plan(example.plan, functions).lookups for example in examples)


@pytest.mark.parametrize(
    "question", ["how windy is it in Lima", "what's Netflix trading at", "will it rain in Dublin tomorrow"]
)
def test_plain_lookup_gets_no_further_example(question):
    assert select_examples(DIALOGS, question, "", is_retry=False) == ""


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Can I afford 4 shares of Ford with $60?", "<="),
        ("Did Ford beat the Dow last year?", ".performance >"),
    ],
)
def test_rare_question_gets_an_example_of_its_form(question, expected):
    assert expected in select_examples(DIALOGS, question, "", is_retry=False)
