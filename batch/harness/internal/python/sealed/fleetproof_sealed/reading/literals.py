"""Constants and example calls, from the source, its docstrings and its tests."""

import ast
import doctest
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TypedDict

from fleetproof_sealed import wire
from fleetproof_sealed.reading.blocks import is_docstring
from fleetproof_sealed.reading.modules import Definition, FunctionNode, Module, last_name

MOST = 300


class Literals(TypedDict):
    numbers: list[wire.Value]
    texts: list[wire.Value]


def _values(node: ast.AST) -> Iterator[object]:
    match node:
        case ast.Raise():
            return  # messages make poor inputs
        case ast.Constant(value=value):
            yield value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            yield -number
        case ast.BinOp(left=ast.Constant(value=int(base)), op=ast.Pow(), right=ast.Constant(value=int(power))) if (
            base < 2000 and power < 100
        ):
            yield base**power
        case ast.Assign(targets=[ast.Name(id=name)]) if name.isupper():
            yield name.lower()  # an enumeration is often looked up by name
    for child in ast.iter_child_nodes(node):
        if not is_docstring(child):
            yield from _values(child)


def collect(nodes: Iterable[ast.AST], longest: int) -> Literals:
    numbers, texts = {}, {}
    for value in (value for node in nodes for value in _values(node)):
        if isinstance(value, str) and len(value) <= longest and value.isprintable():
            texts[value] = wire.text(value)
        elif (
            isinstance(value, (int, float))
            and not isinstance(value, bool)
            and abs(value) < 1e300
            and math.isfinite(value)
        ):
            numbers[value] = wire.text(repr(value))
    return {"numbers": list(numbers.values())[:MOST], "texts": list(texts.values())[:MOST]}


def examples(definition: Definition, tests: list[Module]) -> list[ast.AST]:
    """The docstring's examples, the tests that mention a definition, and the tables that those use."""
    found: list[ast.AST] = []
    if isinstance(definition.node, (FunctionNode, ast.ClassDef)):
        with suppress(SyntaxError, ValueError):  # a docstring need not be code
            found += [
                ast.parse(e.source)
                for e in doctest.DocTestParser().get_examples(ast.get_docstring(definition.node) or "")
            ]
    for module in tests:
        for test in module.definitions:
            if isinstance(test.node, FunctionNode) and definition.name in (names := mentioned(test)):
                found += [test.node] + [
                    d.node for d in module.definitions if d.name in names and isinstance(d.node, ast.Assign)
                ]
    return found


def bodies(tests: list[Module]) -> list[str]:
    """The dicts that tests spell out, as JSON. Each lacks the entries that are worked out as the test runs."""
    longest = 1000
    written = (module for module in tests if "fleetproof" not in module.file.rpartition("/")[2])
    dicts = (node for module in written for node in ast.walk(module.tree) if isinstance(node, ast.Dict))
    texts = {json.dumps(entries) for node in dicts if (entries := _entries(node))}
    return sorted(text for text in texts if len(text) <= longest)[:MOST]


def _entries(node: ast.Dict) -> dict[str, object]:
    entries: dict[str, object] = {}
    for key, value in zip(node.keys, node.values, strict=True):
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            with suppress(ValueError, TypeError):  # it is no literal, or JSON has no such value
                entry = _entries(value) if isinstance(value, ast.Dict) else ast.literal_eval(value)
                entries[key.value] = json.loads(json.dumps(entry, allow_nan=False))
    return entries


@cache
def mentioned(test: Definition) -> set[str]:
    return {last_name(node) for node in ast.walk(test.node)}


def calls(name: str, nodes: list[ast.AST]) -> list[ast.Call]:
    return [
        inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Call) and last_name(inner) == name
    ]
