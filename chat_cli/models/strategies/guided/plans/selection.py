"""Selects a field's values from the result of a call."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

lazy from pydantic import TypeAdapter

from chat_cli.json_data import list_leaves
from chat_cli.models.strategies.guided.plans.values import PlanError, Value
from chat_cli.tool_calling.formatting import format_label
from chat_cli.tool_calling.tool import Tool
from chat_cli.turns import Call
from chat_tools.declare import Record
from chat_tools.fields import Field, Kind, get_declared_fields
from chat_tools.results import Result

TYPES_BY_KIND = {Kind.NUMBER: Decimal, Kind.INSTANT: datetime, Kind.DATE: date, Kind.DURATION: timedelta}


def select_values(call: Call, tool: Tool, field_names: Sequence[str], prefers_parts: bool) -> list[Value]:
    """Return, for each record in the result of `call`, the first of `field_names` that it has.

    A record's parts replace it if `prefers_parts`, or if it lacks the field. Raises PlanError if the result
    is incomplete, or if no record has the field.
    """
    if not call.final_result.is_complete:
        raise PlanError("some of the data is missing")
    values: list[Value] = []
    for record in _list_records(call, tool):
        value = _find_value(record, tool, field_names)
        part_values = [_find_value(part, tool, field_names) for part in record.parts]
        if any(part_values) and (not value or (prefers_parts and len(part_values) > 1)):
            values += filter(None, part_values)
        elif value:
            values.append(value)
        else:
            labels = [tool.fields[name].label for name in field_names if name in tool.fields]
            label = labels[0] if labels else format_label(field_names[0]) or "value"
            raise PlanError(f"the source gives no {label} for {record.subject or format_label(tool.name)}")
    if not values:
        raise PlanError("the result is empty")
    return values


def _list_records(call: Call, tool: Tool) -> Sequence[Record]:
    """Return the records that the guide of `tool` gives, or else one for the result or each of its items."""
    result = call.final_result.guide_value
    if tool.guide.list_records:
        return tool.guide.list_records(result)
    subject = ", ".join(map(str, list_leaves(call.arguments)))
    if not isinstance(result, list):
        return [Record(subject, subject, [(result, "")], "for")]
    # An item's first field usually identifies it.
    subjects = [str(next(iter(item.values()), "")) if isinstance(item, dict) else subject for item in result]
    return [Record(name, name, [(item, "")], "for") for name, item in zip(subjects, result, strict=True)]


def _find_value(record: Record, tool: Tool, field_names: Sequence[str]) -> Value | None:
    for name in field_names:
        for section, scope in record.sections:
            if isinstance(section, Result):
                entry = _find_typed_field(section, name)
            else:
                entry = _find_json_field(section, name, tool)
            if entry:
                return Value(*entry, record, scope)
    return None


def _find_typed_field(result: Result, name: str) -> tuple[Any, Field] | None:
    for attribute, field in get_declared_fields(type(result)).items():
        if field.name == name and (data := getattr(result, attribute)) is not None:
            return data, field
    return None


def _find_json_field(section: Any, name: str, tool: Tool) -> tuple[Any, Field] | None:
    """Return the field `name` of the JSON object `section`, or for "" a scalar `section` itself."""
    data = section.get(name) if isinstance(section, dict) else None if name else section
    if data is None or isinstance(data, dict | list):
        return None
    kind = Kind.NUMBER if type(data) in (int, float) else Kind.TEXT
    field = tool.fields.get(name, Field(format_label(name or tool.name), kind, name))
    if field.kind not in TYPES_BY_KIND:
        return data, field
    try:
        return TypeAdapter(TYPES_BY_KIND[field.kind]).validate_python(data), field
    except ValueError:
        raise PlanError(f"the {field.label} is not a {field.kind}") from None
