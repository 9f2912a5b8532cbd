"""The routes of Django and its REST framework."""

import contextlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

import django.core.handlers.base
import django.urls
import django.views.generic

from fleetproof_sealed.request_shapes import Clue
from fleetproof_sealed.serving import forms
from fleetproof_sealed.serving.routes import METHODS, SOURCE, Route, route, with_converters

GROUP = re.compile(r"\(\?P<(\w+)>((?:[^()]|\([^()]*\))*)\)")
# These are Django's own to test.
LEFT_OUT = ("django.contrib.admin.", "django.views.static", "django.contrib.staticfiles.", "debug_toolbar.")


def _notation(pattern: Any) -> str:
    if not isinstance(pattern, django.urls.resolvers.RegexPattern):
        return str(pattern)
    named = GROUP.sub(lambda m: f"<{'int:' if m[2] in ('[0-9]+', chr(92) + 'd+') else ''}{m[1]}>", str(pattern))
    return re.sub(r"^\^|\$$|\\Z$|[\\?]", "", named)


def _walk(resolver: Any, prefix: str, file: str) -> Iterator[tuple[str, Any, str]]:
    if (own := getattr(resolver.urlconf_module, "__file__", "")).startswith(SOURCE):
        file = own.removeprefix(SOURCE)
    for entry in resolver.url_patterns:
        if not hasattr(entry, "url_patterns"):
            yield prefix + _notation(entry.pattern), entry, file
        elif entry.app_name != "admin":
            yield from _walk(entry, prefix + _notation(entry.pattern), file)


def _methods(view: Any, owner: Any) -> dict[str, str]:
    """Each with the name of its function in a class."""
    if actions := getattr(view, "actions", None):
        return {method.upper(): action for method, action in actions.items()}
    if not owner:
        source = ""
        with contextlib.suppress(OSError, TypeError):
            source = inspect.getsource(view)
        only_posts = "require_POST" in source
        return {m: "" for m in METHODS if (not only_posts if m == "GET" else re.search(rf"[\"'._]{m}\b", source))}
    # Django's generic views also take methods that only stand for another.
    aliases = ("PUT", "PATCH", "DELETE", "POST" if issubclass(owner, django.views.generic.RedirectView) else "")
    return {
        m: m.lower()
        for m in METHODS
        if m.lower() in owner.http_method_names and (function := getattr(owner, m.lower(), None))
        if m not in aliases or not function.__module__.startswith("django.")
    }


def _declared(view: Any, owner: Any, action: str) -> Clue:
    """The form or the serializer of a view that is a class."""
    for ask in ("get_form_class", "get_serializer_class"):
        with contextlib.suppress(Exception):  # it may want a request
            instance = owner(**getattr(view, "view_initkwargs", None) or getattr(view, "initkwargs", {}))
            instance.action, instance.object = action, None
            if shape := forms.of_class(getattr(instance, ask)()):
                return {"bodies": [shape]}
    declared = getattr(owner, "serializer_class", None) or getattr(owner, "form_class", None)
    return {"bodies": [shape]} if (shape := forms.of_class(declared)) else {}


def _decorated(function: Any) -> Any:
    """The function that @api_view has made a class of."""
    cells = [cell.cell_contents for cell in getattr(function, "__closure__", None) or []]
    return next(filter(inspect.isfunction, cells), None)


def routes(_app: Any) -> list[Route]:
    found = []
    for path, entry, file in _walk(django.urls.get_resolver(), "/", ""):
        view = entry.callback
        owner = getattr(view, "view_class", None) or getattr(view, "cls", None)
        template, inputs = with_converters(path)
        if view.__module__.startswith(LEFT_OUT) or "{format}" in template:
            continue
        for method, name in _methods(view, owner).items():
            function = getattr(owner, name, None)
            clue = _declared(view, owner, name) if owner and method not in ("GET", "DELETE") else {}
            handlers = [function, _decorated(function), owner] if owner else [view]
            if method in METHODS:
                one = route(method, path, template, {**clue, "inputs": inputs}, *handlers)
                found.append({**one, "file": file, "line": _line(file, entry)})
    return found  # type: ignore[return-value]


def _line(file: str, entry: Any) -> int:
    with contextlib.suppress(OSError), open(SOURCE + file, errors="replace") as text:
        written = re.compile(rf"[\"']{re.escape(str(entry.pattern))}[\"']")
        return next((number for number, line in enumerate(text, 1) if written.search(line)), 1)
    return 1


def remove(method: str, path: str) -> None:
    handler = django.core.handlers.base.BaseHandler
    ordinary = handler.resolve_request

    def resolve_request(self: Any, request: Any) -> Any:
        match = ordinary(self, request)
        views = [entry.callback for known, entry, _ in _walk(django.urls.get_resolver(), "/", "") if known == path]
        if request.method == method and match.func in views:
            raise django.urls.Resolver404({})
        return match

    handler.resolve_request = resolve_request
