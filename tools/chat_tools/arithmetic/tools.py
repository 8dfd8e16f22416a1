"""The calculator tool: exact decimal arithmetic, bounded in size and time."""

from __future__ import annotations

import decimal
import re
from dataclasses import replace

from chat_tools.arithmetic.models import DateCalculation, NumericCalculation
from chat_tools.declare import ToolError
lazy from chat_tools.arithmetic.dates import evaluate_date_expression
lazy from chat_tools.arithmetic.evaluator import evaluate_tree
lazy from chat_tools.parsing.expression_vocabulary import strip_question
lazy from chat_tools.parsing.expressions import parse_expression

MAX_EXPRESSION_LENGTH = 2000
# Guard digits beyond those shown make 1/3*3 equal to 1.
CONTEXT = decimal.Context(prec=60, Emax=999, Emin=-999)
CONTEXT.traps[decimal.Underflow] = True
POSSIBLE_DATE = r"[^\W\d]|:|\d([-/.])\d\d?\1\d"


def calculate(expression: str) -> NumericCalculation | DateCalculation:
    """Exact decimal arithmetic: + - * / ** ( ), 15%, sqrt, round, min, max, abs, ln, log10, exp, average.
    Also 80 + 15%, 5 miles in km, DATE - DATE, DATE + 9 days."""
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise ToolError(
            f"`expression` must have at most {MAX_EXPRESSION_LENGTH:,} characters; got {len(expression):,}."
        )
    try:
        with decimal.localcontext(CONTEXT):
            text = strip_question(expression)
            result = evaluate_date_expression(text) if re.search(POSSIBLE_DATE, text) else None
            result = result or evaluate_tree(text, parse_expression(text))
            return replace(result, expression=expression.strip())
    except ZeroDivisionError:
        raise ToolError("That divides by zero.") from None
    except decimal.Overflow, decimal.Underflow:
        raise ToolError("The result is outside the range 1e-999 to 1e999.") from None
    except decimal.InvalidOperation:
        raise ToolError("That has no defined result among the real numbers.") from None
