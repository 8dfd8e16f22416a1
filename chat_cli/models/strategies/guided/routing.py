"""Overrides a plan that would search for, or decline, what only the conversation can answer."""

from collections.abc import Sequence

from chat_cli.models.strategies.guided import history, questions
from chat_cli.models.strategies.guided.answers import is_unexplained_decline
from chat_cli.models.strategies.guided.plans.nodes import Lookup, Plan, list_literals
from chat_cli.turns import Turn


def should_chat_instead(plan: Plan, turns: Sequence[Turn]) -> bool:
    """Return whether free text should replace `plan` as the answer to the last of `turns`."""
    if searches := [lookup for lookup in plan.lookups if lookup.function.tool.guide.sends_free_text]:
        return _is_private_search(searches, turns)
    if plan.pseudo_function == "cannot" and turns[-1].piped_text and not turns[-1].document:
        return True  # its reason is a guess, since the plan has not seen a long text
    if plan.pseudo_function != "ask" and not is_unexplained_decline(plan):
        return False
    has_chatted = any(map(history.is_chat_turn, turns))
    return _has_piped_text(turns) or (has_chatted and questions.is_about_user(turns[-1].typed_text))


def _is_private_search(searches: Sequence[Lookup], turns: Sequence[Turn]) -> bool:
    *earlier_questions, question = [turn.typed_text for turn in turns]
    if _has_piped_text(turns) and not questions.is_search_request(question):
        return True
    arguments = [argument for search in searches for argument in search.arguments.values()]
    query = " ".join(str(literal) for argument in arguments for literal in list_literals(argument))
    return questions.is_private_query(query, question, earlier_questions)


def _has_piped_text(turns: Sequence[Turn]) -> bool:
    return any(turn.piped_text and not turn.document for turn in history.select_recent_turns(turns))
