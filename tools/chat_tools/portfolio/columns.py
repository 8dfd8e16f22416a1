"""Determines a column's role from its heading."""

import re
from enum import Enum, auto
from functools import lru_cache

from chat_tools.portfolio.cells import normalize_cell, parse_currency


class Role(Enum):
    SYMBOL = auto()
    ISIN = auto()
    NAME = auto()
    SHARES = auto()
    TOTAL_COST = auto()
    UNIT_COST = auto()
    COST = auto()  # of each share or of all
    FEES = auto()
    PRICE = auto()
    VALUE = auto()
    CURRENCY = auto()
    EXCHANGE = auto()
    COUNTRY = auto()
    TYPE = auto()  # of the instrument or the trade; any other text is harmless
    STATUS = auto()  # its text must be understood
    SOLD = auto()  # filled in only for a lot that is no longer held
    CONTRACT = auto()  # filled in only for a derivative, unless it is 1
    LEVEL = auto()
    DATE = auto()
    HISTORY = auto()  # only a record of trades or payments has it
    OTHER = auto()  # known to have no bearing on the holdings


# Of two columns with one role, the earlier heading wins. Case, accents, spacing and STOP_WORDS are ignored.
HEADINGS = {
    Role.SYMBOL: """symbol, ticker, ticker symbol, stock symbol, stock ticker, trading symbol,
        yahoo symbol, symbols, tickers, symbool, symbole, simbolo, kurzel, tickersymbol,
        borsenkurzel, mnemo, mnemonique, epic, slice, code, stock code, asx code, instrument code,
        security code, scrip, codigo, codice, sigla, codigo negociacao, cusip, kortnamn, 銘柄コード,
        コード""",
    Role.ISIN: "isin, isin code, code isin, codigo isin, codice isin, security id, identifier",
    Role.NAME: """name, security name, investment name, company name, stock name, fund name,
        instrument name, product, security, security description, financial instrument,
        instrument, company, stock, etf, share, investment, holding, holdings, fund, asset, coin,
        crypto, description, bezeichnung, wertpapier, aktie, wertpapiername,
        wertpapierbezeichnung, produkt, titel, unternehmen, nom, libelle, produit, titre, ativo,
        designation, societe, nombre, producto, empresa, activo, accion, descripcion, nome,
        titolo, prodotto, descrizione, strumento, azione, produto, acao, papel, titulo, descricao,
        naam, fonds, aandeel, namn, omschrijving, navn, nimi, verdipapir, 銘柄名称, 銘柄名, 銘柄""",
    Role.SHARES: """quantity, qty, shares, owned quantity, number shares, no shares, num shares,
        share count, shares held, shares owned, quantity held, qty held, total shares,
        total quantity, units, units held, number units, stuck, stueck, stuckzahl, stueckzahl,
        stk, anzahl, bestand, menge, anteile, aktien, qte, quantite, nombre titres,
        nombre actions, nombre parts, parts, cantidad, titulos, acciones, quantita,
        numero acciones, participaciones, unidades, qta, numero azioni, azioni, quantidade, quant,
        qtd, qtde, acoes, cotas, aantal, stuks, antal, avail units, available units,
        quantity available, nominale, nominal, position, count, actions, amount, balance, number,
        owned, held, n, no held, no titulos, open quantity, long quantity,
        number held, volym, antall, maara,
        保有株数, 保有数量, 数量""",
    Role.TOTAL_COST: """cost basis total, total cost, total cost basis, cost total,
        cost basis money, book cost, book value, cost value, purchase value, buy value,
        invested value, invested, amount invested, kaufwert, total invested, total paid,
        einstandswert, anschaffungskosten, anschaffungswert, investiert, cout total,
        montant investi, valeur achat, coste total, costo total, importe invertido, valor compra,
        invertido, valore carico, controvalore carico, costo totale, valore acquisto, custo total,
        valor investido, valor aplicado, aankoopwaarde, totale aankoopwaarde, cost base,
        position cost, anskaffningsvarde, 取得金額""",
    Role.UNIT_COST: """unit cost, cost per share, cost share, cost basis per share,
        average cost basis, pru, average cost, average unit cost, average cost per share,
        cost price, cost basis price, purchase price, buy price, buying price, price paid,
        average price paid, average price, average buy price, entry price, average purchase price,
        average entry price, average cost price, bought at, cost per unit, purchase, kaufkurs,
        kaufpreis je aktie, einstandskurs, einstiegskurs, durchschnittskurs, prix revient,
        prix revient unitaire, prix achat, prix achat moyen, cours achat, prix moyen,
        cout unitaire, pmc, gak, precio compra, precio medio, precio promedio,
        precio medio compra, coste medio, costo promedio, gav, coste unitario, prezzo medio,
        prezzo carico, prezzo medio carico, pzo medio carico, prezzo acquisto, costo medio,
        costo unitario, preco medio, preco compra, custo medio, custo unitario, aankoopkoers,
        aankoopprijs, kostprijs per stuk, prix achat unitaire, unit price paid,
        openingskoers, opening price, 取得単価""",
    Role.COST: """cost basis, cost, basis, paid, kosten, einstand, einstandspreis, kaufpreis, cout, coste,
        costo, custo, kostprijs""",
    Role.FEES: """fixed cost, brokerage, commission,
        commissions, fees, fee, gebuhren, frais, comisiones, commissioni,
        taxas""",
    Role.PRICE: """last price, current price, market price, close price, closing price,
        mark price, closing, latest price, latest, price now, cours actuel, last, ltp, cmp,
        aktueller kurs, aktueller geldkurs, schlusskurs, dernier cours, cloture, precio actual,
        ultimo, chiusura, preco atual, slotkoers, price, share price, unit price, kurs, preis,
        price per share, cours, prix, precio, cotizacion, prezzo, preco, cotacao, koers, mark,
        huidige koers, bewertungskurs, preco fechamento,
        siste kurs, senaste kurs, seneste kurs, 現在値""",
    Role.VALUE: """local value, lokale waarde, valor local, market value, current value,
        closing value, net value, valoracion, ending value, value, total value, position value,
        present value, current total, valuation, wert, kurswert, marktwert, valor, aktueller wert,
        valorisation, valeur, montant, valor mercado, valor actual, valor atual, valore, waarde,
        controvalore, valore mercato, marknadsvarde, mark value, huidige waarde, totalwert,
        marktwaarde, verdi, varde,
        vaerdi, markedsverdi, valor atualizado, 評価額""",
    Role.CURRENCY: """currency, ccy, currency primary, wahrung, waehrung, devise, divisa, moneda, valuta,
        moeda, munt, valuutta, valuta koers""",
    Role.EXCHANGE: """exchange, listing exch, listing exchange, market, borse, boerse, borsenplatz, bourse,
        handelsplatz, marche, bolsa, mercado, borsa, mercato, beurs, marknad""",
    Role.COUNTRY: "country, land, pays, pais, paese",
    Role.TYPE: """asset category, asset class, asset type, security type, instrument type, product type,
        type, category, gattung, kategorie, typ, tipo""",
    Role.STATUS: """transaction type, order type, trade type, position type, action, buy sell, long short,
        l s, side, direction, status, state, active, unit, trans code, transaction, activity, activity type,
        transaktion, transaktionsart, operation, sens, operacion, operazione, operacao""",
    Role.SOLD: """sell price, sale price, exit price, sold at, shares sold, sold, date sold, date vente,
        fecha venta, sold date, sell date, sale date, close date, exit date, closed, verkaufsdatum""",
    Role.CONTRACT: "mult, multiplier, strike, strike price, expiry, expiration, expiration date, maturity",
    Role.LEVEL: "data discriminator, level detail",
    Role.DATE: """trade date, purchase date, date acquired, acquired, buy date, date bought, kaufdatum,
        date, datum, fecha, data, time, month, year, as, activity date, transaction date""",
    Role.HISTORY: """settlement date, settle date, run date, order id, id ordre, id orden, id ordine,
        id ordem, transaction id, trade id, trade price, t price, proceeds, net amount, ex date, pay date,
        mutatie, valutadatum, buchungstag, ausfuhrungskurs""",
}
OTHER_PATTERN = re.compile(
    r"\b(gain|loss|profit|p l|pnl|result|return|change|chn?g|diff|day|dividends?|yield|income|weight|percent"
    r"|allocation|limit|stop|target|high|low|open|volume|previous|beginning|rating|recommendation|term|period"
    r"|account|id|wkn|sedol|zeit|rate|entwicklung|vortag|veranderung|\w*performance|gewinn"
    r"|outstanding|notes?|comments?|remarks?|memo|sector|industry|risk|score|rank|lot|real time"
    r"|token|conta|erstellung|(depot|konto)nummer|portefeuille)\b"
)
SHARES_PATTERN = re.compile(r"\b(quantity|qty|shares|units|stuck|anzahl|quantite|cantidad|aantal|acciones)\b")
# A heading that is not in HEADINGS still has one of these roles if it matches, and no other column has it.
FALLBACK_PATTERNS = {
    Role.SYMBOL: re.compile(r"\b(symbol|ticker)$"),
    Role.NAME: re.compile(r"\bdescription$"),
    Role.SHARES: SHARES_PATTERN,
    Role.VALUE: re.compile(r"\b(market value|worth|value in base currency)$"),
    Role.TOTAL_COST: re.compile(r"\bbook cost$"),
}
STOP_WORDS = {"of", "de", "d", "di", "del", "da", "do", "in", "en", "em"}
ABBREVIATIONS = {"avg": "average", "mkt": "market", "val": "value", "cur": "current", "akt": "aktueller"}
ABBREVIATIONS["gem"] = ""  # Dutch for average
MAX_HEADING_LENGTH = 60


