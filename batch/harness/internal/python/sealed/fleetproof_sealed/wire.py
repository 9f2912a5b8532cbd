"""Plain data as the harness's values: a tag, and then a text or items."""

import json
import math
import os
import sys
from typing import Any, NoReturn, TypedDict


class Value(TypedDict, total=False):
    text: str
    items: list["Value"]


class Unwieldy(Exception):
    """A result is too long or too odd for a table."""


def respond(response: Any) -> NoReturn:
    """Ends the command at once, since threads that the project started must not hold the sandbox."""
    with open("/scratch/response.json", "w") as file:
        file.write(json.dumps(response))
    sys.stdout.flush()
    os._exit(0)


def text(content: str | bytes) -> Value:
    """Escapes as Go's strconv.Unquote reads, so that any bytes survive JSON."""
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    return {"text": "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in data)}


def tagged(tag: str, items: list[Value]) -> Value:
    return {"text": tag, "items": items}


def encode(value: Any) -> Value:
    if value is None:
        return tagged("NoneType", [])
    if isinstance(value, float) and not math.isfinite(value):
        raise Unwieldy
    if isinstance(value, (str, bytes)):
        return tagged("str" if isinstance(value, str) else "bytes", [text(value)])
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return tagged(kind.__name__, [text(repr(kind(value)))])
    if isinstance(value, dict):
        return tagged("dict", [encode(part) for pair in value.items() for part in pair])
    if isinstance(value, (set, frozenset)):
        return tagged("set", sorted(map(encode, value), key=str))
    return tagged("tuple" if isinstance(value, tuple) else "list", [encode(item) for item in value])
