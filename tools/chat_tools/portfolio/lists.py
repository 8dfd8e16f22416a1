"""Converts a typed list of holdings, with lines such as "AAPL,10,150" or "Apple: 10", to a table."""

import csv
import re

from chat_tools.declare import ToolError
from chat_tools.portfolio.cells import COUNT_WORDS, is_empty, is_number, parse_currency
from chat_tools.portfolio.personal_data import has_account_number, is_personal_line
from chat_tools.portfolio.sections import is_excluded_section
from chat_tools.portfolio.tables import Row, Table

# "Cost" is the number after a quantity. "Unit cost" is one that the line marks as such, with "@" or "each".
HEADER = ["Holding", "Quantity", "Cost", "Unit cost", "Date", "Currency"]
COST_MARKERS = {"@", "at", "each", "×", "à", "zu"}
FILLERS = (
    COUNT_WORDS - {"x", "sh", "st"}
    | {"Stück", "Aktien"}
    | COST_MARKERS
    | {"cost", "avg", "bought", "-", "–", "—"}
)
HEADING_NUMBER_PATTERN = r"(?i)\b40[13]\(?[kb]\b|\([^()]*\b20\d\d\)$"  # "401k" or "Stocks (Jan 2027)"
DATE_PATTERN = r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}"
MARKUP_PATTERN = r"^\s*([-*•+]|\d+[.)](?= .*\d))\s+(\[x\] )?"
# A comment that may change the meaning of its entry remains, so that the entry is refused.
COMMENT_PATTERN = (
    r"(?i) (#|//) (?!.*\b(sold|gave|closed|short|watch\w*|wish\w*|to buy|not|unvested|options?)\b).*"
)
# A label that is not only a name: it has markup or a date, or says something about the holding.
INVALID_LABEL_PATTERN = (
    r"""[{}<>\[\]"%]|\d[-/.:]\d+[-/.:]\d|(\S+ ){8}|\b(sold|sell|short|buy|not|no|want)\b """
)
NOT_AN_ENTRY = "it is not a holding and its quantity, as in “AAPL 10”"
MAX_ENTRY_COUNT = 20_000


def parse_list(text: str) -> Table | None:
    """Return the entries and headings of `text`, or None if most of its lines are something else."""
    table = Table(HEADER, delimiter=";" if ";" in text else ",")
    lines = re.sub(COMMENT_PATTERN, "", re.sub(" +", " ", text)).split("\n")
    lines = [re.sub(MARKUP_PATTERN, "", line).strip(" \t,;") for line in lines]
    entry_count = 0
    for line_number, line in enumerate(_strip_row_numbers(lines), 1):
        has_digit = bool(re.search(r"\d", re.sub(HEADING_NUMBER_PATTERN, "", line)))
        if line.startswith("#") and has_digit and is_excluded_section(line):
            table.rows.append(Row(line_number, [line], NOT_AN_ENTRY))  # "# sold in 2025" may be a heading
        if not re.search(r"\w", line) or (line.startswith("#") and has_digit):
            continue
        if is_personal_line(line):
            if has_digit and not has_account_number(line):  # it may contain a holding too
                table.rows.append(Row(line_number, [line], NOT_AN_ENTRY))
        elif not table.rows and not has_digit and re.search(r"[,;\t]|^\[", line):
            return None  # the header of some other table, or of settings
        elif line.endswith(":") or not has_digit:
            table.rows.append(Row(line_number, [line]))
        else:
            entries = [_parse_entry(part) for part in re.split(r"[,;] | and ", line)]
            for entry in entries if all(entries) else [_parse_entry(line)]:
                table.rows.append(Row(line_number, entry or [line], "" if entry else NOT_AN_ENTRY))
                entry_count += bool(entry)
        if entry_count > MAX_ENTRY_COUNT:
            raise ToolError(f"A list of holdings can have at most {MAX_ENTRY_COUNT:,} entries.")
    return table if entry_count and entry_count >= sum(bool(row.error) for row in table.rows) else None


