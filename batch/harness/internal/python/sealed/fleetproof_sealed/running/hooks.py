"""What instrumented code calls, and the switch that turns one mutant on."""

import __future__

import builtins
import importlib.machinery
import os
import runpy
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from fleetproof_sealed import elsewhere, program

UNLIMITED = 1 << 60

loaded = program.load()
hits: defaultdict[int, int] = defaultdict(int)  # by block
steps_left = UNLIMITED
_defined: defaultdict[int, list[tuple[FunctionType, CodeType]]] = defaultdict(list)
_active = 0


class OutOfSteps(BaseException):
    """Counting steps makes a time-out the same on every machine."""


def _raise() -> None:
    raise OutOfSteps


when_exhausted: Callable[[], None] = _raise


def step(block: int) -> None:
    global steps_left
    hits[block] += 1
    steps_left -= 1
    if steps_left < 0:
        when_exhausted()


def count(_block: int) -> None:
    """Stands in for step where nobody asks which blocks ran."""
    global steps_left
    steps_left -= 1
    if steps_left < 0:
        when_exhausted()


def turn() -> bool:
    """A mutant has no marks, and counts only the turns of its loops."""
    global steps_left
    steps_left -= 1
    if steps_left < 0:
        when_exhausted()
    return True


def each(items: Iterable[Any]) -> Iterator[Any]:
    return (item for item in items if turn())


def register(number: int) -> Callable[[FunctionType], FunctionType]:
    def note(function: FunctionType) -> FunctionType:
        _defined[number].append((function, function.__code__))
        if _active and loaded.edits[_active].function == number:
            switch(_active)  # its module is imported late
        return function

    return note


def is_of_project(module: object) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    return str(file).replace(elsewhere.CHECKOUT, "/src/", 1) in loaded.modules


def function_with(code: CodeType) -> FunctionType:
    return next(function for known in _defined.values() for function, original in known if original is code)


@cache
def _mutated(mutant: int, flags: int) -> CodeType:
    edit = loaded.edits[mutant]
    function = loaded.functions[edit.function]
    patches = [(at, at, text) for at, text in function.counters if not edit.start < at < edit.end]
    text = function.text
    for start, end, new in sorted([*patches, (edit.start, edit.end, edit.text)], reverse=True):
        text = text[:start] + new + text[end:]
    found: list[CodeType] = [
        compile(
            (function.head + text + function.tail).decode(), "/src/" + function.file, "exec", flags, dont_inherit=True
        )
    ]
    for code in found:
        found += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return next(code for code in found if code.co_name == function.name)


def switch(mutant: int) -> None:
    """Gives one function the code that its edited text compiles to. Zero gives it its own back."""
    global _active
    for function, original in _defined[loaded.edits[_active].function] if _active else []:
        function.__code__ = original
    _active = mutant
    for function, original in _defined[loaded.edits[mutant].function] if mutant else []:
        function.__code__ = _mutated(mutant, original.co_flags & __future__.annotations.compiler_flag)


def _instrumented(path: str) -> CodeType | None:
    """Tests often put a folder on the path by way of "..", or by a link."""
    path = path.replace(elsewhere.CHECKOUT, "/src/", 1)
    real = os.path.realpath(path) if path.startswith("/src/") or not path.startswith("/") else path
    if real not in loaded.modules:
        return None
    sys.audit("open", real, "r", 0)  # the result depends on the file, though it is not read
    hits[loaded.imports[real]] += 1
    return loaded.code(real)


def install() -> None:
    """From here on, the project's modules are instrumented when they are imported, or run as scripts."""
    for hook in (step, turn, each, register):
        setattr(builtins, f"_fleetproof_{hook.__name__}", hook)
    loader = importlib.machinery.SourceFileLoader
    ordinary = loader.get_code

    def get_code(self: importlib.machinery.SourceFileLoader, fullname: str) -> CodeType | None:
        return _instrumented(self.path) or ordinary(self, fullname)

    loader.get_code = get_code  # type: ignore[method-assign,assignment]
    vars(runpy)["compile"] = lambda text, path, mode: (
        _instrumented(path) or compile(text, path, mode, dont_inherit=True)
    )
