"""How a test calls the functions and the models' methods that need the application."""

import contextlib
import functools
import importlib
import inspect
import re
import sys
import typing
from typing import Any, TypedDict

from fleetproof_sealed import request_shapes as shapes
from fleetproof_sealed.reading.applications import Name
from fleetproof_sealed.reading.clues import Wanted
from fleetproof_sealed.serving import forms
from fleetproof_sealed.serving.models import Model

NUMBER = re.compile(r"(.*_)?(id|pk|size|page|count|limit|offset|number|seconds|progress)")


class Parameter(TypedDict, total=False):
    shape: shapes.Shape
    keyword: bool
    # What the value stands for, if not for itself: a session, async_session, row, uuid, datetime or timedelta, or an
    # object of a class.
    becomes: str
    of: Name


class Function(TypedDict):
    symbol: str
    where: Name  # of the function, or of its method's model
    method: str
    isProperty: bool
    parameters: list[Parameter]  # of a method, the first is its row


def _row(name: str, model: Model) -> Parameter:
    key = next(field for field in model["fields"] if field["name"] == model["key"])
    return {"shape": {**key, "name": name, "refers": model["name"], "optional": False}, "becomes": "row"}


def _parameter(name: str, hint: Any, read: shapes.Shape | None, models: dict[Any, Model]) -> Parameter | None:
    kind = next((arg for arg in typing.get_args(hint) if "Union" in str(type(hint)) or "Annotated" in str(hint)), hint)
    word = getattr(kind, "__name__", "")
    unknown = kind is inspect.Parameter.empty or kind is Any
    if word.endswith("Session") or (unknown and name in ("db", "session")):
        return {"shape": {"name": name}, "becomes": "async_session" if "Async" in word else "session"}
    for model_class, model in models.items():
        if kind is model_class or (unknown and name == model["name"].lower()):
            return _row(name, model)
    if read and (unknown or word in ("dict", "list")):
        return {"shape": read}
    if word == "list" and (item := _parameter(name, next(iter(typing.get_args(kind)), Any), None, {})):
        return None if "becomes" in item else {"shape": {"name": name, "kind": shapes.LIST, "parts": [item["shape"]]}}
    if unknown and name in ("data", "payload", "values", "claims"):
        return {"shape": {"name": name, "kind": shapes.OBJECT}}
    if unknown:
        return {"shape": {"name": name, "kind": shapes.INTEGER if NUMBER.fullmatch(name) else shapes.STRING}}
    if word in ("UUID", "timedelta", "datetime"):
        known: dict[str, shapes.Shape] = {"UUID": {"format": "uuid"}, "timedelta": {"kind": shapes.INTEGER, "min": 1}}
        return {"shape": {"name": name, **known.get(word, {"kind": shapes.TIME})}, "becomes": word.lower()}
    if word in shapes.KINDS or word == "dict":
        return {"shape": {"name": name, "kind": shapes.KINDS.get(word, shapes.OBJECT)}}
    if hasattr(kind, "model_json_schema") and (shape := forms.of_class(kind)):
        return {"shape": {**shape, "name": name}, "becomes": "object", "of": {"module": kind.__module__, "path": word}}
    return None


def _describe(wanted: Wanted, models: dict[Any, Model]) -> Function | None:
    where: Name = {"module": wanted["module"], "path": wanted["path"]}
    *owners, name = where["path"].split(".")
    owner: Any = functools.reduce(getattr, owners, sys.modules[where["module"]])
    declared, function = inspect.getattr_static(owner, name), getattr(owner, name)
    is_property = isinstance(declared, property)
    function = declared.fget if is_property else function
    symbol = f"{where['module']}.{where['path']}"
    found: Function = {"symbol": symbol, "where": where, "method": "", "isProperty": is_property, "parameters": []}
    if not inspect.isroutine(function) or inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return None
    params = list(inspect.signature(function).parameters.values())
    if owners and not isinstance(declared, staticmethod | classmethod):
        model = next(model for kind, model in models.items() if issubclass(kind, owner))
        found["where"], found["method"], found["parameters"] = model["where"], name, [_row(params.pop(0).name, model)]
    hints: dict[str, Any] = {}
    with contextlib.suppress(NameError):  # some names are there only for a type checker
        hints = typing.get_type_hints(function)
    by_keyword = False
    for param in params:
        marker = type(param.default).__module__.startswith("fastapi.")
        if param.kind in (param.VAR_POSITIONAL, param.VAR_KEYWORD) or (param.default is not param.empty and not marker):
            by_keyword = True
        elif parameter := _parameter(
            param.name, hints.get(param.name, param.empty), wanted["shapes"].get(param.name), models
        ):
            found["parameters"].append({**parameter, "keyword": by_keyword or param.kind is param.KEYWORD_ONLY})
        else:
            return None
    return found


def find(wanted: list[Wanted], models: dict[Any, Model], *, django: bool) -> list[Function]:
    """A module that the application does not import may start another, but for Django's."""
    found = []
    for where in wanted:
        with contextlib.suppress(Exception):  # it has no model, or is not there any more
            if django and not re.search(r"\b(management|[aw]sgi|settings)\b", where["module"]):
                importlib.import_module(where["module"])
            found.append(_describe(where, models))
    return [function for function in found if function]
