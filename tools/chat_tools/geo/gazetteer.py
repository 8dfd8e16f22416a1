"""The offline table of countries, regions and cities, from GeoNames (CC BY 4.0).

scripts/build_places.py writes it. Each line is a tab-separated `Row`, whose `names` lists its normalized
keys, each between bars. A tilde marks an alias, and an equals sign a code. Names in other scripts
than Latin have a table of their own, so that most look-ups need not read them.
"""

import gzip
import math
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from chat_tools.text.normalization import strip_accents
from chat_tools.text.tables import read_table

TABLE_PATH = Path(__file__).with_name("places.tsv.gz")
OTHER_SCRIPTS_TABLE_PATH = TABLE_PATH.with_name("places-other-scripts.tsv.gz")
SHORT_FORMS = {"saint": "st", "fort": "ft", "mount": "mt"}
ASCII_TRANSLATION = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "ð": "d", "þ": "th"})


class Row(NamedTuple):
    kind: str  # country, region, county, city, airport or point
    label: str
    region: str  # normalized name
    country: str  # ISO code
    latitude: str
    longitude: str
    zone: str
    population: str = "0"
    names: str = ""
    weight: str = "0"  # ranking weight, on the scale of a city's population

    @property
    def point(self) -> tuple[float, float]:
        return float(self.latitude), float(self.longitude)


def normalize_place_name(name: str) -> str:
    """Return `name` without case, accents or punctuation."""
    text = re.sub("[.'‘ʻ`]", "", strip_accents(name.casefold().translate(ASCII_TRANSLATION)))
    tokens = re.findall(r"[^\W_]+", text)
    return " ".join(SHORT_FORMS.get(token, token) for token in tokens).removeprefix("the ")


@cache
def load_table(path: Path = TABLE_PATH) -> bytes:
    return gzip.decompress(path.read_bytes())


@lru_cache(1024)
def find_rows(key: str) -> Sequence[Row]:
    return list(
        _scan_rows(f"|{key}|", load_table() if key.isascii() else load_table(OTHER_SCRIPTS_TABLE_PATH))
    )


def find_areas(text: str) -> list[Row]:
    """Return the counties, regions and countries that the qualifier `text` can denote."""
    key = normalize_place_name(text)
    rows = [*find_rows(key), *find_rows(f"~{key}"), *find_abbreviated_areas(text)]
    return [row for row in rows if row.kind != "city"]


def find_abbreviated_areas(text: str) -> list[Row]:
    """Return the areas of which `text` is a code ("TX"), an abbreviation ("Ont.") or a short form."""
    key = normalize_place_name(text).replace(" ", "")
    country, name = _load_abbreviations().get(key, ("", ""))
    rows = [row for row in find_rows(name) if row.country == country and row.kind != "city"] if name else []
    return [*rows, *find_rows(f"={key}")]


@cache
def _load_abbreviations() -> dict[str, tuple[str, str]]:
    return {
        abbreviation: (country, normalize_place_name(name))
        for country, name, abbreviations in read_table(__file__, "area_abbreviations.txt")
        for abbreviation in abbreviations.split(",")
    }


def list_region_zones(country: str, region: str) -> set[str]:
    return {row.zone for row in _scan_rows(f"\t{region}\t{country}\t", load_table())}


def has_town_in_zone(zone: str) -> bool:
    return any(row.kind == "city" for row in _scan_rows(f"\t{zone}\t", load_table()))


def find_nearest_town(point: tuple[float, float], zones: Collection[str] = ()) -> Row:
    """Return the town nearest to `point`, among those in `zones` if there are any.

    A city is preferred to its own districts, which the table also holds.
    """
    rows = [Row(*line.split("\t")) for line in load_table().decode().splitlines() if line.startswith("city")]
    rows = [row for row in rows if row.zone in zones] or rows
    towns = [(compute_distance_km(point, row.point), row) for row in rows]
    max_distance = min(distance for distance, _ in towns) + 3
    return next(row for distance, row in towns if distance <= max_distance)


def compute_distance_km(start: tuple[float, float], end: tuple[float, float]) -> float:
    start_latitude, end_latitude = math.radians(start[0]), math.radians(end[0])
    cosine = math.sin(start_latitude) * math.sin(end_latitude)
    cosine += math.cos(start_latitude) * math.cos(end_latitude) * math.cos(math.radians(start[1] - end[1]))
    return 6371 * math.acos(max(-1, min(1, cosine)))


def list_largest_cities(count: int) -> list[str]:
    """Return the names of the `count` largest cities, which are the table's first rows."""
    lines = load_table().split(b"\n", count)[:count]
    return [line.split(b"\t")[1].decode().partition(",")[0] for line in lines]


def _scan_rows(substring: str, table: bytes) -> Iterator[Row]:
    """Yield the rows of `table` that contain `substring`. A scan takes 1 ms; an index would take 100."""
    pattern = substring.encode()
    index = table.find(pattern)
    while index >= 0:
        start, end = table.rfind(b"\n", 0, index) + 1, table.index(b"\n", index)
        yield Row(*table[start:end].decode().split("\t"))
        index = table.find(pattern, end)
