"""The command that makes a test file of a model's code, or refuses it. What is not known to be harmless is refused."""

import ast
import contextlib
import importlib
import re
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict

from fleetproof_sealed.reading.barred import barred
from fleetproof_sealed.reading.modules import Project, parse

# sys and pathlib are among them because the file's header may import those.
BUILT_IN = re.compile(
    r"eval|exec|compile|open|[gs]etattr|delattr|globals|locals|vars|input|breakpoint|exit|quit|help|print|sys|pathlib|__.*"
)
# Each leads to a frame or a module, as an AttributeError's obj does, or to a template that can read either.
# The last are for a way that is not listed.
ATTRIBUTE = re.compile(
    r"_(?!_name__$).*|(f|gi|cr|ag|tb)_\w+|tb|traceback|getrepr|obj|format|format_map|main|sys|os|builtins|environ|system|popen"
)
HOOK = re.compile(r"pytest\w+|(setup|teardown)(_?(module|function|class|method))?|collect_ignore\w*", re.IGNORECASE)
PYTEST = {"raises", "warns", "approx", "param", "fail", "mark"}


class Request(TypedDict):
    text: str
    modules: dict[str, str]
    imports: list[str]
    keep: list[str]  # all, if empty


class RefusalError(Exception):
    pass


class Screen:
    def __init__(self, project: Project, imports: list[str]) -> None:
        self.project, self.imports, self.barred = project, imports, barred(project)
        self.own = {name[: dot.start()] for name in project.named for dot in re.finditer(r"\.|$", name)}
        self.modules: dict[str, str] = {}  # by the name that the file gives them

    def member(self, module: str, name: str) -> str:
        """Checks a name within a module, and returns the module that it is, if it is one."""
        if (ATTRIBUTE.fullmatch(name) and module not in self.own) or name.startswith(("_", "*")):
            raise RefusalError(f"it uses {module}.{name}, which is not allowed")
        if module not in self.own:
            found = None if module == "pytest" else getattr(importlib.import_module(module), name, None)
            if isinstance(found, ModuleType) or (module == "pytest" and name not in PYTEST):
                raise RefusalError(f"it uses {module}.{name}, which is not allowed")
            return ""
        dotted = self.project.followed(f"{module}.{name}")
        if dotted not in self.project.symbols and dotted in self.own:
            return dotted
        # A name that came through `import *` is taken for the project's own, if it has one like it.
        defined = dotted == f"{module}.{name}" and any(symbol.endswith("." + name) for symbol in self.project.symbols)
        if dotted not in self.project.symbols and not defined:
            raise RefusalError(f"it uses {module}.{name}, which the project does not define")
        self.unbarred(dotted.rpartition(".")[2])
        return ""

    def unbarred(self, name: str) -> None:
        if name in self.barred:
            raise RefusalError(f"it uses {name}, which reaches {self.barred[name]}")

    def bind(self, name: str, module: str) -> None:
        if self.modules.setdefault(name, module) != module:
            raise RefusalError(f"it imports two things as {name}")

    def take_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            module = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            if module not in self.own and module not in self.imports:
                raise RefusalError(f"it imports {module}, which is not allowed")
            if isinstance(node, ast.Import):
                self.bind(
                    alias.asname or module.partition(".")[0], module if alias.asname else module.partition(".")[0]
                )
            elif inner := self.member(module, alias.name):
                self.bind(alias.asname or alias.name, inner)
            elif module == "pytest" and alias.name == "mark":
                raise RefusalError("it imports pytest.mark; write pytest.mark.parametrize in full")

    def visit(self, node: ast.AST, *, may_be_module: bool = False) -> str:
        """Checks all within a node, and returns the module that it stands for, if any."""
        module = ""
        if isinstance(node, ast.Name):
            if BUILT_IN.fullmatch(node.id):
                raise RefusalError(f"it uses {node.id}, which is not allowed")
            module = self.modules.get(node.id, "")
        elif isinstance(node, ast.Attribute):
            module = self.attribute(node, self.visit(node.value, may_be_module=True))
        elif isinstance(node, ast.MatchClass | ast.Global) or (
            isinstance(node, ast.keyword) and node.arg == "indirect"
        ):
            raise RefusalError(f"it uses {ast.unparse(node)[:60]}, which is not allowed")
        else:
            for child in ast.iter_child_nodes(node):
                self.visit(child)
        if module and not may_be_module:
            raise RefusalError(f"it passes on or changes the module {module}")
        return module

    def attribute(self, node: ast.Attribute, owner: str) -> str:
        if owner and not isinstance(node.ctx, ast.Load):
            raise RefusalError(f"it changes {owner}.{node.attr}, which other tests would see")
        if (owner, node.attr) in (("pytest", "mark"), ("pytest.mark", "parametrize")):
            return "pytest.mark" if node.attr == "mark" else ""
        if owner == "pytest.mark" or (not owner and ATTRIBUTE.fullmatch(node.attr)):
            raise RefusalError(f"it uses the attribute {node.attr}, which is not allowed")
        if owner:
            return self.member(owner, node.attr)
        self.unbarred(node.attr)
        return ""


