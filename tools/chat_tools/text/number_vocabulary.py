"""The parts of cardinal numbers in French, Spanish, German, Italian and Portuguese."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Vocabulary:
    """One language's number words, in lower case and without accents."""

    values: dict[str, int]
    conjunction: str
    decimal_separators: tuple[str, ...]


def _map_values(*series: tuple[range | tuple[int, ...], str]) -> dict[str, int]:
    """Pair the values and the words of each of `series`. A slash separates spellings of one value."""
    return {
        spelling: value
        for values, words in series
        for value, spellings in zip(values, words.split(), strict=True)
        for spelling in spellings.split("/")
    }


_UNITS = range(10)
_TEENS = range(10, 20)
_TENS = range(20, 100, 10)
_HUNDREDS = range(200, 1000, 100)
SCALES = (100, 10**3, 10**6, 10**9, 10**12)

_FRENCH = _map_values(
    (_UNITS, "zero un/une deux trois quatre cinq six sept huit neuf"),
    (range(10, 17), "dix onze douze treize quatorze quinze seize"),
    (_TENS, "vingt/vingts trente quarante cinquante soixante septante huitante/octante nonante"),
    (SCALES, "cent/cents mille/mil million/millions milliard/milliards billion/billions"),
)
_SPANISH = _map_values(
    (_UNITS, "cero un/uno/una dos tres cuatro cinco seis siete ocho nueve"),
    (_TEENS, "diez once doce trece catorce quince dieciseis diecisiete dieciocho diecinueve"),
    (_TENS, "veinte/veinti treinta cuarenta cincuenta sesenta setenta ochenta noventa"),
    (
        _HUNDREDS,
        "doscientos trescientos cuatrocientos quinientos seiscientos setecientos ochocientos novecientos",
    ),
    (
        _HUNDREDS,
        "doscientas trescientas cuatrocientas quinientas seiscientas setecientas ochocientas novecientas",
    ),
    (SCALES, "cien/ciento mil millon/millones millardo/millardos billon/billones"),
)
_GERMAN = _map_values(
    (_UNITS, "null ein/eins/eine zwei/zwo drei vier funf/fuenf sechs sieben acht neun"),
    (
        _TEENS,
        "zehn elf zwolf/zwoelf dreizehn vierzehn funfzehn/fuenfzehn sechzehn siebzehn achtzehn neunzehn",
    ),
    (_TENS, "zwanzig dreissig vierzig funfzig/fuenfzig sechzig siebzig achtzig neunzig"),
    (SCALES, "hundert tausend million/millionen milliarde/milliarden billion/billionen"),
)
_ITALIAN = _map_values(
    (_UNITS, "zero un/uno/una due tre quattro cinque sei sette otto nove"),
    (_TEENS, "dieci undici dodici tredici quattordici quindici sedici diciassette diciotto diciannove"),
    (_TENS, "venti trenta quaranta cinquanta sessanta settanta ottanta novanta"),
    (SCALES, "cento mille/mila milione/milioni miliardo/miliardi bilione/bilioni"),
)
_PORTUGUESE = _map_values(
    (_UNITS, "zero um/uma dois/duas tres quatro cinco seis sete oito nove"),
    (range(10, 16), "dez onze doze treze catorze/quatorze quinze"),
    (range(16, 20), "dezesseis/dezasseis dezessete/dezassete dezoito dezenove/dezanove"),
    (_TENS, "vinte trinta quarenta cinquenta sessenta setenta oitenta noventa"),
    (_HUNDREDS, "duzentos trezentos quatrocentos quinhentos seiscentos setecentos oitocentos novecentos"),
    (_HUNDREDS, "duzentas trezentas quatrocentas quinhentas seiscentas setecentas oitocentas novecentas"),
    (SCALES, "cem/cento mil milhao/milhoes bilhao/bilhoes trilhao/trilhoes/biliao/bilioes"),
)

VOCABULARIES = {
    "fr": Vocabulary(_FRENCH, "et", ("virgule",)),
    "es": Vocabulary(_SPANISH, "y", ("coma", "punto")),
    "de": Vocabulary(_GERMAN, "und", ("komma",)),
    "it": Vocabulary(_ITALIAN, "e", ("virgola",)),
    "pt": Vocabulary(_PORTUGUESE, "e", ("virgula",)),
}
