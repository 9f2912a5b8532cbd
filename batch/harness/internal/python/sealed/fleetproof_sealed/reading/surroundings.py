"""The files and variables of the environment that a test can give a call."""

import ast
import re
from collections.abc import Iterable

from fleetproof_sealed import wire
from fleetproof_sealed.reading.modules import Definition, FunctionNode, last_name
from fleetproof_sealed.reading.shapes import Shape, constant, union
from fleetproof_sealed.reading.usage import parameters

READING = {
    "open",
    "read_text",
    "read_bytes",
    "exists",
    "is_file",
    "isfile",
    "listdir",
    "iterdir",
    "glob",
    "rglob",
    "walk",
}
WRITING = {"write", "write_text", "write_bytes", "writelines", "dump", "unlink", "rename", "copyfile", "touch"}
FILE = re.compile(r"(\w+_)?(file|path|filename|filepath|src|dst|source|target|destination)")
FOLDER = re.compile(r"(\w+_)?(dir|folder|directory|root)")
CONTENTS = ['{"name": "a", "count": 2}', "name,count\na,2\nb,3\n", "# note\nname=a\n\ncount = 2\n"]


def _called(reached: Iterable[Definition]) -> set[str]:
    return {last_name(node) for known in reached for node in ast.walk(known.node) if isinstance(node, ast.Call)}


def writes_files(reached: list[Definition]) -> bool:
    return bool(_called(reached) & WRITING)


def paths(function: Definition, reached: list[Definition]) -> dict[str, Shape]:
    """By name, the parameters without a default that get a file or a folder of the test's own."""
    node, found = function.node, dict[str, Shape]()
    assert isinstance(node, FunctionNode)
    if not _called(reached) & (READING | WRITING):
        return found
    text: Shape = {"kind": "str", "declared": [wire.text(content) for content in CONTENTS]}
    for param in parameters(node):
        written = ast.unparse(param.annotation) if param.annotation else "str"
        as_path = bool(re.search(r"\bPath(Like)?\b", written))
        if not as_path and (written != "str" or not (FILE.fullmatch(param.arg) or FOLDER.fullmatch(param.arg))):
            continue
        content: Shape = union([text, constant(None)])
        if FOLDER.fullmatch(param.arg):
            content = {"kind": "keys", "items": [{**text, "key": key, "optional": True} for key in ("a.txt", "b.json")]}
        found[param.arg] = {**content, "path": "Path" if as_path else "str"}
    return found


def variable_read(node: ast.AST) -> str:
    """The name of the variable that a node reads from the environment, if it is written out."""
    match node:
        case (
            ast.Subscript(value=source, slice=ast.Constant(value=str(name)), ctx=ast.Load())
            | ast.Call(func=ast.Attribute(value=source, attr="get"), args=[ast.Constant(value=str(name)), *_])
            | ast.Compare(left=ast.Constant(value=str(name)), comparators=[source])
        ) if last_name(source) == "environ":
            return name
        case ast.Call(args=[ast.Constant(value=str(name)), *_]) if last_name(node) == "getenv":
            return name
    return ""


def environment(reached: list[Definition]) -> Shape | None:
    """Variables that the system or the test runner relies on are left out."""
    functions = (known.node for known in reached if isinstance(known.node, FunctionNode))
    names = sorted({variable_read(node) for function in functions for node in ast.walk(function)})
    names = [n for n in names if n.isidentifier() and not re.fullmatch(r"PATH|HOME|TZ|TMPDIR|LANG|LC_\w+|PYT\w+", n)]
    value: Shape = {"kind": "str", "declared": [wire.text(text) for text in ("1", "true", "25")], "optional": True}
    return {"kind": "keys", "items": [{**value, "key": name} for name in names]} if names else None
