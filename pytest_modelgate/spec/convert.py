"""A tree of text, converted to the types in `keys`, with the line of any fault."""

import math
from datetime import date
from functools import cache
from typing import Any, TypeVar

from msgspec import inspect

from ..text import exact, listing, shorten, suggestion
from .nodes import Node

T = TypeVar("T")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_type_info = cache(inspect.type_info)


def convert(node: Node, into: type[T], key: str) -> T:
    converted: T = _convert(node, _type_info(into), key)  # type: ignore[arg-type]
    return converted


def _choices(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _choices(kind.type)
    if isinstance(kind, inspect.UnionType):
        return [choice for member in kind.types for choice in _choices(member)]
    return [] if isinstance(kind, inspect.NoneType) else [kind]


def _convert(node: Node, kind: inspect.Type, key: str) -> Any:
    value, choices = node.value, _choices(kind)
    for choice in choices:
        if isinstance(value, dict) and isinstance(choice, inspect.StructType):
            return _struct(node, value, choice, key)
        if isinstance(value, dict) and isinstance(choice, inspect.DictType):
            return {name: _convert(each, choice.value_type, name) for name, each in value.items()}
        if (
            isinstance(value, list)
            and isinstance(choice, inspect.ListType)
            and choice.max_length in (None, len(value))
        ):
            if len(value) < (choice.min_length or 0):
                raise node.problem(f"{key} needs at least {choice.min_length}, and has {len(value)}")
            return [_convert(each, choice.item_type, f"an entry of {key}") for each in value]
        if isinstance(value, str) and (scalar := _scalar(value, choice)) is not None:
            return scalar
    wanted = " or ".join(map(_describe, choices))
    if not isinstance(value, list | dict) and not (value or "").strip():
        raise node.problem(f"{key} has no value: give it {wanted}")
    given = _given(value)
    literals = [choice for choice in choices if isinstance(choice, inspect.LiteralType)]
    words = [str(word) for literal in literals for word in literal.values]
    raise node.problem(f"{key} must be {wanted}, not {given}{suggestion(given, words)}")


def _given(value: object) -> str:
    if isinstance(value, str):
        return shorten(value)
    return "a list" if isinstance(value, list) else "a mapping"


def _struct(node: Node, entries: dict[str, Node], kind: inspect.StructType, key: str) -> Any:
    fields = {field.encode_name: field for field in kind.fields}
    for name, entry in entries.items():
        if name not in fields:
            hint = suggestion(name.split(":")[0], fields) or f"; the keys are {listing(fields, 30)}"
            spacing = "; put a space after the colon" if ":" in name else ""
            raise entry.problem(f"unknown key {shorten(name)} in {key}{hint}{spacing}")
    for name, field in fields.items():
        if field.required and name not in entries:
            shared = ". If it is only to be extended, call it something else, such as policy.yaml"
            raise node.problem(
                f"{key} needs the key {name}{shared * (name == 'predictions' and 'gates' in entries)}"
            )
    return kind.cls(
        **{fields[name].name: _convert(each, fields[name].type, name) for name, each in entries.items()}
    )


def _scalar(text: str, kind: inspect.Type) -> object:
    """None if the text is not of this kind."""
    try:
        match kind:
            case inspect.StrType():
                # Only a type that states its least length may be blank.
                is_given = bool(text.strip()) if kind.min_length is None else len(text) >= kind.min_length
                return text if is_given else None
            case inspect.BoolType():
                return _BOOLEANS.get(text.lower())
            case inspect.LiteralType():
                return next((word for word in kind.values if text.lower() in (str(word), f"{word}.0")), None)
            case inspect.DateType():
                return date.fromisoformat(text)
            case inspect.FloatType() | inspect.IntType():
                return _number(float(text), kind)
    except ValueError:
        pass
    return None


def _number(value: float, kind: inspect.FloatType | inspect.IntType) -> float | None:
    low = -math.inf if kind.ge is None else kind.ge
    high = math.inf if kind.le is None else kind.le
    if not (math.isfinite(value) and low <= value <= high):
        return None
    if isinstance(kind, inspect.IntType):
        return int(value) if value.is_integer() else None
    return value


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.FloatType() | inspect.IntType():
            return _describe_number(kind)
        case inspect.LiteralType():
            return " or ".join(map(str, kind.values))
        case inspect.ListType():
            return "[]" if kind.max_length == 0 else "a list"
        case inspect.BoolType():
            return "true or false"
        case inspect.DateType():
            return "a day such as 2030-12-31"
        case inspect.StrType():
            return "text"
    return "a mapping"


def _describe_number(kind: inspect.FloatType | inspect.IntType) -> str:
    words = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
    if kind.ge is not None:
        words += f" from {exact(kind.ge)}"
    if kind.le is not None:
        return f"{words} to {exact(kind.le)}"
    return words if kind.ge is None else f"{words} up"
