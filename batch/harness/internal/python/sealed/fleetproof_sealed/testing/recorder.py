"""Writes the arguments of calls as Go's package carve reads them."""

import contextlib
import datetime
import decimal
import enum
import inspect
import io
import sys
from collections import Counter
from json import dumps
from os import write  # a test may replace os.write
from types import CodeType, FrameType
from typing import Any

from fleetproof_sealed import wire
from fleetproof_sealed.running import hooks

MOST_CALLS = 1000  # of one function
MOST_PARTS, LONGEST_TEXT, DEEPEST = 40, 400, 5
LATEST_DATE = datetime.datetime(2024, 1, 1)  # generated tests count back from it
Seen = dict[str, Any]


def _scalar(kind: str, content: object) -> Seen:
    text = content if isinstance(content, str | bytes) else str(content)
    return {"kind": kind, **wire.text(text)} if len(text) <= LONGEST_TEXT else {}


def _plain(value: Any) -> Seen | None:
    match value:
        case None:
            return {"kind": "nil"}
        case enum.Enum():
            return _scalar("member", value.name)
        case bool():
            return _scalar("bool", str(value).lower())
        case int() | float():
            return _scalar("int" if isinstance(value, int) else "float", value)
        case str() | bytes():
            return _scalar("text" if isinstance(value, str) else "bytes", value)
        case io.StringIO() | io.BytesIO():
            return _scalar(type(value).__name__, value.getvalue())
        case decimal.Decimal():
            return _scalar("Decimal", value)
        case datetime.timedelta():
            return _scalar("timedelta", value.total_seconds())
        case datetime.datetime():
            return _scalar("datetime", int((LATEST_DATE - value).total_seconds()))
        case datetime.date():
            return _scalar("date", (LATEST_DATE.date() - value).days)
    return None


class Recorder:
    def __init__(self, entries: dict[int, list[str]], file: int) -> None:
        self.entries, self.file, self.busy = entries, file, False
        self.counts: Counter[int] = Counter()
        self.defaults: dict[CodeType, dict[str, object]] = {}
        # An object, so that its id stays its own, and the arguments that it was made with.
        self.made: dict[int, tuple[object, dict[str, Seen]]] = {}

    def step(self, block: int) -> None:
        if block not in self.entries or self.busy or self.counts[block] >= MOST_CALLS:
            return
        self.counts[block] += 1
        self.busy = True  # looking at an argument may run the project's code
        with contextlib.suppress(Exception):  # a call that cannot be read is only not started from
            fields = self._arguments(sys._getframe(1))
            for name in self.entries[block]:
                write(self.file, dumps({"function": name, "fields": fields}).encode() + b"\n")
        self.busy = False

    def _defaults_of(self, code: CodeType) -> dict[str, object]:
        if code not in self.defaults:
            function = hooks.function_with(code)
            self.defaults[code] = {
                name: param.default for name, param in inspect.signature(function).parameters.items()
            }
        return self.defaults[code]

    def _arguments(self, frame: FrameType) -> dict[str, Seen]:
        """Those that were left at their defaults are left out."""
        names, rest, _, values = inspect.getargvalues(frame)
        defaults = self._defaults_of(frame.f_code)
        fields = {name: self._seen(values[name], 0) for name in names if values[name] is not defaults.get(name, self)}
        if rest:
            fields["*" + rest] = self._seen(values[rest], 0)
        if frame.f_code.co_name == "__init__":  # a subclass's comes first
            self.made.setdefault(id(values[names[0]]), (values[names[0]], fields))
        return fields

    def _seen(self, value: Any, depth: int) -> Seen:
        if depth > DEEPEST:
            return {}
        if (plain := _plain(value)) is not None:
            return plain
        if id(value) in self.made:
            return {"kind": "object", "fields": self.made[id(value)][1]}
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return self._object(value._asdict(), depth)
        if not isinstance(value, list | tuple | set | frozenset | dict):
            return self._object(getattr(value, "__dict__", {}), depth + 1)
        parts = [part for pair in value.items() for part in pair] if isinstance(value, dict) else list(value)
        if len(parts) > MOST_PARTS:
            return {}
        items = [self._seen(part, depth + 1) for part in parts]
        if isinstance(value, set | frozenset):
            items.sort(key=str)
        return {"kind": "map" if isinstance(value, dict) else "list", "items": items}

    def _object(self, attributes: Any, depth: int) -> Seen:
        public = [name for name in attributes if not name.startswith("_")]
        if len(public) > MOST_PARTS // 2:
            return {}
        return {"kind": "object", "fields": {name: self._seen(attributes[name], depth + 1) for name in public}}
