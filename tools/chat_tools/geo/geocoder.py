"""Open-Meteo's geocoder, for the villages and postcodes that the offline table lacks."""

from collections.abc import Sequence

from chat_tools.declare import JsonObject
from chat_tools.geo.disambiguation import Candidate, filter_candidates
from chat_tools.geo.gazetteer import Row, find_areas, normalize_place_name
from chat_tools.http import open_meteo


def fetch_candidates(name: str, qualifiers: Sequence[str] = ()) -> list[Candidate]:
    """Return the geocoder's towns called `name` that lie in all the areas in `qualifiers`."""
    # The service's own handling of qualifiers has varied, so send the bare name and filter here.
    query: JsonObject = {"name": name, "count": 100}
    countries = {area.country for area in find_areas(qualifiers[-1])} if qualifiers else set()
    if len(countries) == 1:  # otherwise 100 larger towns of the same name can displace a village
        query["countryCode"] = countries.pop()
    results = open_meteo.fetch_json("geocoding-api", "search", 3600, **query).get("results", [])
    towns = [town for town in results if "timezone" in town and town.get("feature_code", "")[:3] != "AIR"]
    candidates = [Candidate(town.get("population") or 1, _build_row(town)) for town in towns]
    candidates = filter_candidates(candidates, qualifiers)
    exact_matches = [match for match in candidates if match.row.names == normalize_place_name(name)]
    if exact_matches or not any(char.isalpha() for char in name):
        return exact_matches or candidates
    return candidates[:1]  # a translation or a prefix matched, so the service's ranking decides


def _build_row(town: JsonObject) -> Row:
    return Row(
        "city",
        ", ".join(dict.fromkeys(town[key] for key in ("name", "admin1", "country") if key in town)),
        normalize_place_name(town.get("admin1", "")),
        town.get("country_code", ""),
        str(town["latitude"]),
        str(town["longitude"]),
        town["timezone"],
        names=normalize_place_name(town["name"]),
    )
