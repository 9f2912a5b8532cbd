"""Divides functions into blocks, which are code that runs together, and marks the start of each."""

import ast
from dataclasses import dataclass, field
from typing import TypedDict

from fleetproof_sealed.reading.modules import FunctionNode

BRANCHING = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.With, ast.AsyncWith, ast.Match)
# Nothing in these is marked or mutated. Before Python 3.12, positions within f-strings are not reliable.
OPAQUE = (ast.JoinedStr, ast.pattern, ast.arguments)


class Branch(TypedDict):
    block: int
    condition: str
    holds: bool
    line: int  # of the condition
    first: int
    last: int


class Block(TypedDict):
    file: str
    statements: int
    first: int  # its lines; an expression's block has none
    last: int
    switch: int
    mutants: list[int]  # the switches of those that lie in it
    enters: list[str]  # if it begins a function, the names of that


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _own_end(statement: ast.stmt) -> int:
    """The last line of a statement, or of its header if it has a body."""
    if not hasattr(statement, "body") and not isinstance(statement, ast.Match):
        return statement.end_lineno or 0
    header = [item.context_expr for item in getattr(statement, "items", [])]
    header += [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.expr)]
    return max([statement.lineno, *(part.end_lineno or 0 for part in header)])


def _is_conditional(parent: ast.AST, name: str, index: int) -> bool:
    match parent:
        case ast.IfExp():
            return name != "test"
        case ast.BoolOp():
            return index > 0
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return name in ("elt", "value")
        case ast.comprehension():
            return name == "ifs"
    return isinstance(parent, ast.Lambda)


@dataclass
class Blocks:
    blocks: list[Block] = field(default_factory=list)
    of: dict[ast.AST, int] = field(default_factory=dict)  # for each node, in the order of the source
    starts: set[ast.AST] = field(default_factory=set)
    branches: list[Branch] = field(default_factory=list)

    def divide(self, file: str, body: list[ast.stmt]) -> None:
        block = None
        for statement in body:
            if is_docstring(statement):
                continue
            if block is None:
                block = self._start(file, statement)
            self.blocks[block]["statements"] += 1
            self.blocks[block]["last"] = _own_end(statement)
            self._assign(file, statement, block)
            if isinstance(statement, BRANCHING):
                block = None

    def _start(self, file: str, node: ast.stmt | ast.expr) -> int:
        self.starts.add(node)
        self.blocks.append(Block(file=file, statements=0, first=node.lineno, last=0, switch=0, mutants=[], enters=[]))
        return len(self.blocks) - 1

    def _assign(self, file: str, node: ast.AST, block: int) -> None:
        self.of[node] = block
        if isinstance(node, OPAQUE):
            return
        for name, content in ast.iter_fields(node):
            children = content if isinstance(content, list) else [content]
            if isinstance(node, ast.If | ast.IfExp) and name != "test" and not all(map(is_docstring, children)):
                self.branches.append(
                    Branch(
                        block=len(self.blocks),  # the next to start
                        condition=ast.unparse(node.test),
                        holds=name == "body",
                        line=node.test.lineno,
                        first=children[0].lineno,
                        last=children[-1].end_lineno,
                    )
                )
            if children and isinstance(children[0], ast.stmt):
                self.divide(file, children)
            elif name not in ("annotation", "returns"):
                for index, child in enumerate(children):
                    if isinstance(child, ast.expr) and _is_conditional(node, name, index):
                        self._assign(file, child, self._start(file, child))
                    elif isinstance(child, ast.AST):
                        self._assign(file, child, block)


def _hook(name: str, number: int) -> ast.Call:
    return ast.Call(ast.Name(f"_fleetproof_{name}", ast.Load()), [ast.Constant(number)], [])


class Marker(ast.NodeTransformer):
    def __init__(self, blocks: Blocks, functions: dict[ast.AST, int]) -> None:
        self.blocks, self.functions = blocks, functions

    def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
        self.generic_visit(node)
        if isinstance(node, FunctionNode) and node in self.functions:
            node.decorator_list.append(ast.copy_location(_hook("register", self.functions[node]), node))
        if node not in self.blocks.starts:
            return node
        step = ast.copy_location(_hook("step", self.blocks.of[node]), node)
        if isinstance(node, ast.expr):
            return ast.copy_location(ast.BoolOp(ast.Or(), [step, node]), node)
        return [ast.copy_location(ast.Expr(step), node), node]
