"""A project's modules, what they define, and what their names refer to."""

import ast
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(eq=False)
class Definition:
    """A function, a class or a variable that lies in no function."""

    module: "Module"
    name: str
    node: ast.stmt
    owner: "Definition | None" = None  # the class

    @property
    def qualified(self) -> str:
        return f"{self.owner.qualified}.{self.name}" if self.owner else self.name

    @property
    def symbol(self) -> str:
        return f"{self.module.name}.{self.qualified}"

    @cached_property
    def decorators(self) -> set[str]:
        return {last_name(d) for d in getattr(self.node, "decorator_list", [])}


@dataclass(eq=False)
class Module:
    name: str
    file: str  # within the repository
    source: bytes
    tree: ast.Module
    definitions: list[Definition] = field(default_factory=list)
    imports: dict[str, str] = field(default_factory=dict)  # from a name to the dotted one that it stands for
    imported: set[str] = field(default_factory=set)  # the whole dotted names in its imports

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, 0] + [i + 1 for i, byte in enumerate(self.source) if byte == ord("\n")]

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        starts = self.line_starts
        return starts[node.lineno] + node.col_offset, starts[node.end_lineno or 0] + (node.end_col_offset or 0)


def last_name(node: ast.AST) -> str:
    """The c of a.b.c, c(x) or c[x]."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def outer_statements(parent: ast.AST) -> Iterator[ast.stmt]:
    """Those of a module or class, also under if, try and with."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, (ast.If, ast.Try, ast.ExceptHandler, ast.With)):
            yield from outer_statements(node)
        elif isinstance(node, ast.stmt):
            yield node


def parse(name: str, file: str, root: Path) -> Module:
    text = importlib.util.decode_source((root / file).read_bytes())
    compile(text, file, "exec", dont_inherit=True)  # some syntax errors come only after parsing
    module = Module(name, file, text.encode(), ast.parse(text, file))
    module.definitions = list(_definitions(module, module.tree, None))
    package = name if file.endswith("/__init__.py") else name.rpartition(".")[0]
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                module.imported.add(alias.name)
                first = alias.name.partition(".")[0]
                module.imports[alias.asname or first] = alias.name if alias.asname else first
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            for alias in node.names:
                dotted = ".".join(filter(None, [above, node.module, alias.name]))
                module.imports[alias.asname or alias.name] = dotted
                module.imported.add(dotted)
    return module


def _definitions(module: Module, parent: ast.AST, owner: Definition | None) -> Iterator[Definition]:
    for node in outer_statements(parent):
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield Definition(module, name, node, owner)
            case ast.ClassDef(name=name):
                yield (definition := Definition(module, name, node, owner))
                yield from _definitions(module, node, definition)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield Definition(module, name, node, owner)


class Project:
    def __init__(self, modules: list[Module]) -> None:
        self.modules = modules
        # A property's setter has its getter's name. Otherwise the last definition of a name holds.
        self.symbols = {d.symbol: d for m in modules for d in m.definitions if not d.decorators & {"setter", "deleter"}}
        self.named = {m.name: m for m in modules}

    def dotted(self, module: Module, node: ast.AST) -> str:
        """The full name that an expression stands for, or nothing."""
        match node:
            case ast.Name(id=name) if f"{module.name}.{name}" in self.symbols:
                return f"{module.name}.{name}"
            case ast.Name(id=name):
                return self.followed(module.imports.get(name, name))
            case ast.Attribute(value=inner, attr=name) if above := self.dotted(module, inner):
                return self.followed(f"{above}.{name}")
        return ""

    def followed(self, dotted: str) -> str:
        for _ in range(5):
            above, _dot, name = dotted.rpartition(".")
            if dotted in self.symbols or above not in self.named:
                break
            dotted = self.named[above].imports.get(name, dotted)
        return dotted

    def find(self, inside: Definition, node: ast.AST) -> Definition | None:
        if inside.owner and isinstance(node, ast.Attribute) and last_name(node.value) in ("self", "cls", "super"):
            return self.members(inside.owner).get(node.attr)
        return self.symbols.get(self.dotted(inside.module, node))

    def lineage(self, definition: Definition) -> list[Definition]:
        """A class and those of the project that it derives from, nearest first."""
        found = [definition]
        for known in found:
            for base in getattr(known.node, "bases", []):
                plain = base.value if isinstance(base, ast.Subscript) else base
                if (parent := self.symbols.get(self.dotted(known.module, plain))) and parent not in found:
                    found.append(parent)
        return found

    def base_names(self, definition: Definition) -> set[str]:
        return {last_name(base) for known in self.lineage(definition) for base in getattr(known.node, "bases", [])}

    def members(self, definition: Definition) -> dict[str, Definition]:
        return {
            d.name: d
            for known in reversed(self.lineage(definition))
            for d in known.module.definitions
            if d.owner is known and self.symbols.get(d.symbol) is d
        }
