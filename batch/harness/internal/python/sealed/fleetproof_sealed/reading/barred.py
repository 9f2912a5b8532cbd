"""The project's names that a test which nobody has read must not use. Dependencies are not looked into."""

import ast
import re

from fleetproof_sealed.reading.effects import SERVICES, constructs
from fleetproof_sealed.reading.modules import Definition, Project, last_name

REACHES_OUT = re.compile(
    r"(os\.(?!path$|path\.(?!expand)|sep$|linesep$|PathLike$|fspath$)|sys\.modules|asyncio\.(create_subprocess|open_|start_))"
    r"|(subprocess|shutil|importlib|ctypes|multiprocessing|pickle|pty|runpy|webbrowser|socket)\.|(eval|exec|open|__import__)$"
    r"|.*\.(read|write)_(text|bytes)$|pydantic(_settings)?\.BaseSettings"
)


def _parts(definition: Definition) -> list[ast.AST]:
    node = definition.node
    return [inner for part in (node.bases if isinstance(node, ast.ClassDef) else [node]) for inner in ast.walk(part)]


def barred(project: Project) -> dict[str, str]:
    """From each bare name to what it reaches. Without types, a name stands for all that have it."""
    found: dict[str, str] = {}
    mentions: dict[str, set[str]] = {}
    for module in project.modules:
        for definition in module.definitions:
            implicit = definition.owner and (constructs(definition) or definition.name.startswith("__"))
            name = definition.owner.name if definition.owner and implicit else definition.name
            for node in _parts(definition):
                if isinstance(node, ast.Name | ast.Attribute):
                    dotted = project.dotted(module, node) or "." + last_name(node)
                    if REACHES_OUT.match(dotted) or SERVICES.match(dotted):
                        found.setdefault(name, dotted.lstrip("."))
                    mentions.setdefault(dotted.rpartition(".")[2], set()).add(name)
    queue = list(found)
    for name in queue:
        for user in sorted(mentions.get(name, set()) - found.keys()):
            found[user] = found[name]
            queue.append(user)
    return found
