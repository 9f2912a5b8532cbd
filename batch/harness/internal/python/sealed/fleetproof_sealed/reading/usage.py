"""Infers what a parameter must be from what a function does with it."""

import ast
from dataclasses import dataclass, field
from itertools import chain

from fleetproof_sealed.reading.modules import Definition, FunctionNode, Project, last_name

DEEPEST_CALL = 3
TEXT_METHODS = set(dir(str)) - set(dir(list)) - set(dir(int))
NUMBER_FUNCTIONS = {
    "range": "int",
    "int": "int",
    "float": "float",
    "round": "float",
    "abs": "float",
    "divmod": "int",
    "timedelta": "float",
}
KEEPS_ELEMENTS = {"list", "set", "tuple", "sorted", "reversed", "frozenset", "dict", "iter"}
DATE_FIELDS = {
    "year": "date",
    "weekday": "date",
    "strftime": "datetime",
    "isoformat": "datetime",
    "total_seconds": "timedelta",
}
DISPLAYS: dict[type, str] = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.Dict: "dict",
    ast.Set: "set",
    ast.Tuple: "list",
    ast.JoinedStr: "str",
}


@dataclass(eq=False)
class Use:
    kinds: list[str] = field(default_factory=list)  # names of types
    annotations: list[tuple[Definition, ast.expr]] = field(default_factory=list)  # of parameters that it is passed as
    texts: list[str] = field(default_factory=list)  # that it is compared with
    keys: dict[str, "Use"] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    places: list["Use"] = field(default_factory=list)
    element: "Use | None" = None

    def item(self) -> "Use":
        self.element = self.element or Use()
        return self.element

    def like(self, node: ast.AST | None) -> None:
        """Notes that it is of the same type as a literal."""
        if isinstance(node, ast.UnaryOp):
            node = node.operand
        if isinstance(node, ast.Constant) and isinstance(node.value, (bool, int, float, str, bytes)):
            self.kinds.append(type(node.value).__name__)
        elif isinstance(node, (ast.List, ast.Tuple, ast.Set)) and node.elts:
            self.kinds.append(DISPLAYS[type(node)])
            self.item().like(node.elts[0])
        elif type(node) in DISPLAYS:
            self.kinds.append(DISPLAYS[type(node)])


def parameters(node: FunctionNode) -> list[ast.arg]:
    return node.args.posonlyargs + node.args.args + node.args.kwonlyargs