def _strip_row_numbers(lines: list[str]) -> list[str]:
    """Return `lines` without a first column that counts them, as in "1,AAPL,10" and "2,MSFT,5"."""
    pattern = re.compile(r"(\d+)[ ,;\t|]+(?=[^\d@$€£]+\d[^@$€£]*$)(?!.*(?:shares?|\bat\b|\bx\b))")
    numbers = [int(match[1]) for line in lines if (match := pattern.match(line))]
    if len(numbers) > 1 and numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        return [line[match.end() :] if (match := pattern.match(line)) else line for line in lines]
    return lines


def _tokenize_entry(line: str) -> list[str]:
    if re.search(r"[;\t|]", line):
        return [cell.strip(' "') for cell in re.split(r"[;\t|]", line.strip("|"))]
    if match := re.fullmatch(r"(.+?)\s*(?::\s|=\s|[:=](?=[\d.,]+(?:\s|$)))(.*)", line):
        return [match[1], *_split_tokens(match[2])]
    first_cell, comma, _ = line.partition(",")
    last_word = first_cell.rpartition(" ")[2]
    is_csv = ", " not in line and (first_cell == last_word or not is_number(last_word))
    is_csv &= not (first_cell.startswith(("$", "€", "£")) and is_number(line.split()[0]))  # "$1,200 cash"
    if comma and (is_csv or line.startswith('"')):
        return [cell.strip() for cell in next(csv.reader([line], skipinitialspace=True))]
    return _split_tokens(line)


def _split_tokens(text: str) -> list[str]:
    text = re.sub(r"(?i)^(I|we) (own|have|hold) |(?<=shares) (of|in)\b|(?<=share) of\b", "", text)
    text = re.sub(r"(?i)(?<=\d) (acciones|actions|azioni|ações) d[ei] (.+?)( a(?= \d)|$)", r" \2", text)
    text = re.sub(r", |(?<=[^\d\s]),|(?<=\s)x(?=\s?\d)|(?<=\d) (x|sh) ", " ", text).replace("@", " @ ")
    return re.sub(r"(?<=\d) ([$€£])(?!\d)", r"\1", text).removesuffix(".").split()


def _parse_entry(line: str) -> list[str] | None:
    """Return the cells of `line` under HEADER, or None unless they account for all of its tokens."""
    tokens = _tokenize_entry(line)
    # An invalid quantity must not become part of the name, which would make the cost the quantity.
    second_token = "x" if len(tokens) < 2 or tokens[1] in FILLERS else tokens[1]
    if is_empty(second_token) or re.match(r"#|(?i:nan|inf|infinity)$|[a-z~]+ ?[\d.,]+$", second_token):
        return None
    if "shares cost" in line:  # that may be the cost of all
        return None
    has_cost_marker = not COST_MARKERS.isdisjoint(tokens)
    tokens = [token for token in tokens if token not in FILLERS and not is_empty(token)]  # COST is a symbol
    date = tokens.pop() if len(tokens) > 2 and re.fullmatch(DATE_PATTERN, tokens[-1]) else ""
    if len(tokens) > 2 and parse_currency(tokens[-1]) and is_number(tokens[-2]):
        tokens[-2:] = [" ".join(tokens[-2:])]
    shape = "".join("9" if is_number(token) else "a" for token in tokens)
    if not (match := re.fullmatch(r"(a|a.*a)99?", shape) or re.fullmatch(r"9(a+)9?", shape)):
        return None
    names = tokens[match.start(1) : match.end(1)]
    quantity, cost, *_ = [*tokens[: match.start(1)], *tokens[match.end(1) :], ""]
    is_symbol_column = re.fullmatch(r"[A-Z\d.=^/-]+", names[0]) and re.match(r'"?[^\s,;]+ ?[,;\t]', line)
    is_split_number = re.fullmatch(r"0\d\d", cost) or (quantity == "0" and cost)  # "1,000" or "0,5"
    is_unpriced_cost = has_cost_marker and not cost  # "AAPL @ 150" has no quantity
    if (
        is_split_number
        or is_unpriced_cost
        or re.search(INVALID_LABEL_PATTERN, " ".join(names), re.IGNORECASE)
    ):
        return None
    label = names[0] if is_symbol_column and len(names) == 2 else " ".join(names)
    return [label, quantity, *(["", cost] if has_cost_marker else [cost, ""]), date]
