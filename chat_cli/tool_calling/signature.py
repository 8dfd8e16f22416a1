"""Derives a tool's schema and its argument validation from a Python function."""

import inspect
from annotationlib import ForwardRef
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Annotated, Any
lazy import asyncio

lazy import docstring_parser
lazy import pydantic
lazy from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from chat_cli import limits
from chat_cli.json_data import JsonObject
from chat_cli.tool_calling.result_fields import find_annotation_fields
from chat_cli.tool_calling.validation import drop_null_arguments
from chat_tools.declare import ToolError
from chat_tools.fields import Field

MAX_REPORTED_ERROR_COUNT = 5


class Signature:
    """Describes a function as a JSON schema, and calls it with validated JSON arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    def _evaluate_annotation(self, annotation: Any) -> Any:
        """Return `annotation` as a type. A string is evaluated only now, which defers its imports."""
        if isinstance(annotation, str):
            return ForwardRef(annotation, owner=inspect.unwrap(self._function)).evaluate()
        return Any if annotation is inspect.Signature.empty else annotation

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        """The function's parameters, except *args and **kwargs."""
        parameters = self._signature.parameters.values()
        variadic_kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        return [parameter for parameter in parameters if parameter.kind not in variadic_kinds]

    @cached_property
    def _arguments_model(self) -> type[BaseModel]:
        """The pydantic model with one field for each parameter, in order."""
        fields: dict[str, Any] = {}
        for index, parameter in enumerate(self._parameters):
            annotation = self._evaluate_annotation(parameter.annotation)
            default = ... if parameter.default is parameter.empty else parameter.default
            # The alias lets a parameter have any name, even one that pydantic reserves.
            fields[f"field{index}"] = (Annotated[annotation, pydantic.Field(alias=parameter.name)], default)
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        return create_model(self._function.__name__, __config__=config, **fields)

    def describe_function(self) -> tuple[str, JsonObject]:
        """Return the function's description on one line, and the JSON schema of its parameters."""
        docstring = docstring_parser.parse(self._function.__doc__ or "")
        schema = _minimize_schema(self._arguments_model.model_json_schema())
        del schema["additionalProperties"]
        for parameter_doc in docstring.params:
            if parameter_doc.description and parameter_doc.arg_name in schema["properties"]:
                schema["properties"][parameter_doc.arg_name]["description"] = parameter_doc.description
        description = docstring.description or self._function.__name__
        return " ".join(description.split()), schema

    def find_result_fields(self) -> dict[str, Field]:
        """Return the addressable fields of the function's return type, by name."""
        try:
            return find_annotation_fields(self._evaluate_annotation(self._signature.return_annotation))
        except NameError:  # the type is imported only for a type checker
            return {}

    def invoke_function(self, arguments: JsonObject) -> Any:
        """Call the function with `arguments`, and return its result, awaited or collected into a list.

        Raises ToolError if `arguments` are invalid.
        """
        positional_arguments = []
        keyword_arguments = {}
        for parameter, value in zip(self._parameters, self._validate_arguments(arguments), strict=True):
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional_arguments.append(value)
            else:
                keyword_arguments[parameter.name] = value
        result = self._function(*positional_arguments, **keyword_arguments)
        if inspect.isasyncgen(result):
            result = _collect_items(result)
        if inspect.iscoroutine(result):
            return asyncio.run(result)
        if isinstance(result, Iterator):
            return list(islice(result, limits.MAX_RESULT_LENGTH))
        return result

    def _validate_arguments(self, arguments: JsonObject) -> list[Any]:
        """Return each parameter's value, converted from `arguments` or defaulted, or raise ToolError."""
        required_names = [
            parameter.name for parameter in self._parameters if parameter.default is parameter.empty
        ]
        try:
            instance = self._arguments_model.model_validate(drop_null_arguments(arguments, required_names))
        except ValidationError as error:
            messages = []
            for detail in error.errors()[:MAX_REPORTED_ERROR_COUNT]:
                path = ".".join(map(str, detail["loc"]))
                messages.append(f"{path}: {detail['msg']}")
            expected = ", ".join(parameter.name for parameter in self._parameters) or "no arguments"
            raise ToolError(f"Invalid arguments ({'; '.join(messages)}); it takes {expected}.") from None
        return list(vars(instance).values())


async def _collect_items(iterator: AsyncIterator[Any]) -> list[Any]:
    """Return the items of `iterator`. An infinite one is stopped once they must exceed the result limit."""
    items = []
    async for item in iterator:
        items.append(item)
        if len(items) == limits.MAX_RESULT_LENGTH:
            break
    return items


def _minimize_schema(schema: JsonObject) -> JsonObject:
    """Return `schema` without titles, empty defaults and null alternatives: they cost tokens per request."""
    result = dict(schema)
    result.pop("title", None)
    if result.get("default") in (None, ""):
        result.pop("default", None)
    if "anyOf" in result:
        alternatives = [
            _minimize_schema(alternative)
            for alternative in result.pop("anyOf")
            if alternative != {"type": "null"} or "default" not in schema
        ]
        result |= alternatives[0] if len(alternatives) == 1 else {"anyOf": alternatives}
    for keyword in ("properties", "$defs"):
        if keyword in result:
            subschemas = result[keyword]
            result[keyword] = {name: _minimize_schema(subschema) for name, subschema in subschemas.items()}
    return result
