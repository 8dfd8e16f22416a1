"""The addressable fields of results, which are those that a question can be about."""

from collections.abc import Callable, Iterable
from enum import StrEnum, auto
from functools import cache
from typing import Any, NamedTuple, TypeAliasType, get_args

from chat_tools.formatting import (
    capitalize_first,
    format_count,
    format_duration,
    format_long_date,
    format_money,
    format_quantity,
    format_timestamp,
    join_sentences,
    join_with_and,
)
from chat_tools.results import Result, get_metadata, iter_annotations


class Kind(StrEnum):
    """What a field measures, which determines its type and its format."""

    MONEY = auto()  # Quantity
    TEMPERATURE = auto()  # Quantity
    SPEED = auto()  # Quantity
    LENGTH = auto()  # Quantity
    PERCENT = auto()  # Decimal
    NUMBER = auto()  # Decimal or int
    INSTANT = auto()  # datetime
    CLOCK_TIME = auto()  # datetime, compared by its time of day
    DATE = auto()  # date
    DURATION = auto()  # timedelta
    PLACE = auto()  # str
    BOOLEAN = auto()
    TEXT = auto()


FORMATS_BY_KIND: dict[Kind, Callable[[Any], str]] = {
    Kind.MONEY: format_money,
    Kind.TEMPERATURE: format_quantity,
    Kind.SPEED: format_quantity,
    Kind.LENGTH: format_quantity,
    Kind.PERCENT: lambda percent: f"{format_count(percent)}%",
    Kind.NUMBER: format_count,
    Kind.INSTANT: format_timestamp,
    Kind.CLOCK_TIME: lambda moment: f"{moment:%H:%M}",
    Kind.DATE: format_long_date,
    Kind.DURATION: format_duration,
    Kind.BOOLEAN: lambda is_true: "yes" if is_true else "no",
}


class Field(NamedTuple):
    """`Annotated` metadata that makes a field or a property of a Result addressable."""

    label: str  # a noun phrase without an article, such as "market cap"
    kind: Kind
    name: str = ""  # by which a plan selects it; by default the attribute's name
    verb: str = "is"  # joins the label to the value in a sentence
    format: Callable[[Any], str] | None = None  # by default, that of `kind`


class FormattedField(NamedTuple):
    """A field, and its value in one result as text."""

    field: Field
    text: str


@cache
def get_declared_fields(result_type: type) -> dict[str, Field]:
    """Return the addressable fields of `result_type` by attribute, each with its `name` set."""
    return {
        attribute: item._replace(name=item.name or attribute)
        for attribute, annotation in iter_annotations(result_type)
        for item in get_metadata(annotation)
        if isinstance(item, Field)
    }


def find_fields(annotation: Any) -> dict[str, Field]:
    """Return, by name, the addressable fields of each Result type in `annotation`, outermost first."""
    fields: dict[str, Field] = {}
    annotations = [annotation]
    visited_aliases = set()  # an alias can be recursive
    for current in annotations:  # the list grows with the nested annotations
        if isinstance(current, TypeAliasType) and current not in visited_aliases:
            visited_aliases.add(current)
            annotations.append(current.__value__)
        elif isinstance(current, type) and issubclass(current, Result):
            for field in get_declared_fields(current).values():
                fields.setdefault(field.name, field)
            annotations += [nested for _, nested in iter_annotations(current)]
        else:
            annotations += get_args(current)
    return fields


def format_fields(result: Result) -> dict[str, FormattedField]:
    """Return, by name, each addressable field for which `result` has a value."""
    values = {}
    for attribute, field in get_declared_fields(type(result)).items():
        value = getattr(result, attribute)
        if value is not None:
            format_value = field.format or FORMATS_BY_KIND.get(field.kind, str)
            values[field.name] = FormattedField(field, format_value(value))
    return values


def describe_fields(result: Result, names: Iterable[str], subject: str = "") -> str:
    """Return a sentence about `subject` that states the fields `names` of `result`.

    A second sentence lists those of them for which `result` has no value.
    """
    values = format_fields(result)
    fields = {field.name: field for field in get_declared_fields(type(result)).values()}
    clauses = []
    absent_labels = []
    for name in names:
        if formatted := values.get(name):
            clauses.append(f"the {formatted.field.label} {formatted.field.verb} {formatted.text}")
        else:
            absent_labels.append(fields[name].label)
    statement = disclaimer = ""
    if clauses:
        prefix = f"for {subject}, " if subject else ""
        statement = capitalize_first(f"{prefix}{join_with_and(clauses)}.")
    if absent_labels:
        referent = subject if subject and not clauses else "it"
        disclaimer = f"The source gives no {join_with_and(absent_labels)} for {referent}."
    return join_sentences(statement, disclaimer)
