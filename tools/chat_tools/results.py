"""The base class of the built-in tools' results, and their conversion to JSON."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import cache, cached_property
from json import dumps
from typing import (
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    dataclass_transform,
    get_origin,
    get_type_hints,
    override,
)

from chat_tools.declare import JsonObject
from chat_tools.formatting import format_timestamp
from chat_tools.quantity import Quantity


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Result:
    """A tool's result, or a part of one. Each subclass is a frozen dataclass with keyword-only fields.

    In JSON, each field is a key of the same name, unless its annotation has `Json` metadata.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Generating `__eq__` and `__hash__` for each subclass would double the time to import it.
        dataclass(frozen=True, kw_only=True, eq=False)(cls)

    @override
    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and _list_values(self) == _list_values(other)

    def _hash_values(self) -> int:
        return hash(tuple(_list_values(self)))

    __hash__: ClassVar[Callable[..., int]] = _hash_values  # this type lets mypy accept a class as a cache key

    def abridge_json(self, data: JsonObject) -> JsonObject:
        """Return `data`, this result's JSON. A subclass can override it to keep within a size limit."""
        return data


def _list_values(result: Any) -> list[object]:
    return [getattr(result, field.name) for field in fields(result)]


class Json(NamedTuple):
    """`Annotated` metadata that defines one JSON key for a field. A field with several has several keys.

    A property has a key only if its return annotation has this metadata.
    """

    key: str = ""  # by default the attribute's name
    format: str | Callable[[Any], object] | None = None  # a format spec such as "%H:%M", or a conversion
    after: str = ""  # the attribute whose keys precede this one; by default, keys are in declaration order
    unit_key: str = ""  # for a Quantity: a second key, which holds its unit
    flatten: bool = False  # the value's own keys are merged into the enclosing object
    omit: bool = False

    def convert_value(self, value: object) -> object:
        if isinstance(self.format, str):
            return format(value, self.format)
        return self.format(value) if self.format else value


END = "*"  # as `Json.after`: the key follows all the others, including those of subclasses
FLATTEN = Json(flatten=True)
LAST = Json(after=END)
NOT_IN_JSON = Json(omit=True)  # the field is only for presentation: it is not sent to a model or saved


class _Key(NamedTuple):
    attribute: str
    json: Json
    empty_value: object  # the field's default if that is false or empty, and otherwise None


def serialize_result(result: Result) -> JsonObject:
    """Return `result` as JSON data. A field is left out if it is None, or has its false or empty default."""
    data: JsonObject = {}
    for attribute, json, empty_value in _list_keys(type(result)):
        value = getattr(result, attribute)
        if value is None or (empty_value is not None and value == empty_value):
            continue
        if (serialized := _serialize_value(json.convert_value(value))) is None:
            continue
        if json.flatten:
            data |= serialized
        else:
            data[json.key or attribute] = serialized
        if json.unit_key and value.unit:
            data[json.unit_key] = value.unit
    return result.abridge_json(data)


def _serialize_value(value: object) -> Any:
    """Return `value` as JSON data. A type that is not listed here becomes its `str`."""
    match value:
        case Enum():
            return value.value
        case str() | int() | float() | None:
            return value
        case Quantity():
            return _serialize_value(value.value)
        case Decimal():
            if not value.is_finite():
                return None
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case Result():
            return serialize_result(value)
        case datetime():
            return format_timestamp(value)
        case date():
            return value.isoformat()
        case Mapping():
            return {_serialize_value(key): _serialize_value(item) for key, item in value.items()}
        case list() | tuple():
            return [_serialize_value(item) for item in value]
    return str(value)


@cache
def _list_keys(result_type: type) -> list[_Key]:
    """Return the JSON keys of the Result subclass `result_type`, in order."""
    defaults = {field.name: field.default for field in fields(result_type)}
    keys: list[_Key] = []
    for attribute, annotation in iter_annotations(result_type):
        default = defaults.get(attribute, MISSING)
        declared = [item for item in get_metadata(annotation) if isinstance(item, Json)]
        if not declared and attribute in defaults:
            declared = [Json()]
        keys += [_Key(attribute, json, None if default else default) for json in declared]
    for key in [key for key in keys if key.json.after]:
        keys.remove(key)
        index = max(index for index, other in enumerate(keys) if key.json.after in (other.attribute, END))
        keys.insert(index + 1, key)
    return [key for key in keys if not key.json.omit]


def iter_annotations(result_type: type) -> Iterator[tuple[str, Any]]:
    """Yield the name and the annotation of each field of `result_type`, and then of each property."""
    annotations = get_type_hints(result_type, include_extras=True)
    yield from ((field.name, annotations[field.name]) for field in fields(result_type))
    members = {name: member for base in reversed(result_type.__mro__) for name, member in vars(base).items()}
    for name, member in members.items():
        if isinstance(member, property | cached_property):
            getter = member.fget if isinstance(member, property) else member.func
            yield name, get_type_hints(getter, include_extras=True)["return"]


def get_metadata(annotation: Any) -> tuple[object, ...]:
    """Return the metadata of `annotation`, which has none unless it is `Annotated`."""
    return tuple(annotation.__metadata__) if get_origin(annotation) is Annotated else ()


def drop_keys_to_fit(
    data: JsonObject, list_key: str, key_groups: Iterable[Sequence[str]], max_length: int
) -> JsonObject:
    """Remove `key_groups` in turn from the objects under `list_key`, until `data` fits `max_length` as text.

    The key "left_out" then names the keys that were removed.
    """
    for keys in key_groups:
        if len(dumps(data, ensure_ascii=False, separators=(",", ":"))) <= max_length:
            break
        removed_keys = [key for key in keys if any(key in item for item in data[list_key])]
        items = [{key: item[key] for key in item if key not in keys} for item in data[list_key]]
        data |= {list_key: items, "left_out": [*data.get("left_out", []), *removed_keys]}
    return data
