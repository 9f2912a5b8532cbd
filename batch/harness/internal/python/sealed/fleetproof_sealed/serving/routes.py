"""What the modules for each framework have in common."""

import contextlib
import importlib
import inspect
import re
from typing import Any, Protocol, TypedDict, cast

from fleetproof_sealed.request_shapes import INTEGER, STRING, Clue, Shape

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
SOURCE = "/src/"
PARAMETER = re.compile(r"<(?:(\w+)(?:\([^)]*\))?:)?(\w+)>")


class Route(TypedDict, total=False):
    method: str
    path: str
    template: str  # the path, with {name} for each parameter
    file: str
    line: int
    handler: str
    handler_file: str
    handler_first_line: int
    handler_last_line: int
    isClass: bool  # the handler is a whole class, of which a request may run nothing
    clue: Clue


class Framework(Protocol):
    def routes(self, app: Any) -> list[Route]: ...

    def remove(self, method: str, path: str) -> None:
        """From here on, the application answers as if it lacked a route."""


def framework(name: str) -> Framework:
    return cast(Framework, importlib.import_module(f"fleetproof_sealed.serving.of_{name}"))


def _place(code: Any) -> Route:
    with contextlib.suppress(OSError, TypeError):
        code = inspect.unwrap(code)
        if (file := inspect.getsourcefile(code) or "").startswith(SOURCE):
            lines, first = inspect.getsourcelines(code)
            file = file.removeprefix(SOURCE)
            return {
                "handler": f"{code.__module__}.{code.__qualname__}",
                "handler_file": file,
                "handler_first_line": first,
                "handler_last_line": first + len(lines) - 1,
                "isClass": inspect.isclass(code),
                "file": file,
                "line": first,
            }
    return {}


def route(method: str, path: str, template: str, clue: Clue, *handlers: Any) -> Route:
    """Of some handlers it takes the first that is the project's."""
    place = next(filter(None, map(_place, handlers)), Route())
    return {"method": method, "path": path, "template": template, "clue": clue, **place}


def with_converters(path: str) -> tuple[str, list[Shape]]:
    """Reads the notation of Flask and Django, such as <int:id>."""
    inputs: list[Shape] = [
        {"name": name, "kind": INTEGER if kind == "int" else STRING, "format": "uuid" if kind == "uuid" else ""}
        for kind, name in PARAMETER.findall(path)
    ]
    return PARAMETER.sub(r"{\2}", path), inputs
