"""Gives each function of a module a name of its own, though several may be bound to one."""

import ast
from collections import Counter

from fleetproof_sealed.reading.modules import Definition, FunctionNode, Module, Project


def _registration(definition: Definition) -> tuple[ast.expr, list[ast.expr]] | None:
    """For @f.register or @f.register(T), the f and the types."""
    for decorator in getattr(definition.node, "decorator_list", []):
        match decorator:
            case ast.Call(func=ast.Attribute(value=owner, attr="register"), args=types):
                return owner, types
            case ast.Attribute(value=owner, attr="register"):
                annotations = (a.annotation for a in ast.walk(definition.node) if isinstance(a, ast.arg))
                return owner, [annotation for annotation in annotations if annotation][:1]
    return None


def dispatcher(project: Project, definition: Definition) -> str:
    """The function of which this is an overload for singledispatch, or nothing."""
    if not (registration := _registration(definition)):
        return ""
    sibling = f"{definition.owner.symbol}.{ast.unparse(registration[0])}" if definition.owner else ""
    found = project.symbols.get(sibling) or project.symbols.get(project.dotted(definition.module, registration[0]))
    return found.symbol if found and found.decorators & {"singledispatch", "singledispatchmethod"} else ""


def _name(project: Project, definition: Definition) -> str:
    if accessors := definition.decorators & {"setter", "deleter"}:
        return f"{definition.symbol}.{min(accessors)}"
    if definition.name == "_" and (registration := _registration(definition)):
        place = definition.symbol.removesuffix("_")
        return f"{place}{ast.unparse(registration[0])}[{', '.join(map(ast.unparse, registration[1]))}]"
    return definition.symbol


def of_functions(project: Project, module: Module) -> dict[Definition, str]:
    """Of those that still share a name, the last keeps it, since that is the one that callers get."""
    names, later = {}, Counter[str]()
    for definition in reversed(module.definitions):
        if isinstance(definition.node, FunctionNode):
            later[name := _name(project, definition)] += 1
            names[definition] = name if later[name] == 1 else f"{name}#{later[name]}"
    return names