def _normalize_heading(heading: str) -> str:
    return normalize_cell(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading.replace("#", " no ")))


def _build_key(heading: str) -> str:
    words = _normalize_heading(heading).split()
    return "".join(ABBREVIATIONS.get(word, word) for word in words if word not in STOP_WORDS)


RANKED_ROLES = {
    _build_key(heading): (role, rank)
    for role, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split(","))
}


@lru_cache(maxsize=1024)
def rank_heading(heading: str) -> tuple[Role, int] | None:
    """Return the role of `heading` and its rank among that role's headings, or None if it is unknown."""
    if len(heading) > MAX_HEADING_LENGTH:
        return None
    base = re.sub(r"(?i)\(.*?\)|\[.*?\]| as of .*", " ", heading).replace("_", " ")
    base = " ".join(word for word in base.split() if not parse_currency(word))
    if re.search(r"%|\+/-|^#$", heading):
        return Role.OTHER, 0
    is_other = OTHER_PATTERN.search(_normalize_heading(base))
    for spelling in (heading, base, *([] if is_other else base.split("/"))):
        if _build_key(spelling) in RANKED_ROLES:
            return RANKED_ROLES[_build_key(spelling)]
    return (Role.OTHER, 0) if is_other else None


def assign_roles(header: list[str]) -> dict[Role, list[int]]:
    """Return the indices of the columns that have each role other than OTHER, the best first."""
    ranked = [(*match, index) for index, heading in enumerate(header) if (match := rank_heading(heading))]
    columns: dict[Role, list[int]] = {}
    # "Value" precedes "Value in EUR", which is its conversion.
    for role, _, index in sorted(ranked, key=lambda entry: (entry[1], len(header[entry[2]]))):
        columns.setdefault(role, []).append(index)
    for role, pattern in FALLBACK_PATTERNS.items():
        for index, heading in enumerate(header if columns else ()):
            normalized_text = _normalize_heading(heading)
            if (
                len(normalized_text.split()) <= 4
                and not rank_heading(heading)
                and pattern.search(normalized_text)
            ):
                columns.setdefault(role, [index])

    def reassign_column(headings: tuple[str, ...], new_role: Role) -> None:
        for role, _, index in reversed(ranked):
            if not columns.get(new_role) and header[index].lower() in headings:
                columns[role].remove(index)
                columns[new_role] = [index]

    # These words have a second meaning, which applies if no other column has that role.
    reassign_column(("nombre", "holding", "holdings"), Role.SHARES)
    if Role.SHARES in columns and not columns.keys() & {Role.SYMBOL, Role.ISIN}:
        reassign_column(("action", "valeur", "valor", "market"), Role.NAME)
    elif {"nombre", "quantité"} & set(map(str.lower, header)):  # in French, "action" is a share
        reassign_column(("action",), Role.NAME)
    if "name" in map(str.lower, header) and Role.SYMBOL in columns:
        reassign_column(("investment",), Role.TOTAL_COST)
    if len(columns.get(Role.SHARES, ())) > 1:
        reassign_column(("balance",), Role.VALUE)
    if Role.PRICE in columns and "high" not in map(str.lower, header):
        reassign_column(("trade price", "open price"), Role.UNIT_COST)
    return {role: indices for role, indices in columns.items() if indices and role is not Role.OTHER}
