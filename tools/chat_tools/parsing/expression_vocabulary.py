"""The words of arithmetic in each language. A key is a terminal of expressions.grammar, or a unit."""

import re

QUESTION_PREFIX = re.compile(
    r"(?i)^(?:(?:please|hey|so|can you|could you|tell(?: me)?(?: what(?! ?%| percent))?"
    r"|give me|find(?: me)?|calculate|compute|convert(?:ing)?"
    r"|solve|evaluate|(?:work|figure) out|i (?:want|need) to know|what do you get (?:when|if) you"
    r"|how (?:do|would|can) (?:i|you)(?: get| go about)?"
    r"|how much (?:is|are)|what(?:['’]?s| is| are| does| will)"
    r"|(?:the )?(?:answer|result|value|solution) (?:to|of|for)|answer|the equation|the)\b[ ,:]*)+"
)
QUESTION_SUFFIX = re.compile(r"(?i)(?:,? (?:please|equals?|equal to|is|be|make)){1,3}$")
# Each contains a word for 100, so it is matched before number words are.
PERCENT_PATTERNS = {"fr": "pour ?cents?", "es": "por ciento", "it": "per ?cento", "pt": "por cento"}
DENOMINATORS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
DENOMINATORS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12, "hundredth": 100}
DENOMINATORS |= {"thousandth": 1000}
# Entries are `terminals: phrase|phrase`, separated by ", ". No terminal means that the phrase is a filler.
SHARED_WORDS = """*: ×|·|x, /: ÷, **: ^, ,: ;, =: →|->, sqrt: √, pi: π, squared: ², cubed: ³, mod: modulo,
    $: dollar|dollars|bucks|usd|us dollars, €: euro|euros|eur, £: gbp, ¥: yen|jpy, ₹: rupee|rupees|inr,
    foot: '|’|′, inch: ''|"|”|″"""
WORDS_BY_LANGUAGE = {
    "en": """: the, a: an, to: raised to the,
    is: are, in: into, do: does|can, go: fit, with: at, on: for, between: among,
    +: plus|added to, -: minus|negative|less|take away, *: times|multiplied by|multiplied with,
    /: over|per|out of|divided by|divided among|divided between, %: percent|per cent|percentage|percentages,
    **: to the power of|to the power|to power|power of|raised to|raised to the power of,
    squared: to the second power, sqrt: root|square root, cbrt: cube root|cubic root|cubed root,
    ln: natural log|natural logarithm, log: logarithm, abs: absolute value, square: sq, cubic: cu,
    sin: sine, cos: cosine, tan: tangent, double: twice, sum: total|add up, average: mean,
    min: minimum|smallest, max: maximum|largest, how_many: how many, what: what number,
    subtract: subtracting|take|remaining after subtracting|left after subtracting, divide: split|share,
    increase: increased, decrease: decreased|reduce|reduced, off: discount, tax: tip|vat|interest,
    above: more than, below: less than, parts: people|ways|equal parts, cents: cent|pence|penny,
    places: place|decimal|decimals|decimal place|decimal places, then +: then add, then -: then subtract,
    then *: then multiply by|then multiply it by, then /: then divide by|then divide it by""",
    "fr": """: la|combien font|combien fait, +: plus, -: moins, *: fois|multiplié par|multiplie par,
    /: divisé par|divise par, sqrt: racine carrée|racine carree, of: de, to: en, meter: mètres,
    kilometer: kilomètres, mile: milles, foot: pieds, inch: pouces, pound: livres""",
    "es": """: el|la|cuánto es|cuanto es|cuánto son|cuanto son, +: más|mas, -: menos, *: por|multiplicado por,
    /: entre|dividido|dividido por|dividido entre, sqrt: raíz cuadrada|raiz cuadrada, of: de, to: en,
    kilometer: kilómetros, meter: metros, mile: millas, foot: pies, inch: pulgadas, pound: libras""",
    "de": """: die|was ist|was sind|wie viel ist|wie viel sind|wieviel ist|wieviel sind, +: plus, -: minus,
    *: mal, /: durch|geteilt durch, **: hoch, sqrt: wurzel|quadratwurzel, of: von|aus, %: prozent, to: in,
    mile: meilen, foot: fuß, inch: zoll""",
    "it": """: il|la|quanto fa, +: più|piu, -: meno, *: per, /: diviso|diviso per, sqrt: radice quadrata,
    of: di, to: in, kilometer: chilometri, meter: metri, mile: miglia, foot: piedi, inch: pollici,
    pound: libbre""",
    "pt": """: a|quanto é|quanto são, +: mais, -: menos, *: vezes, /: dividido por, sqrt: raiz quadrada,
    of: de, to: em, kilometer: quilômetros, meter: metros, mile: milhas, foot: pés, inch: polegadas,
    pound: libras""",
}


def strip_question(text: str) -> str:
    """Return the expression in `text`, which may be a question such as "what is the answer to 2 + 2?"."""
    text = " ".join(text.split()).strip(" =?¿")
    return QUESTION_SUFFIX.sub("", QUESTION_PREFIX.sub("", text)).removesuffix(".")