def _is_test(node: ast.AST) -> bool:
    return (isinstance(node, ast.FunctionDef) and node.name.startswith("test")) or (
        isinstance(node, ast.ClassDef) and node.name.startswith("Test")
    )


def _check_layout(body: list[ast.stmt]) -> None:
    """Only declarations may run at collection, and a test may ask for no fixture."""
    for node in body:
        names = [getattr(node, "name", "")] + [
            alias.asname or alias.name for alias in getattr(node, "names", []) if isinstance(alias, ast.alias)
        ]
        names += [n.id for target in getattr(node, "targets", []) for n in ast.walk(target) if isinstance(n, ast.Name)]
        if hook := next(
            (name for name in names if HOOK.fullmatch(name) or name.startswith("__") != (name == "__init__")), None
        ):
            raise RefusalError(f"it adds the start-up hook {hook}")
        if isinstance(node, ast.ClassDef):
            _check_layout(node.body)
        elif isinstance(node, ast.FunctionDef) and _is_test(node):
            given = " ".join(ast.unparse(d.args[0]) for d in node.decorator_list if isinstance(d, ast.Call) and d.args)
            if fixtures := {a.arg for a in node.args.args + node.args.kwonlyargs} - {
                "self",
                *re.findall(r"\w+", given),
            }:
                raise RefusalError(f"it asks for the fixture {min(fixtures)}")
        elif not isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom | ast.Pass) and (
            not isinstance(node, ast.Assign | ast.Expr) or any(isinstance(inner, ast.Call) for inner in ast.walk(node))
        ):
            raise RefusalError(f"it runs {ast.unparse(node)[:60]} at start-up; move that into a test")
        if isinstance(node, ast.Assign | ast.ImportFrom) and any(
            name.lower().startswith("test") and not name.isupper() for name in names
        ):
            raise RefusalError("it makes a test other than by defining it")


def _asserts(node: ast.AST, helpers: dict[str, ast.AST]) -> bool:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Assert) and not isinstance(inner.test, ast.Constant):
            return True
        if isinstance(inner, ast.Call) and ast.unparse(inner.func).rpartition(".")[2] in ("raises", "warns", "fail"):
            return True
        if isinstance(inner, ast.Name) and inner.id in helpers and _asserts(helpers.pop(inner.id), helpers):
            return True
    return False


def _screen(request: Request) -> dict[str, Any]:
    modules = []
    for name, file in request["modules"].items():
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            modules.append(parse(name, file, Path()))
    screen, tree = Screen(Project(modules), request["imports"]), ast.parse(request["text"], "answer.py")
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            screen.take_import(node)
    _check_layout(tree.body)
    screen.visit(tree)
    helpers: dict[str, ast.AST] = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef) and not _is_test(n)}
    tests = {getattr(node, "name", ""): node for node in tree.body if _is_test(node)}
    idle = [name for name, node in tests.items() if not _asserts(node, dict(helpers))]
    kept = {name: node for name, node in tests.items() if name not in idle and name in (request["keep"] or tests)}
    # Printing the tree drops comments, of which one could name another encoding and so other code.
    parts = [node for node in tree.body if node in kept.values() or not (_is_test(node) or isinstance(node, ast.Expr))]
    texts = [
        ("\n\n" if isinstance(node, ast.FunctionDef | ast.ClassDef) else "") + ast.unparse(node) + "\n"
        for node in parts
    ]
    return {"text": "".join(texts).lstrip(), "tests": list(kept), "idle": idle}


def perform(request: Request) -> dict[str, Any]:
    try:
        return _screen(request)
    except RefusalError as refusal:
        return {"refusal": str(refusal)[:300]}
    except (SyntaxError, ValueError, RecursionError) as error:
        return {"refusal": f"it does not parse: {error!s:.200}"}
