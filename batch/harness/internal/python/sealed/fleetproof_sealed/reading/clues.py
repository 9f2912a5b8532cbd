"""What each function takes from a request, and what it compares values with."""

import ast
import re
from typing import TypedDict

from fleetproof_sealed import request_shapes as shapes
from fleetproof_sealed.reading.blocks import is_docstring
from fleetproof_sealed.reading.modules import Definition, FunctionNode, Project, last_name
from fleetproof_sealed.reading.usage import Follower, Use, parameters

PLACES = {
    **dict.fromkeys(["args", "GET", "query_params", "values"], "query"),
    **dict.fromkeys(["form", "POST"], "form"),
    **dict.fromkeys(["files", "FILES"], "files"),
    **dict.fromkeys(["json", "get_json", "data"], "json"),
    **dict.fromkeys(["cookies", "COOKIES"], "cookie"),
    **dict.fromkeys(["body", "get_data"], "raw"),
    "headers": "header",
}
WORD = re.compile(r"[\w.:-]{1,24}")
NUMBER = re.compile(r"(\w+_)?(time|score|rank|count|number|points|quantity|amount)")
DEEPEST = 4


class FunctionClue(TypedDict):
    symbol: str
    file: str
    first: int
    last: int
    clue: shapes.Clue
    mentions: list[str]  # the project's classes that it names, some of which may be forms


class Wanted(TypedDict):
    """A function that a scenario could call."""

    module: str
    path: str
    shapes: dict[str, shapes.Shape]  # of the parameters in which it looks up keys


class RequestFollower(Follower):
    """Follows the parts of a request, which stand among the names under those of their places."""

    def visit(self, node: ast.AST) -> list[Use]:
        match node:
            case ast.Await(value=inner) | ast.NamedExpr(value=inner):
                return self.visit(inner)
            case ast.Attribute(value=owner, attr=name) | ast.Call(func=ast.Attribute(value=owner, attr=name)) if (
                last_name(owner) == "request" and name in PLACES
            ):
                return self.place(PLACES[name])
            case ast.Call(args=[raw]) if last_name(node) == "loads" and set(self.visit(raw)) & {
                *self.names.get(" raw", [])
            }:
                return self.place("json")
            case ast.Attribute(value=owner, attr="accept_mimetypes") if last_name(owner) == "request":
                self.place("header")[0].keys.setdefault("Accept", Use())
            case ast.For(target=ast.Name(id=name), iter=ast.List(elts=keys) | ast.Tuple(elts=keys)):
                self.keys_in_turn(node, name, keys)
        return super().visit(node)

    def place(self, name: str) -> list[Use]:
        return self.names.setdefault(" " + name, [Use()])

    def keys_in_turn(self, loop: ast.For, variable: str, keys: list[ast.expr]) -> None:
        for inner in ast.walk(loop):
            match inner:
                case (
                    ast.Subscript(value=whole, slice=ast.Name(id=name))
                    | ast.Compare(left=ast.Name(id=name), comparators=[whole])
                ) if name == variable:
                    for use in self.visit(whole):
                        for key in keys:
                            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                                use.keys.setdefault(key.value, Use())

    def call(self, node: ast.Call) -> list[Use]:
        # Without types, a method is known by its name if only one class has such.
        if isinstance(node.func, ast.Attribute) and not self.project.find(self.definition, node.func):
            named = [d for d in self.project.symbols.values() if d.owner and d.name == node.func.attr]
            if len(named) == 1 and node.func.attr != "get":
                self.enter(named[0], [self.visit(arg) for arg in node.args], {})
        return super().call(node)


