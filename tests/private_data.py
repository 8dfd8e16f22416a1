"""Made-up private data, and helpers that find it in requests and exports."""

from tests.fakes.model import make_call_reply

QUANTITY = "4817"
IDENTIFIERS = ["7654321", "Zelda", "Quillfeather", "DE89", "0532"]
IBAN = "DE89 3704 0044 0532 0130 00"
SEARCH_REPLY = make_call_reply("search_web", query=f"AAPL {QUANTITY}")


def find_identifiers(data):
    """Return the IDENTIFIERS that occur in `str(data)`, ignoring case."""
    return [identifier for identifier in IDENTIFIERS if identifier.lower() in str(data).lower()]


def get_service_traffic(services):
    """Return the path, query and body of every request to the fake `services`, as one string."""
    return str([(request.path, request.query, request.data) for request in services.requests])
