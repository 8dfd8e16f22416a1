"""Reduces a conversation to the recent questions and plans that a small model receives."""

from collections.abc import Sequence

from chat_cli.models.strategies.guided.plans.functions import FunctionsByName
from chat_cli.models.strategies.guided.prompt import format_call
from chat_cli.models.strategies.guided.questions import is_confirmation, strip_greeting
from chat_cli.turns import Step, Turn
from chat_tools.declare import Use

MAX_QUESTION_LENGTH = 1000
MAX_INLINE_PIPED_LENGTH = 300
MIN_WINDOW_TURN_COUNT = 3
WINDOW_STRIDE_TURN_COUNT = 6
MAX_HISTORY_CALL_COUNT = 4  # per turn
CHAT_PLAN = "chat()"

# The keys of `Step.private`, which is saved.
PLAN_KEY = "planned"  # the text of the plan
REFERENT_KEY = "referent"  # what "that" or "there" means in a follow-up
PROPOSED_KEY = "proposed"  # true if the plan waits for the user's confirmation
CONFIDENCE_KEY = "confidence"


def select_recent_turns(turns: Sequence[Turn]) -> Sequence[Turn]:
    """Return at most the last eight `turns`, and at least three if there are that many.

    The first one changes only every WINDOW_STRIDE_TURN_COUNT turns, so that the KV cache is reused.
    """
    max_start_index = max(0, len(turns) - MIN_WINDOW_TURN_COUNT)
    start_index = max_start_index - max_start_index % WINDOW_STRIDE_TURN_COUNT
    return turns[start_index:]


def format_question(turn: Turn) -> str:
    """Return the question of `turn` truncated and on one line, with a marker in place of long piped text."""
    question = strip_greeting(turn.typed_text[:MAX_QUESTION_LENGTH])
    if turn.document and turn.piped_text:
        question += " [holdings attached]"
    elif len(turn.piped_text) > MAX_INLINE_PIPED_LENGTH:
        question += " [text attached]"
    elif turn.piped_text:
        question += f" [text attached: {turn.piped_text}]"
    return " ".join(question.split())


def collect_visible_text(turns: Sequence[Turn]) -> str:
    """Return the sources of a plan's numbers: the questions, calls and referents of the recent `turns`."""
    texts = []
    for turn in select_recent_turns(turns):
        texts.append(format_question(turn))
        texts += [str(call) for call in turn.calls if call.final_result.ok]
        texts += [str(step.private.get(REFERENT_KEY, "")) for step in turn.steps]
    return " ".join(texts)


def collect_result_text(turns: Sequence[Turn]) -> str:
    """Return the results of the recent `turns`. A model has not seen them, but may know a name's symbol."""
    results = [call.final_result for turn in select_recent_turns(turns) for call in turn.calls]
    return " ".join(result.text for result in results if result.ok)


def find_proposal_step(turns: Sequence[Turn]) -> Step | None:
    """Return the last step before the current turn, if it asks the user to confirm a plan."""
    steps = [step for turn in turns[-2:-1] for step in turn.steps[-1:]]
    return next((step for step in steps if step.private.get(PROPOSED_KEY)), None)


def find_original_question(turns: Sequence[Turn]) -> str:
    """Return the typed text of the last of `turns` or, if that only confirms a plan, of the one before it."""
    is_confirmed = find_proposal_step(turns) and is_confirmation(turns[-1].question)
    return turns[-2 if is_confirmed else -1].typed_text[:MAX_QUESTION_LENGTH]


def list_planned_steps(turn: Turn) -> list[Step]:
    """Return the steps of `turn` that start a plan: the first one, and any repair."""
    return [step for step in turn.steps if step.private.get(PLAN_KEY)]


def is_chat_turn(turn: Turn) -> bool:
    return any(step.private.get(PLAN_KEY) == CHAT_PLAN for step in turn.steps)


def build_planning_turns(turns: Sequence[Turn], functions: FunctionsByName) -> list[Turn]:
    """Return the recent `turns` as prompt history: each question, answered by its plan.

    Calls are written with their names in `functions`. The last turn is left unanswered.
    """
    planning_turns = []
    for turn in select_recent_turns(turns):
        plan_text = _format_plan(turn, functions)
        if referent := turn.steps and turn.steps[-1].private.get(REFERENT_KEY):
            plan_text += f"\n# {' '.join(str(referent).split())}"
        planning_turns.append(Turn(format_question(turn), "", "", [Step(plan_text)]))
    if planning_turns:
        planning_turns[-1].steps = []
    return planning_turns


def _format_plan(turn: Turn, functions: FunctionsByName) -> str:
    """Return the plan of `turn`, or else its last calls as one, or "chat()" if it has none.

    A failed turn keeps only the subjects of its calls, because a small model would copy a refused argument.
    A tool that has a `guide.covered_by` is replaced by the tool named there.
    """
    planned_steps = list_planned_steps(turn)
    if planned_steps and not turn.has_failed:
        return str(planned_steps[-1].private[PLAN_KEY])
    guides = {function.tool.name: function.tool.guide for function in functions.values()}
    formatted_calls = []
    for call in turn.calls[-MAX_HISTORY_CALL_COUNT:]:
        if guide := guides.get(call.name):
            arguments = {
                key: value
                for key, value in call.arguments.items()
                if key in guide.quoted or not turn.has_failed
            }
            formatted_calls.append(format_call(functions, Use(guide.covered_by or call.name, arguments)))
    return "; ".join(dict.fromkeys(filter(None, formatted_calls))) or CHAT_PLAN
