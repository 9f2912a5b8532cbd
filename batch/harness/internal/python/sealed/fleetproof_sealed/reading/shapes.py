"""Turns annotations, and what use shows, into the shapes of values that the generator can write."""

import ast
from typing import TypedDict

from fleetproof_sealed import wire
from fleetproof_sealed.reading.dependencies import Dependencies
from fleetproof_sealed.reading.effects import SERVICES
from fleetproof_sealed.reading.modules import Definition, FunctionNode, Project, last_name
from fleetproof_sealed.reading.usage import Follower, Use, parameters

DEEPEST = 5
SEEDS = {"seed", "random_seed", "random_state"}  # left at None, they make every call differ
SCALARS = {"int", "float", "str", "bool", "bytes", "date", "datetime", "timedelta", "Decimal"}
SEQUENCES = {"list", "sequence", "iterable", "collection", "mutablesequence"}
SETS = {"set": "set", "abstractset": "set", "mutableset": "set", "frozenset": "frozenset"}
MAPPINGS = {"dict", "mapping", "mutablemapping"}
ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
WITH_FIELDS = {"NamedTuple", "BaseModel", "TypedDict"}
STAND_INS = {
    **dict.fromkeys(["AnyStr", "Text", "LiteralString", "EmailStr", "Hashable"], "str"),
    **dict.fromkeys(["SupportsInt", "SupportsIndex", "Integral", "PositiveInt", "NonNegativeInt"], "int"),
    **dict.fromkeys(["SupportsFloat", "Real", "Number"], "float"),
    **dict.fromkeys(["IO", "TextIO", "StringIO"], "StringIO"),
    **dict.fromkeys(["BinaryIO", "BytesIO"], "BytesIO"),
}
# Classes of the standard library, with the arguments that make one.
STANDARD = {
    "uuid.UUID": {"int": "int"},
    "fractions.Fraction": {"numerator": "int", "denominator": "int"},
    "ipaddress.IPv4Address": {"address": "int"},
    "datetime.time": {"hour": "int", "minute": "int"},
}


class Shape(TypedDict, total=False):
    kind: str
    items: list["Shape"]
    key: str  # its name within a dict or among a call's arguments
    optional: bool  # it may be left out there
    keyword: bool  # it cannot be passed by position
    declared: list[wire.Value]
    constant: wire.Value
    module: str
    name: str
    path: str  # if set, it is what a file or a folder holds, and the call gets that one's path as a Path or a str


class Unsupported(Exception):
    """The generator cannot build some type."""


def constant(value: object) -> Shape:
    return {"kind": "constant", "constant": wire.encode(value)}


def union(alternatives: list[Shape]) -> Shape:
    flat = [inner for shape in alternatives for inner in (shape["items"] if shape["kind"] == "union" else [shape])]
    distinct = [shape for i, shape in enumerate(flat) if shape not in flat[:i]]
    return distinct[0] if len(distinct) == 1 else {"kind": "union", "items": distinct}