class Follower:
    """Follows values through one function. Each expression gives the uses that it may stand for."""

    def __init__(self, project: Project, definition: Definition, names: dict[str, list[Use]], depth: int = 0) -> None:
        self.project, self.definition, self.names, self.depth = project, definition, names, depth

    def run(self) -> None:
        for statement in getattr(self.definition.node, "body", []):
            self.visit(statement)

    def visit(self, node: ast.AST) -> list[Use]:
        match node:
            case ast.Name(id=name):
                return self.names.get(name, [])
            case (
                ast.Assign(targets=[target, *_], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value)
            ):
                self.bind(target, self.visit(value))
            case ast.For() | ast.comprehension():
                self.bind(node.target, [use.item() for use in self.visit(node.iter)])
                for part in node.body if isinstance(node, ast.For) else node.ifs:
                    self.visit(part)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                *_, last = [
                    self.visit(part)
                    for part in sorted(ast.iter_child_nodes(node), key=lambda n: not isinstance(n, ast.comprehension))
                ]
                return [Use(element=use) for use in last]
            case ast.Subscript():
                return self.subscript(node)
            case ast.Attribute(value=value, attr=name):
                for use in self.visit(value):
                    use.kinds += ["str"] if name in TEXT_METHODS else [DATE_FIELDS[name]] if name in DATE_FIELDS else []
            case ast.Call():
                return self.call(node)
            case ast.BoolOp(values=operands):
                return self.alike(operands if isinstance(node.op, ast.Or) else [], operands)
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                uses = self.alike([] if isinstance(node.op, (ast.Mod, ast.Mult)) else [left, right], [left, right])
                for use in uses if isinstance(node.op, (ast.Sub, ast.Div, ast.FloorDiv, ast.Mult, ast.Pow)) else []:
                    use.kinds.append("int")
                return uses if isinstance(node.op, ast.Add) else []
            case ast.Compare():
                self.compare(node.left, node.ops[0], node.comparators[0])
            case ast.IfExp():
                self.visit(node.test)
                return self.visit(node.body) + self.visit(node.orelse)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.visit(child)
        return []

    def alike(self, examples: list[ast.expr], operands: list[ast.expr]) -> list[Use]:
        uses = [use for operand in operands for use in self.visit(operand)]
        for use in uses:
            for example in examples:
                use.like(example)
        return uses

    def bind(self, target: ast.expr, uses: list[Use]) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = uses
        elif isinstance(target, (ast.Tuple, ast.List)):
            for use in uses:
                use.places += [Use() for _ in target.elts[len(use.places) :]]
            for i, part in enumerate(target.elts):
                self.bind(part, [use.places[i] for use in uses])
        else:
            self.visit(target)

    def subscript(self, node: ast.Subscript) -> list[Use]:
        uses = self.visit(node.value)
        self.visit(node.slice)
        match node.slice:
            case ast.Slice():
                return uses
            case ast.Constant(value=str(key)) if isinstance(node.ctx, ast.Load):
                for use in uses:
                    use.required |= {key} - use.keys.keys()
                return [use.keys.setdefault(key, Use()) for use in uses]
        return [use.item() for use in uses]

    def compare(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> None:
        if not isinstance(operator, (ast.In, ast.NotIn)):
            uses, options = self.alike([left, right], [left, right]), [left, right]
        else:
            options = list(getattr(right, "elts", []))
            uses = self.alike(options[:1], [left])
            for container in self.visit(right):
                if isinstance(left, ast.Constant) and isinstance(left.value, str) and left.value.isidentifier():
                    container.keys.setdefault(left.value, Use())
        for use in uses:
            use.texts += [o.value for o in options if isinstance(o, ast.Constant) and isinstance(o.value, str)]

    def call(self, node: ast.Call) -> list[Use]:
        name, args = last_name(node.func), [self.visit(arg) for arg in node.args]
        keywords = {keyword.arg: self.visit(keyword.value) for keyword in node.keywords}
        if callee := self.project.find(self.definition, node.func):
            self.enter(callee, args, keywords)
        elif isinstance(node.func, ast.Attribute) and name in ("get", "items", "values"):
            return [found for use in self.visit(node.func.value) for found in _from_dict(use, name, node.args)]
        elif args and name == "isinstance":
            for use in args[0]:
                use.kinds += [last_name(kind) for kind in getattr(node.args[-1], "elts", node.args[-1:])]
        elif args and name == "enumerate":
            return [Use(element=Use(places=[Use(), use.item()])) for use in args[0]]
        elif args and name in KEEPS_ELEMENTS:
            return args[0]
        elif name in NUMBER_FUNCTIONS:
            for use in chain(*args, *keywords.values()):
                use.kinds.append(NUMBER_FUNCTIONS[name])
        else:
            self.visit(node.func)
        return []

    def enter(self, callee: Definition, args: list[list[Use]], keywords: dict[str | None, list[Use]]) -> None:
        if not isinstance(callee.node, FunctionNode) or self.depth >= DEEPEST_CALL:
            return
        params = parameters(callee.node)[1 if callee.owner and "staticmethod" not in callee.decorators else 0 :]
        names = {param.arg: args[i] if i < len(args) else keywords.get(param.arg, []) for i, param in enumerate(params)}
        for param in params:
            for use in names[param.arg] if param.annotation else []:
                use.annotations.append((callee, param.annotation or ast.Constant(None)))
        if any(names.values()):
            type(self)(self.project, callee, names, self.depth + 1).run()


def _from_dict(use: Use, method: str, args: list[ast.expr]) -> list[Use]:
    use.kinds.append("dict")
    match method, args:
        case "get", [ast.Constant(value=str(key)), *default]:
            found = use.keys.setdefault(key, Use())
            found.like(default[0] if default else None)
            return [found]
        case "get", _:
            return [use.item()]
        case "items", _:
            return [Use(element=Use(places=[Use(), use.item()]))]
    return [Use(element=use.item())]
