"""The command that gives the lines of some files without comments and docstrings. It mirrors adapter.CodeLine."""

import ast
import io
import tokenize
from pathlib import Path
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef
LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.ENCODING, tokenize.ENDMARKER)


def _owners(body: list[ast.stmt], prefix: str, owners: dict[int, tuple[str, str]]) -> None:
    """Notes the name and the kind of what each line is part of."""
    for node in body:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        owner = (prefix.rstrip("."), "data")
        if isinstance(node, Function | ast.ClassDef):
            owner = (prefix + node.name, "data" if isinstance(node, ast.ClassDef) else "function")
        elif isinstance(node, ast.Import | ast.ImportFrom):
            owner = (" ".join((alias.asname or alias.name).partition(".")[0] for alias in node.names), "import")
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            owner = (prefix + target.id, "data") if isinstance(target, ast.Name) else owner
        owners.update(dict.fromkeys(range(first, (node.end_lineno or first) + 1), owner))
        if isinstance(node, ast.ClassDef):
            _owners(node.body, f"{prefix}{node.name}.", owners)
        elif isinstance(node, ast.If | ast.Try):
            handled = [inner for handler in getattr(node, "handlers", []) for inner in handler.body]
            _owners(node.body + node.orelse + handled, prefix, owners)


def _docstrings(tree: ast.Module) -> set[int]:
    """Their lines, except where one shares its first line with the header."""
    lines: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, Function | ast.ClassDef | ast.Module) and ast.get_docstring(node) is not None:
            text = node.body[0]
            if text.lineno > getattr(node, "lineno", 0):
                lines.update(range(text.lineno, (text.end_lineno or text.lineno) + 1))
    return lines


def _tokens(content: bytes, docstrings: set[int]) -> dict[int, str]:
    """A statement's first token is its depth, since indentation is code."""
    lines: dict[int, str] = {}
    depth, starts = 0, True
    for token in tokenize.tokenize(io.BytesIO(content).readline):
        if token.type in (tokenize.INDENT, tokenize.DEDENT):
            depth += 1 if token.type == tokenize.INDENT else -1
        elif token.type == tokenize.NEWLINE:
            starts = True
        elif token.type not in LAYOUT and not (token.type == tokenize.STRING and token.start[0] in docstrings):
            text = (">" * depth + " " if starts else "") + token.string
            starts = False
            for number, part in enumerate(text.splitlines(), token.start[0]):
                lines[number] = lines.get(number, "") + part + " "
    return lines


def _read(content: bytes) -> list[dict[str, Any]]:
    owners: dict[int, tuple[str, str]] = {}
    try:
        tree = ast.parse(content)
        _owners(tree.body, "", owners)
        lines = _tokens(content, _docstrings(tree))
    except (SyntaxError, ValueError, RecursionError, tokenize.TokenError):
        lines = dict(enumerate(content.decode(errors="replace").splitlines(), 1))
    described = []
    for number, tokens in sorted(lines.items()):
        name, kind = owners.get(number, ("", "data"))
        described.append({"number": number, "tokens": tokens, "name": name, "kind": kind})
    return described


def perform(files: list[str]) -> dict[str, list[dict[str, Any]]]:
    return {file: _read(Path(file).read_bytes()) for file in files}