class Shaper:
    def __init__(self, project: Project, dependencies: Dependencies) -> None:
        self.project, self.dependencies = project, dependencies
        self.guessed = False  # some shape is not one that the source promises to accept

    def parameters(
        self, function: Definition, examples: list[ast.Call], depth: int = 0, paths: dict[str, Shape] | None = None
    ) -> list[Shape]:
        node = function.node
        assert isinstance(node, FunctionNode)
        positional = node.args.posonlyargs + node.args.args
        defaults = dict(zip(reversed(positional), reversed(node.args.defaults), strict=False))
        defaults |= {
            param: default
            for param, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
            if default
        }
        params = parameters(node)[1 if function.owner and "staticmethod" not in function.decorators else 0 :]
        uses = {param.arg: Use() for param in params}
        Follower(self.project, function, {name: [use] for name, use in uses.items()}).run()
        shapes: list[Shape] = []
        for i, param in enumerate(params):
            default, use = defaults.get(param), uses[param.arg]
            use.like(default)
            for call in examples:
                use.like(
                    call.args[i]
                    if i < len(call.args)
                    else next((k.value for k in call.keywords if k.arg == param.arg), None)
                )
            # A default such as Depends(session) is a marker for a framework, and no value.
            optional = default is not None and not (isinstance(default, ast.Call) and last_name(default)[:1].isupper())
            if optional and param in node.args.posonlyargs:
                break
            annotation = param.annotation
            if (
                function.owner
                and function.name in ("__eq__", "__lt__", "__add__")
                and last_name(annotation or ast.Name("Any")) in ("Any", "object")
            ):
                annotation = ast.parse(function.owner.qualified, mode="eval").body
            if param.arg in SEEDS and isinstance(default, ast.Constant) and default.value is None:
                shapes.append({"kind": "int", "key": param.arg, "optional": False, "keyword": True})
            elif paths and param.arg in paths and not optional:
                self.guessed = True  # no annotation says what the file must hold
                keyword = param in node.args.kwonlyargs
                shapes.append({**paths[param.arg], "key": param.arg, "optional": False, "keyword": keyword})
            elif shape := self._keyed(param.arg, function, annotation, use, optional, depth):
                shapes.append({**shape, "keyword": param in node.args.kwonlyargs})
        if node.args.vararg and depth == 0 and not any(shape["optional"] and not shape["keyword"] for shape in shapes):
            rest = self.of(function, node.args.vararg.annotation, Use(), 1)
            shapes.append({"kind": "list", "items": [rest], "key": "*" + node.args.vararg.arg})
        return shapes

    def _keyed(
        self, key: str, inside: Definition, annotation: ast.expr | None, use: Use, optional: bool, depth: int
    ) -> Shape | None:
        try:
            return {**self.of(inside, annotation, use, depth), "key": key, "optional": optional}
        except Unsupported:
            if optional:
                return None
            raise

    def of(self, inside: Definition, annotation: ast.expr | None, use: Use, depth: int) -> Shape:
        if depth > DEEPEST:
            raise Unsupported("a type that is nested too deeply")
        match annotation:
            case None:
                return self._guess(inside, use, depth)
            case ast.Constant(value=None):
                return constant(None)
            case ast.Constant(value=str(quoted)):
                return self.of(inside, ast.parse(quoted, mode="eval").body, use, depth)
            case ast.BinOp(left=left, right=right):
                return self._any_of(inside, [left, right], use, depth)
            case ast.Subscript(value=generic, slice=args):
                return self._named(
                    inside, generic, list(args.elts) if isinstance(args, ast.Tuple) else [args], use, depth
                )
        return self._named(inside, annotation, [], use, depth)

    def _any_of(self, inside: Definition, annotations: list[ast.expr], use: Use, depth: int) -> Shape:
        shapes, missing = [], None
        for annotation in annotations:
            try:
                shapes.append(self.of(inside, annotation, use, depth))
            except Unsupported as error:
                missing = error
        if missing and not shapes:
            raise missing
        return union(shapes)

    def _named(self, inside: Definition, node: ast.expr, args: list[ast.expr], use: Use, depth: int) -> Shape:
        if own := self.project.symbols.get(self.project.dotted(inside.module, node)):
            return self._own(own, use, depth)
        name = last_name(node)

        def inner(index: int, inner_use: Use | None) -> Shape:
            return self.of(inside, args[index] if index < len(args) else None, inner_use or Use(), depth + 1)

        if name in SCALARS or name in STAND_INS:
            kind = "BytesIO" if name == "IO" and args and last_name(args[0]) == "bytes" else STAND_INS.get(name, name)
            return {"kind": kind, "declared": [wire.text(text) for text in dict.fromkeys(use.texts) if kind == "str"]}
        if name in ("Any", "object"):
            return self._guess(inside, use, depth)
        if name in ("Optional", "Union"):
            return self._any_of(inside, args + [ast.Constant(None)] * (name == "Optional"), use, depth)
        if name in ("Annotated", "Required", "NotRequired", "Final"):
            return inner(0, use)
        if name == "Literal" and (values := [constant(arg.value) for arg in args if isinstance(arg, ast.Constant)]):
            return union(values)
        if name == "Callable":
            return {"kind": "lambda", "items": [inner(1, None)]}
        if name.lower() in SEQUENCES or name.lower() in SETS:
            return {"kind": SETS.get(name.lower(), "list"), "items": [inner(0, use.element)]}
        if name.lower() == "tuple":
            if count := len(args or use.places) * (not args or ast.unparse(args[-1]) != "..."):
                return {
                    "kind": "row",
                    "items": [inner(i, use.places[i] if i < len(use.places) else None) for i in range(count)],
                }
            return {"kind": "tuple", "items": [inner(0, use.element)]}
        if name.lower() not in MAPPINGS:
            return self._of_another_package(self.project.dotted(inside.module, node), node, depth)
        if not use.keys:
            return {"kind": "dict", "items": [inner(0, None) if args else {"kind": "str"}, inner(1, use.element)]}
        self.guessed = True
        return {
            "kind": "keys",
            "items": [{**inner(1, u), "key": key, "optional": key not in use.required} for key, u in use.keys.items()],
        }

    def _of_another_package(self, dotted: str, node: ast.expr, depth: int) -> Shape:
        module, _, name = dotted.rpartition(".")
        where: Shape = {"kind": "object", "module": module, "name": name}
        if dotted in STANDARD:
            self.guessed = True
            return {**where, "items": [{"kind": kind, "key": key} for key, kind in STANDARD[dotted].items()]}
        definition = self.dependencies.definition(dotted)
        if not definition or not isinstance(definition.node, ast.ClassDef) or SERVICES.match(dotted) or depth > 1:
            raise Unsupported(ast.unparse(node))
        self.guessed = True
        try:
            shape = Shaper(self.dependencies, self.dependencies)._own(definition, Use(), depth + 1)
        except Unsupported:
            raise Unsupported(ast.unparse(node)) from None
        if shape["kind"] != "object":
            return shape
        # A library's many options would use up the search.
        return {**where, "items": [item for i, item in enumerate(shape["items"]) if not item["optional"] or i < 2]}

    def _guess(self, inside: Definition, use: Use, depth: int) -> Shape:
        self.guessed = True
        for callee, annotation in use.annotations[:1]:
            return self.of(callee, annotation, Use(**{**vars(use), "annotations": []}), depth)
        kinds = [
            kind for kind in dict.fromkeys(use.kinds) if kind in SCALARS or kind in ("list", "dict", "set", "tuple")
        ]
        if use.keys and "str" not in kinds:
            kinds = ["dict"]
        elif use.places:
            kinds = ["tuple"]
        elif use.element and not {"str", "bytes", "dict"} & set(kinds):
            kinds = ["list"]
        return self._any_of(inside, [ast.Name(kind) for kind in kinds or ["str", "int"]], use, depth)

    def _own(self, definition: Definition, use: Use, depth: int) -> Shape:
        match definition.node:
            case ast.Assign(value=ast.Call() as made) if last_name(made) == "TypeVar":
                return self._guess(definition, use, depth)
            case ast.Assign(value=ast.Call(args=[_, aliased]) | aliased) | ast.AnnAssign(value=ast.expr() as aliased):
                return self.of(definition, aliased, use, depth + 1)
        bases, members = self.project.base_names(definition), self.project.members(definition)
        where: Shape = {"module": definition.module.name, "name": definition.qualified}
        if bases & ENUMS:
            names = [d.name for d in members.values() if isinstance(d.node, ast.Assign) and not d.name.startswith("_")]
            if names:
                return union([{**where, "kind": "member", "name": f"{definition.qualified}.{name}"} for name in names])
        return {
            **where,
            "kind": "keys" if "TypedDict" in bases else "object",
            "items": self.arguments(definition, depth + 1),
        }

    def arguments(self, definition: Definition, depth: int) -> list[Shape]:
        """Those that make an instance of a class."""
        bases, members = self.project.base_names(definition), self.project.members(definition)
        lineage = self.project.lineage(definition)
        if (
            not isinstance(definition.node, ast.ClassDef)
            or bases & (ENUMS | {"Protocol"})
            or any("abstractmethod" in d.decorators for d in members.values())
        ):
            raise Unsupported(definition.qualified)
        if "__init__" in members and isinstance(members["__init__"].node, FunctionNode):
            self.guessed |= bool(members["__init__"].node.args.kwarg)  # its base class may need more
            return self.parameters(members["__init__"], [], max(depth, 1))
        if not bases & WITH_FIELDS and not any(known.decorators & {"dataclass", "define"} for known in lineage):
            if bases - {known.name for known in lineage} - {"object", "Generic", "ABC"}:
                raise Unsupported(definition.qualified)
            return []
        fields = []
        for member in members.values():
            if (
                isinstance(node := member.node, ast.AnnAssign)
                and last_name(node.annotation) != "ClassVar"
                and not member.name.startswith("_")
            ):
                text = ast.unparse(node.value) if node.value else ""
                required = not text or (
                    last_name(node.value or node).lower() == "field" and ("(..." in text or not _gives_default(text))
                )
                self.guessed |= "init=False" in text and not _gives_default(text)  # other code must set it
                if "init=False" not in text and (
                    shape := self._keyed(member.name, member, node.annotation, Use(), not required, depth)
                ):
                    fields.append(shape)
        return fields


def _gives_default(call: str) -> bool:
    first = call.partition("(")[2].partition(",")[0]
    return "default" in call or (first != ")" and "=" not in first)
