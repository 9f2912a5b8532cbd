"""The command that lists the declarations of a library's files. It mirrors adapter.Declaration."""

import ast
import hashlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If):
            yield from _statements(node.body + node.orelse)
        elif isinstance(node, ast.Try):
            yield from _statements(
                node.body + [inner for handler in node.handlers for inner in handler.body] + node.orelse
            )
        else:
            yield node


def _parameters(function: Function) -> tuple[list[str], list[str]]:
    """What callers may pass, and what they must."""
    args = function.args
    placed = args.posonlyargs + args.args
    promises = [f"a parameter in place {i + 1}" for i in range(len(placed))] + [
        f"the parameter {a.arg}" for a in args.args + args.kwonlyargs
    ]
    promises += [stars for stars, taken in (("*args", args.vararg), ("**kwargs", args.kwarg)) if taken]
    needed = placed[: len(placed) - len(args.defaults)] + [
        a for a, default in zip(args.kwonlyargs, args.kw_defaults, strict=True) if not default
    ]
    return promises, [f"the argument {a.arg}" for a in needed]


class Reader:
    def __init__(self, file: str, content: bytes) -> None:
        self.file, self.lines = file, content.splitlines(keepends=True)
        self.starts = [0, *accumulate(map(len, self.lines))]
        self.package = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        self.found: list[dict[str, Any]] = [
            {"file": file, "package": self.package, "kind": "import", "start": len(content), "end": len(content)}
        ]

    def add(self, name: str, kind: str, node: ast.stmt, code: str, **more: Any) -> None:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
        while first and self.lines[first - 1].lstrip().startswith(b"#"):
            first -= 1
        public = not any(
            part.startswith("_") and part not in ("__init__", "__call__")
            for part in f"{self.package}.{name}".split(".")
        )
        place = {
            "file": self.file,
            "package": self.package,
            "start": self.starts[first],
            "end": self.starts[node.end_lineno or 0],
        }
        self.found.append(
            {
                **place,
                "name": name,
                "kind": kind,
                "digest": hashlib.sha256(code.encode()).hexdigest(),
                "public": public,
                **more,
            }
        )

    def read(self, body: list[ast.stmt], owner: str) -> None:
        for node in _statements(body):
            if isinstance(node, Function):
                if ast.get_docstring(node):
                    del node.body[0]
                promises, demands = _parameters(node)
                is_test = (
                    node.name.startswith("test")
                    and "test" in self.file
                    and "fixture" not in "".join(map(ast.dump, node.decorator_list))
                )
                self.add(
                    owner + node.name,
                    "test" if is_test else "function",
                    node,
                    ast.dump(node),
                    promises=promises,
                    demands=demands,
                )
            elif isinstance(node, ast.ClassDef) and any(isinstance(inner, Function) for inner in node.body):
                self.add(owner + node.name, "function", node, "", end=self.starts[node.lineno])
                self.read(node.body, f"{owner}{node.name}.")
            elif isinstance(node, ast.ClassDef):
                self.add(owner + node.name, "data", node, ast.dump(node))
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                if isinstance(target := node.targets[0] if isinstance(node, ast.Assign) else node.target, ast.Name):
                    self.add(owner + target.id, "data", node, ast.dump(node))
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self.read_import(node)

    def read_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name, source = (alias.asname or alias.name).partition(".")[0], getattr(node, "module", None) or alias.name
            own = getattr(node, "level", 0) > 0 or source.startswith(self.package + ".")
            self.add(name, "import", node, source, imports=source)
            self.found[-1]["public"] &= own and self.file.endswith("__init__.py")


def perform(files: list[str]) -> list[dict[str, Any]]:
    found = []
    for file in files:
        content = Path(file).read_bytes()
        reader = Reader(file, content)
        try:
            reader.read(ast.parse(content).body, "")
        except (SyntaxError, ValueError, RecursionError):
            continue
        found += reader.found
    return found
