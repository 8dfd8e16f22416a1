"""The locale in which the user writes numbers."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
lazy import locale
lazy import subprocess

lazy from babel import Locale, UnknownLocaleError

LOCALE_VARIABLES = ("LC_ALL", "LC_NUMERIC", "LANG")
DEFAULTS_TIMEOUT_SECONDS = 2


def get_locale_name() -> str:
    """Return the first of `LOCALE_VARIABLES` that is set, else the system's locale, else "C"."""
    for variable in LOCALE_VARIABLES:
        if name := os.environ.get(variable):
            return name
    return read_system_locale_name() or "C"


@cache
def read_system_locale_name() -> str | None:
    """Return the regional format in the settings of Windows or macOS. Other systems have only variables."""
    if sys.platform == "win32":
        return locale.getdefaultlocale()[0]
    if sys.platform == "darwin":
        command = ["defaults", "read", "-g", "AppleLocale"]
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(
                command,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                text=True,
                timeout=DEFAULTS_TIMEOUT_SECONDS,
            ).strip()
    return None


def parse_locale_name(name: str) -> Locale | None:
    """Return the locale for `name`, such as "de_DE.UTF-8", or None if it is unknown."""
    identifier = re.split("[.@]", name)[0].replace("-", "_")
    # macOS sets the region apart from the language: "en_US@rg=dezzzz", or a pair such as "en_BR".
    if region_override := re.search(r"\brg=([a-z]{2})", name):
        identifier = f"und_{region_override[1]}"
    region = identifier.rpartition("_")[2]
    for candidate in (identifier, f"und_{region}"):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(candidate)
    return None
