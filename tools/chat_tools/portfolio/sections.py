"""Checks what a heading or title says about the rows under it, and that no two rows count the same shares."""

import re
from collections import defaultdict

from chat_tools.portfolio.cells import normalize_cell
from chat_tools.portfolio.ledger import Ledger, Lot, RowError

MAX_HEADING_WORD_COUNT = 6
MAX_TITLE_WORD_COUNT = 12  # anything longer is prose
NOT_HELD_PATTERN = (
    r"\b(sold|closed|exited|former|reali[sz]ed|watch\w*|wish\w*|alerts|orders|planned|to buy|pending"
    r"|cancell?ed|expired|unvested|inactive|transactions|trades|history|verkauft|vendus?)\b"
)
UNCERTAIN_PATTERN = (
    r"\b(past|old|targets?|ideas?|dividends|considering|maybe|want|would|hypothetical|paper|demo|indirect"
    r"|thousands|millions)\b"
)
NOT_A_QUANTITY_PATTERN = (
    r"%|\b(percent\w*|allocations?|weights?|balances|values?|worth|invested|prices|dollars|euros|pounds)\b"
    r"|monthly|monatlich|sparplan|contribution|[$€£]\W*$|\b(usd|eur|gbp)\W*$"
)
ACCOUNT_PATTERN = (
    r"\b(isa|sipp|gia|lisa|ira|roth|40[13] ?[kb]|hsa|529|tfsa|rrsp|fhsa|pea|cto|isk|super|pension|retirement"
    r"|taxable|brokerage|broker|individual|joint|account|depot|konto|compte|cuenta|conto|rekening|wallet)\b"
)
# These headings name the user's own holdings, so that a security can be under several of them.
OWNED_PATTERN = (
    rf"^$|{ACCOUNT_PATTERN}|\w s\b|\b(lots|groups|mine|his|hers?|wife|husband|spouse|kids|fidelity|schwab"
    r"|vanguard|robinhood|e ?trade|merrill|webull|ibkr|degiro|trade republic|scalable|trading ?212|revolut"
    r"|freetrade|wealthsimple|questrade|zerodha|groww|coinbase|kraken|binance|ledger)\b"
)
HOLDINGS_PATTERN = r"\b(holdings?|positions?|portfolio|current|open|own(ed)?|held|bestand)\b"
CATEGORY_PATTERN = (
    r"\b(stocks?|shares|equit\w+|etfs?|funds?|bonds?|reits?|crypto\w*|coins|cash|core|index|growth|value|income"
    r"|dividend|tech\w*|energy|health\w*|financ\w+|banks|consumer|speculative|other|term|short|long|us|uk|eu\w*"
    r"|asia\w*|canad\w+|international|aktien|fonds|actions|acciones|azioni|acoes|aandelen|investments?)\b"
)
COPY_PATTERN = r"\b(summary|overview|all|totals?|combined|copy|(19|20)\d\d)\b"


class Sections:
    """Tracks the heading that applies to each row of a file."""

    def __init__(self) -> None:
        self._heading = ""
        self.normalized_text = ""  # of the heading
        self.is_excluded = False
        self._first_heading: str | None = None  # that has holdings
        self._follows_exclusion = False  # the heading may be a subheading of an excluded section

    def set_heading(self, heading: str) -> None:
        """Start a section. An empty `heading` ends all earlier ones."""
        if len(heading.split()) > MAX_TITLE_WORD_COUNT:
            return
        self._heading, self.normalized_text = heading, normalize_cell(heading)
        is_owned = re.search(f"{OWNED_PATTERN}|{HOLDINGS_PATTERN}", self.normalized_text)
        self._follows_exclusion = (self._follows_exclusion or self.is_excluded) and not is_owned
        self.is_excluded = is_excluded_section(heading)

    def check_footnote(self, line_number: int, ledger: Ledger) -> None:
        """Add an error to `ledger` if a list's last line, at `line_number`, says what its numbers are."""
        match = re.search(NOT_A_QUANTITY_PATTERN, self._heading.lower())
        if match and not ledger.errors:
            ledger.add_error(line_number, "", f"“{match[0]}” suggests that these are not shares; give shares")

    def check_heading(self, is_list: bool) -> None:
        """Raise RowError if the heading casts doubt on a holding. In a list, nothing labels the number."""
        if self._first_heading is None:
            self._first_heading = self._heading
        if self._follows_exclusion:
            raise RowError("it follows a section that is not held; put it first, or under “Holdings:”")
        if match := re.search(f"{NOT_HELD_PATTERN}|{UNCERTAIN_PATTERN}", self.normalized_text):
            raise RowError(f"“{match[0]}” in its heading may mean that it is not held; remove either")
        if is_list and (match := re.search(NOT_A_QUANTITY_PATTERN, self._heading.lower())):
            raise RowError(f"“{match[0]}” in its heading suggests that this is not a quantity; give shares")
        is_known = re.search(f"{OWNED_PATTERN}|{HOLDINGS_PATTERN}|{CATEGORY_PATTERN}", self.normalized_text)
        if not (is_known or self._heading == self._first_heading):
            raise RowError("its heading does not say that it is held; add “holdings” to that, or remove it")


def is_excluded_section(heading: str) -> bool:
    normalized_text = normalize_cell(heading)
    return len(normalized_text.split()) <= MAX_HEADING_WORD_COUNT and bool(
        re.search(NOT_HELD_PATTERN, normalized_text)
    )


def check_duplicates(ledger: Ledger) -> None:
    """Report each security whose rows may be snapshots or a subtotal, and not separate lots."""
    lots_by_label: defaultdict[str, list[Lot]] = defaultdict(list)
    for lot in ledger.lots:
        lots_by_label[lot.security.label].append(lot)
    contents = [lot._replace(line_number=0) for lot in ledger.lots]
    middle = len(contents) // 2
    if middle > 1 and contents[:middle] == contents[middle:]:
        ledger.add_error(ledger.lots[middle].line_number, "", "the holdings are repeated; remove one copy")
    for label, lots in lots_by_label.items():
        sections = {lot.section for lot in lots}
        dated_lots = [lot for lot in lots if re.search(r"\d", lot.date)]
        dated_shares = sum(lot.shares for lot in dated_lots)
        has_copy = len(sections) > 1 and not all(map(_is_account, sections))
        has_snapshots = len({lot.date for lot in dated_lots if not lot.cost}) > 1
        dated_amounts = {(lot.date, lot.shares, lot.cost) for lot in dated_lots}
        has_snapshots |= len({entry[1:] for entry in dated_amounts}) < len(dated_amounts)
        has_subtotal = bool(dated_lots) and sum(lot.shares for lot in lots) == 2 * dated_shares != 0
        if has_copy or has_snapshots or has_subtotal or _has_total_lot(lots):
            reason = "its rows may count the same shares; keep one, or put each under its account's name"
            ledger.add_error(lots[-1].line_number, label, reason)


def _is_account(section: str) -> bool:
    return bool(re.search(OWNED_PATTERN, section)) and not re.search(COPY_PATTERN, section)


def _has_total_lot(lots: list[Lot]) -> bool:
    """Return whether one of several `lots` has both the shares and the cost of all the others."""
    shares, cost = sum(lot.shares for lot in lots), sum(lot.cost.value for lot in lots if lot.cost)
    return len(lots) > 2 and any(
        2 * lot.shares == shares and lot.cost and 2 * lot.cost.value == cost for lot in lots
    )
