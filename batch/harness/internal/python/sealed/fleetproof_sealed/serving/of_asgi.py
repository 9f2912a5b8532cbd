"""The routes of FastAPI and Starlette."""

import contextlib
import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any

import starlette.applications
import starlette.responses

from fleetproof_sealed.request_shapes import INTEGER, STRING, Clue
from fleetproof_sealed.serving import forms
from fleetproof_sealed.serving.routes import METHODS, Route, route

PARAMETER = re.compile(r"\{(\w+)(?::(\w+))?\}")


def _walk(parent: Any, prefix: str) -> Iterator[tuple[str, Any, Any]]:
    # Newer releases of FastAPI keep an included router as one entry.
    flattened = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for entry in flattened(parent.routes):
        if getattr(entry, "endpoint", None):
            yield prefix, entry, parent
        elif getattr(entry, "routes", None) and hasattr(entry, "path"):
            yield from _walk(entry.app if hasattr(entry.app, "routes") else entry, prefix + entry.path)


def _declared(parent: Any, entry: Any, method: str) -> Clue:
    """What the application's OpenAPI document says of a route."""
    inputs = PARAMETER.findall(entry.path)
    clue: Clue = {"keys": [], "bodies": []}
    clue["inputs"] = [{"name": name, "kind": INTEGER if kind == "int" else STRING} for name, kind in inputs]
    with contextlib.suppress(Exception):  # Starlette has none, and one model can spoil FastAPI's
        document = parent.openapi()
        operation = document["paths"][entry.path_format][method.lower()]
        clue["inputs"] = []
        for each in operation.get("parameters", []):
            shape = forms.of_schema(each["name"], each["schema"], document)
            clue["inputs"].append({**shape, "optional": not each.get("required")})
            if each["in"] != "path":
                clue["keys"].append({"in": each["in"], "name": each["name"]})
        for kind, body in operation.get("requestBody", {}).get("content", {}).items():
            clue["bodies"].append({**forms.of_schema("", body["schema"], document), "form": "form" in kind})
    return clue


def routes(app: Any) -> list[Route]:
    found = []
    for prefix, entry, parent in _walk(app, ""):
        owner, path = entry.endpoint if inspect.isclass(entry.endpoint) else None, prefix + entry.path
        methods = getattr(entry, "methods", None) or [m for m in METHODS if hasattr(owner, m.lower())]
        for method in (m for m in METHODS if m in methods and not entry.endpoint.__module__.startswith("fastapi.")):
            handlers = getattr(owner, method.lower(), None), entry.endpoint
            found.append(route(method, path, PARAMETER.sub(r"{\1}", path), _declared(parent, entry, method), *handlers))
    return found


def remove(method: str, path: str) -> None:
    ordinary = starlette.applications.Starlette.__call__

    async def call(app: Any, scope: Any, receive: Any, send: Any) -> None:
        asked = (p + e.path for p, e, _ in _walk(app, "") if _takes(e, scope["path"].removeprefix(p), method))
        if scope.get("method") == method and next(asked, "") == path:
            await starlette.responses.Response(status_code=404)(scope, receive, send)
        else:
            await ordinary(app, scope, receive, send)

    starlette.applications.Starlette.__call__ = call


def _takes(entry: Any, path: str, method: str) -> bool:
    return method in (getattr(entry, "methods", None) or METHODS) and bool(entry.path_regex.match(path))
