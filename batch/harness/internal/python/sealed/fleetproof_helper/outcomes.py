"""What a request or a call did, as data that a test can compare."""

import dataclasses
import enum
import itertools
import json
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from email.message import Message
from http.cookies import SimpleCookie
from typing import Any


@dataclasses.dataclass
class Outcome:
    """A response or a result, and what the application did on the way."""

    path: str = ""
    status_code: int = 0
    headers: Message = dataclasses.field(default_factory=Message)
    content: bytes = b""
    returned: Any = None
    raised: str | None = None
    templates: list[str] = dataclasses.field(default_factory=list)
    context: dict[str, Any] = dataclasses.field(default_factory=dict)
    messages: list[str] = dataclasses.field(default_factory=list)
    session: dict[str, Any] = dataclasses.field(default_factory=dict)
    mail: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    @property
    def cookies(self) -> dict[str, str]:
        lines = self.headers.get_all("Set-Cookie", [])
        pairs = SimpleCookie("; ".join(line.partition(";")[0] for line in lines))
        return {name: cookie.value for name, cookie in pairs.items()}

    def json(self) -> Any:
        """Of a stream of events, this is the last."""
        if self.headers.get_content_type() == "text/event-stream":
            return json.loads(self.text.rpartition("data:")[2].partition("\n")[0])
        return json.loads(self.content)


class _Set:
    def __eq__(self, other: object) -> bool:
        return other is not None and other != ""

    def __repr__(self) -> str:
        return "SET"


# It equals any value but None and "", and stands for one that differs from run to run.
SET = _Set()


class _Part(dict[str, Any]):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, dict) and all(
            key in other and value == other[key] for key, value in self.items()
        )


def like(value: Any) -> Any:
    """Let every dict in a value equal one that has further keys."""
    if isinstance(value, dict):
        return _Part({key: like(item) for key, item in value.items()})
    return [like(item) for item in value] if isinstance(value, list) else value


def day(days_from_today: int) -> str:
    return (date.today() + timedelta(days_from_today)).isoformat()


def plain(value: Any, depth: int = 6) -> Any:
    """Turn forms, rows and other objects into lists, dicts and texts."""
    kind = type(value)
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if depth == 0:
        return kind.__name__
    if hasattr(kind, "errors") and hasattr(kind, "__getitem__"):
        fields = {
            f.name: f.data if hasattr(f, "raw_data") else f.value() for f in value
        }
        value = {"fields": fields, "errors": dict(value.errors)}
    elif hasattr(kind, "__table__"):
        value = {c.key: getattr(value, c.key, None) for c in kind.__table__.columns}
    elif hasattr(kind, "DoesNotExist") or hasattr(kind, "model_fields"):
        value = {key: item for key, item in vars(value).items() if key[0] != "_"}
    elif dataclasses.is_dataclass(kind):
        value = {f.name: getattr(value, f.name) for f in dataclasses.fields(kind)}
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted((plain(item, depth - 1) for item in value), key=str)
    if isinstance(value, list | tuple | Iterator) or hasattr(kind, "values_list"):
        return [plain(item, depth - 1) for item in itertools.islice(value, 100)]
    has_text = kind.__module__ in ("datetime", "decimal", "uuid")
    has_text = has_text or kind.__name__ in ("LazyString", "__proxy__")
    return str(value) if has_text else kind.__name__
