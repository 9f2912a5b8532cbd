"""The edits that a node allows, as a person would type them."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from fleetproof_sealed.reading.modules import Module

ARITHMETIC: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "/"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "/"),
    ast.Mod: ("%", "*"),
    ast.Pow: ("**", "*"),
}
# The operator, its negation, and the same with another boundary.
COMPARISONS: dict[type, tuple[str, ...]] = {
    ast.Lt: ("<", ">=", "<="),
    ast.LtE: ("<=", ">", "<"),
    ast.Gt: (">", "<=", ">="),
    ast.GtE: (">=", "<", ">"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
}


class Change(NamedTuple):
    operator: str
    start: int
    end: int
    text: bytes


def _between(module: Module, operator: str, left: ast.expr, right: ast.expr, old: str, new: str) -> Iterator[Change]:
    start = module.span(left)[1]
    gap = re.sub(rb"#.*", lambda comment: b" " * len(comment[0]), module.source[start : module.span(right)[0]])
    if found := re.search(rb"\s+".join(re.escape(word.encode()) for word in old.split()), gap):
        yield Change(operator, start + found.start(), start + found.end(), new.encode())


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes)))


def of_operators(module: Module, node: ast.AST) -> Iterator[Change]:
    match node:
        case ast.BinOp(left=left, op=op, right=right) | ast.AugAssign(target=left, op=op, value=right):
            if type(op) in ARITHMETIC and not _is_text(left) and not _is_text(right):
                yield from _between(module, "swap-arithmetic", left, right, *ARITHMETIC[type(op)])
        case ast.Compare():
            for left, comparison, right in zip(
                [node.left, *node.comparators], node.ops, node.comparators, strict=False
            ):
                old, *others = COMPARISONS[type(comparison)]
                for operator, new in zip(("negate-comparison", "move-boundary"), others, strict=False):
                    yield from _between(module, operator, left, right, old, new)
        case ast.BoolOp():
            old, new = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
            for left, right in zip(node.values, node.values[1:], strict=False):
                yield from _between(module, "swap-logic", left, right, old, new)
        case ast.UnaryOp(op=ast.Not() | ast.USub()):
            start = module.span(node)[0]
            yield Change("drop-negation", start, start + (len("not") if isinstance(node.op, ast.Not) else 1), b"")


def of_values(module: Module, node: ast.AST) -> Iterator[Change]:
    def whole(operator: str, target: ast.expr | ast.stmt, text: str) -> Change:
        return Change(operator, *module.span(target), text.encode())

    match node:
        case ast.Constant(value=bool(value)):
            yield whole("change-constant", node, repr(not value))
        case ast.Constant(value=int(number) | float(number)) if number + 1 != number:
            yield whole("change-constant", node, repr(number + 1))
        case ast.Constant(value=str(words)):
            yield whole("change-constant", node, ascii(words + "?"))
        case ast.Return(value=ast.expr() as result) if not isinstance(result, ast.Constant) or isinstance(
            result.value, str
        ):
            yield whole("return-zero", node, "return None")
        case ast.Raise():
            yield whole("drop-error", node, "pass")
        case (
            ast.Assign(targets=[ast.Name()], value=assigned)
            | ast.AnnAssign(target=ast.Name(), value=ast.expr() as assigned)
        ):
            # Without the assignment, the name would mostly just be unknown.
            if not isinstance(assigned, ast.Constant):
                yield whole("drop-statement", assigned, "None")
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]) | ast.Expr(value=ast.Call() | ast.Await()):
            yield whole("drop-statement", node, "pass")
        case ast.Break() | ast.Continue():
            yield whole("drop-statement", node, "pass")
