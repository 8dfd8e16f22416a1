"""A precedence-climbing parser of arithmetic, driven by the rules in expressions.grammar."""

from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from chat_tools.declare import ToolError
from chat_tools.parsing.expression_tokens import END, AmbiguousExpressionError, Token, tokenize_expression

MAX_NESTING_DEPTH = 100
UNIT_OPERATIONS = ("unit", "unit/", "unit**")


class ExpressionSyntaxError(ToolError):
    """No rule of the grammar accounts for a token."""


class Node(NamedTuple):
    operation: str
    operands: tuple[Node, ...] = ()
    token: Token = END  # of a number or a unit
    is_rate: bool = False  # 1, a percentage, or a sum of those


class Match(NamedTuple):
    node: Node
    end: int  # the index of the next token


class Rule(NamedTuple):
    level: int
    pattern: list[str]
    result: str


def _load_grammar() -> tuple[dict[str, int], list[Rule]]:
    """Return the precedence levels by name, and the rules."""
    levels: dict[str, int] = {}
    rules = []
    for line in Path(__file__).with_suffix(".grammar").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            levels[line.strip("[]")] = len(levels)
        elif not line.startswith("#"):
            pattern, result = line.split(" => ")
            rules.append(Rule(len(levels) - 1, pattern.split(), result))
    return levels, rules


def _is_value(node: Node) -> bool:
    return node.operation not in (*UNIT_OPERATIONS, "targets", "convert", "percentage")


LEVELS, RULES = _load_grammar()
RIGHT_ASSOCIATIVE_LEVELS = (LEVELS["power"], LEVELS["fraction"])
TERMINALS = {word for rule in RULES for item in rule.pattern for word in item.rstrip("?").split("|")}
TERMINALS |= {terminal.removesuffix("(") for terminal in TERMINALS} - {""}
# Operands that are one token, by letter. L is a list of values.
LITERALS = {"N": "number", "M": "number", "K": "number", "D": "denominator", "W": "unit"}
# The other operands: their letters, their level (by default, the next above the rule's) and their condition.
OPERAND_TYPES: list[tuple[str, str, Callable[[Node], bool]]] = [
    ("AB", "", _is_value),
    ("EG", "sentence", _is_value),
    ("Y", "postfix", _is_value),
    ("X", "postfix", lambda node: node.operation in ("number", "negate")),
    ("P", "postfix", lambda node: node.operation == "%"),
    ("F", "", lambda node: node.operation in ("%", "/") or 0 < node.token.value < 1),
    ("QR", "", lambda node: node.operation in ("quantity", "compound")),
    ("T", "targets", lambda node: node.operation in (*UNIT_OPERATIONS, "targets")),
    ("U", "unit", lambda node: node.operation in UNIT_OPERATIONS),
    ("V", "unit_power", lambda node: node.operation in UNIT_OPERATIONS),
]
OPERANDS = {letter: (level, accepts) for letters, level, accepts in OPERAND_TYPES for letter in letters}
INFIX_RULES = [rule for rule in RULES if rule.pattern[0] in OPERANDS]
PREFIX_RULES = [rule for rule in RULES if rule.pattern[0] not in OPERANDS]


def parse_expression(text: str) -> Node:
    """Return the syntax tree of `text`. Raises ExpressionSyntaxError unless every token is in it."""
    tokens = tokenize_expression(text, TERMINALS)
    parser = _Parser(tokens, {})
    match = parser.parse(0, 0)
    if match and match.end == len(tokens) and match.node.operation not in (*UNIT_OPERATIONS, "targets"):
        return match.node
    index = parser.furthest_index
    if parser.get_token(0).kind == "unit":
        index = 0
    elif match and parser.get_token(match.end).kind in ("number", ",", "and"):
        # Rules look past these tokens, which are no operators. An unknown word before one is the cause.
        index = match.end - (tokens[match.end - 1].kind == "unit")
    elif match and index == len(tokens) and tokens[-1].kind == "number":
        index = match.end
    token = parser.get_token(index)
    cause = f"of “{token.text[:40]}”" if token is not END else "it is incomplete"
    raise ExpressionSyntaxError(
        f"That is not arithmetic that I can read, because {cause}; write it like 15% * (80 + 5)."
    )


def _build_node(operation: str, operands: list[Node]) -> Node:
    """Apply the desk calculator's rule: 80 + 15% is 80 * (1 + 15%), but rates add, as in 1 + 5% - 2%."""
    if operation in ("+", "-") and operands[1].operation == "%" and not operands[0].is_rate:
        one = Node("number", token=Token("number", "1", Decimal(1)))
        return Node("*", (operands[0], Node(operation, (one, operands[1]))))
    is_rate = operation == "%" or (operation == "/" and operands[0].operation == "%")
    is_rate |= operation in ("+", "-", "negate") and all(operand.is_rate for operand in operands)
    return Node(operation, tuple(operands), is_rate=is_rate)


