"""Builds the one instrumented copy of a project, and lists its mutants."""

import ast
import marshal
import zlib
from typing import TypedDict

from fleetproof_sealed.program import Edit, Function, Program
from fleetproof_sealed.reading import mutants, names
from fleetproof_sealed.reading.blocks import Block, Blocks, Marker
from fleetproof_sealed.reading.effects import Graph
from fleetproof_sealed.reading.modules import Definition, FunctionNode, Module, last_name

MODULE_BITS = 20  # of a switch, for its place in its module


class Mutant(TypedDict):
    switch: int
    file: str
    line: int
    column: int
    function: str
    operator: str
    before: str
    after: str


class Instrumenter:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.program, self.blocks = graph, Program(), Blocks()
        self.mutants: list[Mutant] = []
        self.set_aside: list[Mutant] = []
        self.prefixes: set[int] = set()
        self.last_switch = 0

    def _next_switch(self) -> int:
        self.last_switch += 1
        return self.last_switch

    def add(self, module: Module, inside: str) -> None:
        """Rewrites the module's tree, so all other reading must come first."""
        # Switches come from the module's name, so that an edit of one module renumbers no other.
        prefix = zlib.crc32(module.name.encode())
        while prefix in self.prefixes:
            prefix += 1
        self.prefixes.add(prefix)
        self.last_switch = prefix << MODULE_BITS
        numbers: dict[ast.AST, int] = {}
        labels = names.of_functions(self.graph.project, module)
        for definition in module.definitions:
            if isinstance(definition.node, FunctionNode):
                numbers[definition.node] = len(self.program.functions)
                self._add_function(definition, definition.node, labels[definition])
        # These lie outside the body of any function, or in an f-string, so no function's code can be swapped for them.
        outside = (node for node in ast.walk(module.tree) if node not in self.blocks.of)
        changes = sorted((c for node in outside for c in mutants.of_operators(module, node)), key=lambda c: c[1:])
        self.set_aside += [_record(module, module.name, change, 0) for change in changes]
        # They are credited to the module, which counts as entered once it is imported.
        self.program.imports[inside] = len(self.blocks.blocks)
        self.blocks.blocks.append(
            Block(file=module.file, statements=0, first=1, last=0, switch=0, mutants=[], enters=[module.name])
        )
        Marker(self.blocks, numbers).visit(module.tree)
        code = compile(ast.fix_missing_locations(module.tree), inside, "exec", dont_inherit=True)
        self.program.modules[inside] = marshal.dumps(code)

    def _add_function(self, definition: Definition, node: FunctionNode, label: str) -> None:
        module, entry = definition.module, len(self.blocks.blocks)
        self.blocks.divide(module.file, node.body)
        for block in self.blocks.blocks[entry:]:
            block["switch"] = self._next_switch()
        for block in self.blocks.blocks[entry : entry + 1]:
            behaviour = names.dispatcher(self.graph.project, definition) or self.graph.behaviour_of(definition)
            block["enters"] = sorted({label, behaviour})
        nodes: list[ast.AST] = [
            inner
            for inner in ast.walk(node)
            if inner in self.blocks.of and isinstance(inner, (ast.stmt, ast.expr, ast.comprehension))
        ]
        start, end = module.line_starts[node.lineno], module.span(node)[1]
        opening = f"class {definition.owner.name}:" if definition.owner else "if 1:" if node.col_offset else ""
        indent = module.source[module.line_starts[node.body[0].lineno] : module.span(node.body[0])[0]]
        # New code must close over the same names as the old, even once a call of super is dropped.
        closes = (
            definition.owner
            and indent.isspace()
            and any(isinstance(n, ast.Name) and n.id in ("super", "__class__") for n in ast.walk(node))
        )
        self.program.functions.append(
            Function(
                node.name,
                module.file,
                head=opening.encode() + b"\n" * (node.lineno - 1),
                text=module.source[start:end],
                tail=b"\n" + indent + b"if 0: __class__" if closes else b"",
                counters=[(at - start, text) for at, text in _counters(module, nodes)],
            )
        )
        changes = [
            (change, inner)
            for inner in nodes
            for find in (mutants.of_operators, mutants.of_values)
            for change in find(module, inner)
        ]
        for change, inner in sorted(changes, key=lambda pair: pair[0][1:]):
            switch = self._next_switch()
            self.blocks.blocks[self.blocks.of[inner]]["mutants"].append(switch)
            self.program.edits[switch] = Edit(
                len(self.program.functions) - 1,
                self.blocks.of[inner],
                change.start - start,
                change.end - start,
                change.text,
            )
            self.mutants.append(_record(module, label, change, switch))
        for inner in nodes:
            if isinstance(inner, ast.While) and inner.body[0] in self.blocks.of:
                self.program.open_ended.add(self.blocks.of[inner.body[0]])
            for part in ast.walk(inner) if isinstance(inner, ast.JoinedStr) else [inner]:
                if detail := self.graph.service_used(definition, part):
                    self.program.services.setdefault(self.blocks.of[inner], detail)
                if self.graph.reads_setting(definition, part):
                    self.program.taints[self.blocks.of[inner]] = (
                        f"It depends on the environment, through {last_name(part)}."
                    )


def _counters(module: Module, nodes: list[ast.AST]) -> list[tuple[int, bytes]]:
    found: list[tuple[int, bytes]] = []
    for node in nodes:
        if isinstance(node, ast.While):
            found += zip(module.span(node.test), (b" _fleetproof_turn() and (", b")"), strict=True)
        elif isinstance(node, ast.For) or (isinstance(node, ast.comprehension) and not node.is_async):
            found += zip(module.span(node.iter), (b" _fleetproof_each((", b"))"), strict=True)
    return sorted(found)


def _record(module: Module, function: str, change: mutants.Change, switch: int) -> Mutant:
    source = module.source
    line_start = source.rfind(b"\n", 0, change.start) + 1
    rest = source[change.end : change.end + 600].partition(b"\n")[0]

    def excerpt(middle: bytes) -> str:
        return (source[line_start : change.start] + middle + rest).strip()[:600].decode(errors="ignore")

    return {
        "switch": switch,
        "file": module.file,
        "line": source.count(b"\n", 0, change.start) + 1,
        "column": change.start - line_start + 1,
        "function": function,
        "operator": change.operator,
        "before": excerpt(source[change.start : change.end]),
        "after": excerpt(change.text),
    }
