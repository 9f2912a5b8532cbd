"""Follows values from a request, a command line or a file into the functions that get them.

It ignores the order of statements and every check, so it can say that no input leads to a function,
and never that one does.
"""

import ast
import re
from collections import defaultdict

from fleetproof_sealed.reading.modules import Definition, FunctionNode, Project, last_name
from fleetproof_sealed.reading.usage import parameters

# Of several places, the last counts. The names are those of runs.Crash.
PLACES = ["", "public-function", "file", "command-line", "route"]
PUBLIC, FILE, COMMAND_LINE, ROUTE = range(1, 5)
DECORATORS = {
    **dict.fromkeys(["route", "get", "post", "put", "patch", "delete", "api_view", "api_route"], ROUTE),
    **dict.fromkeys(["command", "option", "argument"], COMMAND_LINE),
}
NAMES = {
    **dict.fromkeys(["open", "read_text", "read_bytes", "stdin"], FILE),
    **dict.fromkeys(["argv", "parse_args", "parse_known_args"], COMMAND_LINE),
    "request": ROUTE,
}
SUPPLIED = re.compile(r"Depends\(|Session\b")


class Flow:
    def __init__(self, project: Project, *, serves: bool) -> None:
        self.project, self.serves = project, serves
        self.functions = [d for m in project.modules for d in m.definitions if isinstance(d.node, FunctionNode)]
        self.fed: defaultdict[Definition, int] = defaultdict(int)
        self.variables: defaultdict[tuple[Definition, str], int] = defaultdict(int)
        self.changed = True
        while self.changed:
            self.changed = False
            for function in self.functions:
                self._follow(function)

    def reach(self, definition: Definition) -> str:
        """Nobody imports a web application, whatever it exports."""
        return PLACES[max(self.fed[definition], 0 if self.serves else PUBLIC)]

    def _feed(self, function: Definition, name: str, place: int) -> None:
        if place > self.variables[function, name]:
            self.variables[function, name], self.changed = place, True

    def _place(self, function: Definition, node: ast.AST) -> int:
        names = [last_name(inner) for inner in ast.walk(node) if isinstance(inner, ast.Name | ast.Attribute)]
        known = [NAMES.get(name, 0) for name in names if name != "request" or self.serves]
        local = [self.variables[function, inner.id] for inner in ast.walk(node) if isinstance(inner, ast.Name)]
        return max([0, *known, *local])

    def _follow(self, function: Definition) -> None:
        assert isinstance(function.node, FunctionNode)
        entry = max([0, *(DECORATORS.get(name, 0) for name in function.decorators)])
        for param in parameters(function.node) if entry != ROUTE or self.serves else []:
            if not SUPPLIED.search(ast.unparse(param)):
                self._feed(function, param.arg, entry)
        self.fed[function] = max(self.fed[function], entry if entry == COMMAND_LINE else 0)
        for node in ast.walk(function.node):
            match node:
                case ast.Assign(targets=[target], value=value) | ast.For(target=target, iter=value):
                    self._assign(function, target, value)
                case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.comprehension(target, value):
                    self._assign(function, target, value)
                case ast.withitem(value, ast.expr() as target):
                    self._assign(function, target, value)
                case ast.Call():
                    self._pass(function, node)

    def _assign(self, function: Definition, target: ast.expr, value: ast.expr) -> None:
        for name in ast.walk(target):
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                self._feed(function, name.id, self._place(function, value))

    def _pass(self, function: Definition, call: ast.Call) -> None:
        callee = self.project.find(function, call.func)
        if not callee or not isinstance(callee.node, FunctionNode):
            return
        names = [param.arg for param in parameters(callee.node) if param.arg not in ("self", "cls")]
        for name, arg in [*zip(names, call.args, strict=False), *((k.arg or "", k.value) for k in call.keywords)]:
            self._feed(callee, name, place := self._place(function, arg))
            self.fed[callee] = max(self.fed[callee], place)