class _Parser:
    """Memoizes by token index and level, so that trying several rules does not repeat work."""

    def __init__(self, tokens: list[Token], bindings: dict[str, Node]) -> None:
        self._tokens = tokens
        self._bindings = bindings  # the operands, when `tokens` are the result of a rule
        self._matches: dict[tuple[int, int], Match | None] = {}
        self._depth = 0
        self.furthest_index = 0

    def get_token(self, index: int) -> Token:
        self.furthest_index = max(self.furthest_index, index)
        return self._tokens[index] if index < len(self._tokens) else END

    def parse(self, index: int, level: int) -> Match | None:
        """Return the longest expression at token `index` whose operators are at `level` or above."""
        if (index, level) in self._matches:
            return self._matches[index, level]
        self._depth += 1
        if self._depth > MAX_NESTING_DEPTH:
            raise ExpressionSyntaxError(f"An expression can nest at most {MAX_NESTING_DEPTH} levels deep.")
        # A sign or a function can start any operand except a unit.
        prefix_level = min(level, LEVELS["unary"]) if level < LEVELS["targets"] else level
        match = self._match_longest(PREFIX_RULES, prefix_level, index) or self._match_token(index)
        while match and (longer := self._match_longest(INFIX_RULES, level, match.end, match.node)):
            match = longer
        self._depth -= 1
        self._matches[index, level] = match
        return match

    def _match_token(self, index: int) -> Match | None:
        token = self.get_token(index)
        if token.kind in self._bindings:
            return Match(self._bindings[token.kind], index + 1)
        if token.kind not in ("number", "unit"):
            return None
        return Match(Node(token.kind, token=token, is_rate=token.value == 1), index + 1)

    def _match_longest(
        self, rules: list[Rule], level: int, index: int, left: Node | None = None
    ) -> Match | None:
        matches = [self._match_rule(rule, index, left) for rule in rules if rule.level >= level]
        return max(filter(None, matches), key=lambda match: match.end, default=None)

    def _match_rule(self, rule: Rule, index: int, left: Node | None) -> Match | None:
        """Match `rule` at token `index`. An infix rule's first operand is `left`."""
        first_terminal = self.get_token(index).kind
        if left and not OPERANDS[rule.pattern[0]][1](left):
            return None
        operands = {rule.pattern[0]: left} if left else {}
        for item in rule.pattern[len(operands) :]:
            if item.isupper():
                if not (match := self._match_operand(item, index, rule)):
                    return None
                operands[item], index = match
            elif self.get_token(index).kind in item.rstrip("?").split("|"):
                index += 1
            elif not item.endswith("?"):
                return None
        return Match(_build_result(rule.result, operands, first_terminal.removesuffix("(")), index)

    def _match_operand(self, letter: str, index: int, rule: Rule) -> Match | None:
        if letter == "L":
            return self._match_list(index)
        if letter in LITERALS:
            token = self.get_token(index)
            node = Node("unit" if letter == "W" else "number", token=token)
            return Match(node, index + 1) if token.kind == LITERALS[letter] else None
        if letter == "R" and self.get_token(index).kind != "number":  # "+ 3 in" does not continue "5 ft"
            return None
        level_name, accepts = OPERANDS[letter]
        default_level = rule.level if rule.level in RIGHT_ASSOCIATIVE_LEVELS else rule.level + 1
        match = self.parse(index, LEVELS.get(level_name, default_level))
        return match if match and accepts(match.node) else None

    def _match_list(self, index: int) -> Match | None:
        end = index
        while self.get_token(end).kind == "number":
            end += 1
        is_spaced = end == len(self._tokens)  # as in "sum of 1 2 3"
        if is_spaced and any("_" in token.text for token in self._tokens[index:]):
            raise AmbiguousExpressionError("A space could group digits or separate numbers; use commas.")
        items = []
        while (item := self.parse(index, LEVELS["sum"])) and _is_value(item.node):
            items.append(item.node)
            is_separated = self.get_token(item.end).kind in (",", "and")
            index = item.end + is_separated
            if not (is_separated or is_spaced) or self.get_token(index).kind in ("then", "end"):
                return Match(Node("list", tuple(items)), item.end)
        return None


def _build_result(result: str, operands: dict[str, Node], function: str) -> Node:
    """Return the node for a rule's `result`, given its `operands` by letter."""
    if result.startswith("!"):
        raise AmbiguousExpressionError(result[1:])
    if result == "call_degrees":
        result = f"{function}( {next(iter(operands))} * pi / 180 )"
    if not any(map(str.isupper, result)):
        arguments = operands["L"].operands if "L" in operands else operands.values()
        return _build_node(function if result == "call" else result, list(arguments))
    words = result.split()
    tokens = [Token("number", word, Decimal(word)) if word.isdigit() else Token(word, word) for word in words]
    match = _Parser(tokens, operands).parse(0, 0)
    assert match and match.end == len(tokens), result
    return match.node
