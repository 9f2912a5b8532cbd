"""Finds the web applications of a project, and how its own tests make them."""

import ast
import json
import re
from typing import TypedDict

from fleetproof_sealed.reading.modules import Definition, FunctionNode, Module, Project, last_name

FRAMEWORKS = {
    **dict.fromkeys(["flask.Flask", "apiflask.APIFlask", "flask_openapi3.OpenAPI"], "flask"),
    **dict.fromkeys(["fastapi.FastAPI", "fastapi.applications.FastAPI", "starlette.applications.Starlette"], "asgi"),
}
ROUTING = re.compile(rb"@\w[\w.]*\.(route|api_route|get|post)\(|\b(add_url_rule|add_resource|add_\w*route|Route)\(")


class Name(TypedDict):
    module: str
    path: str


class Argument(TypedDict, total=False):
    keyword: str
    literal: str  # as JSON
    name: Name


class Application(TypedDict, total=False):
    framework: str
    name: Name
    file: str
    factory: bool
    arguments: list[list[Argument]]  # the ways to call a factory, the likeliest first
    tested: bool  # the project's tests import it


def _framework(project: Project, definition: Definition, seen: tuple[Definition, ...] = ()) -> str:
    """That of the application which a variable holds, a class is, or a function returns."""
    node, module = definition.node, definition.module
    made: list[ast.expr] = getattr(node, "bases", [])
    if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call):
        made = [node.value.func]
    elif isinstance(node, ast.FunctionDef) and any(isinstance(n, ast.Return) and n.value for n in ast.walk(node)):
        made = [inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call)]
    for name in (project.dotted(module, each) for each in made):
        own = project.symbols.get(name)
        inherited = own and own not in (*seen, definition) and _framework(project, own, (*seen, definition))
        if framework := FRAMEWORKS.get(name) or inherited:
            return framework
    return ""


def _argument(project: Project, module: Module, keyword: str | None, node: ast.expr) -> Argument:
    """Raises ValueError for one that only a test could make."""
    argument: Argument = {"keyword": keyword or ""}
    if isinstance(node, ast.Dict):  # an entry such as a temporary path is left to the helper
        pairs = zip(node.keys, node.values, strict=True)
        entries = {k.value: v.value for k, v in pairs if isinstance(k, ast.Constant) and isinstance(v, ast.Constant)}
        return {**argument, "literal": json.dumps(entries)}
    if not isinstance(node, ast.Name | ast.Attribute):
        return {**argument, "literal": json.dumps(ast.literal_eval(node))}
    if own := project.symbols.get(project.dotted(module, node)):
        return {**argument, "name": {"module": own.module.name, "path": own.qualified}}
    if any(d.qualified == ast.unparse(node) for d in module.definitions) and not module.file.endswith("conftest.py"):
        return {**argument, "name": {"module": module.file, "path": ast.unparse(node)}}
    raise ValueError(ast.unparse(node))


def _ways_to_call(project: Project, factory: Definition, tests: list[Module]) -> list[list[Argument]]:
    ways: list[list[Argument]] = []
    for module in [*tests, *project.modules]:
        for call in ast.walk(module.tree):
            if isinstance(call, ast.Call) and last_name(call) == factory.name:
                given = [(None, arg) for arg in call.args] + [(k.arg, k.value) for k in call.keywords]
                try:
                    ways.append([_argument(project, module, keyword, node) for keyword, node in given])
                except (ValueError, TypeError):
                    continue
    ways += [[], [{"literal": '"testing"'}]]
    return [way for i, way in enumerate(ways) if way not in ways[:i]][:3]


def find(project: Project, tests: list[Module]) -> list[Application]:
    if not any(ROUTING.search(module.source) for module in project.modules):
        return []
    found = {
        d: framework
        for d in project.symbols.values()
        if not d.owner and not isinstance(d.node, ast.ClassDef) and (framework := _framework(project, d))
    }
    imported = {project.followed(name) for module in tests for name in module.imported}
    imported |= {project.dotted(m, n) for m in tests for n in ast.walk(m.tree) if isinstance(n, ast.Attribute)}
    for whole in list(found):
        for part in _parts_of(project, whole):
            # A factory is enough for an object that is only its result, unless the tests or the module use that.
            bare = isinstance(part.node, FunctionNode) and not isinstance(whole.node, FunctionNode)
            if part in found and whole in found and part is not whole:
                in_use = whole.symbol in imported or _is_extended(whole)
                del found[whole if bare and not in_use else part]
    return [
        {
            "framework": framework,
            "name": {"module": d.module.name, "path": d.name},
            "file": d.module.file,
            "factory": isinstance(d.node, FunctionNode),
            "arguments": _ways_to_call(project, d, tests) if isinstance(d.node, FunctionNode) else [[]],
            "tested": d.symbol in imported,
        }
        for d, framework in found.items()
    ]


def _parts_of(project: Project, whole: Definition) -> list[Definition]:
    """What it is made from, and what is mounted on it."""
    mounts = [n for n in ast.walk(whole.module.tree) if isinstance(n, ast.Call) and last_name(n) in ("mount", "Mount")]
    nodes = [*ast.walk(whole.node)]
    nodes += [arg for n in mounts if ast.unparse(n.func).startswith(whole.name + ".") for arg in ast.walk(n)]
    return [part for node in nodes if (part := project.find(whole, node))]


def _is_extended(variable: Definition) -> bool:
    adds = rf"\b{variable.name}\.(route|get|post|add_|include_router|register_blueprint|mount)"
    return bool(re.search(adds.encode(), variable.module.source))


def variables_of(fixtures: list[Module]) -> dict[str, str]:
    """Those that a conftest.py sets before it imports the application."""
    found = {}
    for module in fixtures:
        for statement in module.tree.body:
            match statement:
                case (
                    ast.Assign(
                        targets=[ast.Subscript(value=owner, slice=ast.Constant(value=str(name)))],
                        value=ast.Constant(value=str(value)),
                    )
                    | ast.Expr(
                        value=ast.Call(
                            func=ast.Attribute(value=owner, attr="setdefault"),
                            args=[ast.Constant(value=str(name)), ast.Constant(value=str(value))],
                        )
                    )
                ) if last_name(owner) == "environ":
                    found[name] = value
    return found