def _shape(name: str, use: Use, depth: int) -> shapes.Shape:
    if use.keys and depth < DEEPEST:
        parts = [{**_shape(key, u, depth + 1), "optional": key not in use.required} for key, u in use.keys.items()]
        return {"name": name, "kind": shapes.OBJECT, "parts": parts}  # type: ignore[typeddict-item]
    if (use.element or "list" in use.kinds) and not {"str", "dict"} & set(use.kinds) and depth < DEEPEST:
        return {"name": name, "kind": shapes.LIST, "parts": [_shape(name, use.element or Use(), depth + 1)]}
    if "dict" in use.kinds:
        return {"name": name, "kind": shapes.OBJECT}
    guess = shapes.INTEGER if NUMBER.fullmatch(name) else shapes.STRING
    kind = next((shapes.KINDS[kind] for kind in use.kinds if kind in shapes.KINDS), guess)
    texts = [text for text in dict.fromkeys(use.texts) if text and kind == shapes.STRING]
    return {"name": name, "kind": kind, "oneOf": texts}


def _from_request(project: Project, function: Definition, node: FunctionNode) -> shapes.Clue:
    follower = RequestFollower(project, function, {})
    if function.decorators & {"post", "put", "patch"}:  # FastAPI takes such a parameter from the body
        for param in parameters(node):
            if param.annotation and last_name(param.annotation).lower() == "dict":
                follower.names[param.arg] = follower.place("json")
    follower.run()
    parts = {name[1:]: _shape("", uses[0], 0) for name, uses in follower.names.items() if name[0] == " "}
    clue: shapes.Clue = {"keys": [], "inputs": [], "bodies": [], "rawBody": "raw" in parts or "json" in parts}
    for place in ("query", "header", "cookie"):
        for part in parts.get(place, {}).get("parts", []):
            clue["keys"].append({"in": place, "name": part["name"]})
            clue["inputs"].append(part)
    fields = parts.get("form", {}).get("parts", [])
    fields += [{"name": part["name"], "format": "file"} for part in parts.get("files", {}).get("parts", [])]
    if fields:
        clue["bodies"].append({"kind": shapes.OBJECT, "form": True, "parts": fields})
    if parts.get("json", {}).get("parts"):
        clue["bodies"].append(parts["json"])
    return clue


def of_parameters(project: Project, function: Definition, node: FunctionNode) -> dict[str, shapes.Shape]:
    uses = {param.arg: Use() for param in parameters(node)}
    Follower(project, function, {name: [use] for name, use in uses.items()}).run()
    return {name: _shape(name, use, 0) for name, use in uses.items() if use.keys or (use.element and use.element.keys)}


def _constants(node: ast.AST) -> list[object]:
    """Messages and the keys of what it builds make poor inputs."""
    if isinstance(node, ast.Raise | ast.JoinedStr | ast.Dict | ast.Subscript) or is_docstring(node):
        return []
    if isinstance(node, ast.Call) and not re.match(
        "filter|exclude|where|starts|ends|m(in|ax)$|timedelta", last_name(node)
    ):
        inner = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.Constant)]
        return [value for child in inner for value in _constants(child)]
    own = [node.value] if isinstance(node, ast.Constant) else []
    return own + [value for child in ast.iter_child_nodes(node) for value in _constants(child)]


def find(project: Project) -> list[FunctionClue]:
    found: list[FunctionClue] = []
    for function in (d for module in project.modules for d in module.definitions):
        if isinstance(node := function.node, FunctionNode):
            clue, constants = _from_request(project, function, node), [c for s in node.body for c in _constants(s)]
            clue["texts"] = list(dict.fromkeys(c for c in constants if isinstance(c, str) and WORD.fullmatch(c)))
            clue["numbers"] = list(dict.fromkeys(c for c in constants if type(c) is int and abs(c) < 1 << 31))
            named = (project.symbols.get(project.dotted(function.module, inner)) for inner in ast.walk(node))
            classes = dict.fromkeys(d.symbol for d in named if d and isinstance(d.node, ast.ClassDef))
            found.append(
                {
                    "symbol": function.symbol,
                    "file": function.module.file,
                    "first": node.lineno,
                    "last": node.end_lineno or 0,
                    "clue": clue,
                    "mentions": list(classes),
                }
            )
    return found
