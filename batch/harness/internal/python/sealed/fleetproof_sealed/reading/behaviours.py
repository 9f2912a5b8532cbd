"""Which definitions are behaviours, and how a test calls each."""

import ast
from typing import TypedDict

from fleetproof_sealed.reading import clues, literals, surroundings
from fleetproof_sealed.reading.dependencies import Dependencies
from fleetproof_sealed.reading.effects import Graph, Obstacle, at_first, changed_by, constructs, empty_like
from fleetproof_sealed.reading.modules import Definition, FunctionNode, Module, last_name, outer_statements
from fleetproof_sealed.reading.shapes import ENUMS, Shape, Shaper, Unsupported, constant, union
from fleetproof_sealed.reading.usage import Use

MOST_STEPS = 4
PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "computed_field"}
PROTOCOL = {
    "__len__",
    "__str__",
    "__repr__",
    "__call__",
    "__getitem__",
    "__setitem__",
    "__delitem__",
    "__contains__",
    "__iter__",
    "__eq__",
    "__lt__",
    "__add__",
}


class Table(TypedDict):
    symbol: str
    empty: str


class Plan(TypedDict, total=False):
    module: str
    path: str  # from the module to the function, or to the class of a method
    method: str
    is_property: bool
    is_async: bool
    subject: Shape  # the arguments that make an instance, or the member of an enumeration
    steps: Shape  # calls that change it
    params: list[Shape]
    environment: Shape  # the variables that it reads
    tables: list[Table]
    watched: list[str]  # what is asserted after the call: self, parameters, tables or <files>
    lenient: bool  # a crash is no defect, since inputs were guessed or its docstring speaks of raising
    constants: literals.Literals
    examples: literals.Literals


class Behaviour(TypedDict, total=False):
    symbol: str
    file: str
    line: int
    signature: str
    helpers: list[str]
    obstacle: Obstacle
    plan: Plan
    private: bool
    callable: clues.Wanted  # if a scenario could call it
    needs_application: bool
    reach: str  # where its arguments can come from


class Planner:
    def __init__(self, graph: Graph, tests: list[Module]) -> None:
        self.graph, self.project, self.tests = graph, graph.project, tests
        self.dependencies = Dependencies()
        self.exported = {
            self.project.dotted(module, ast.Name(name)): module.name
            for module in self.project.modules
            if module.file.endswith("/__init__.py") and "._" not in module.name
            for name, dotted in module.imports.items()
            if dotted.endswith("." + name)
        }

    def is_behaviour(self, definition: Definition) -> bool:
        outermost = definition.symbol.removesuffix(definition.qualified) + definition.qualified.partition(".")[0]
        path = definition.qualified if outermost in self.exported else definition.symbol
        if self.project.symbols.get(definition.symbol) is not definition or any(
            p.startswith("_") and p not in PROTOCOL for p in path.split(".")
        ):
            return False
        if isinstance(definition.node, ast.ClassDef):
            return any(constructs(d) and d.owner is definition for d in definition.module.definitions)
        return (
            isinstance(definition.node, FunctionNode)
            and not constructs(definition)
            and "abstractmethod" not in definition.decorators
        )

    def unreached_helpers(self, behaviours: list[Definition]) -> list[Definition]:
        """The private functions that run only at import, or only for behaviours that need a server."""
        hindered = [behaviour for behaviour in behaviours if self.graph.obstacle(behaviour)]
        reached = {
            known for behaviour in behaviours if behaviour not in hindered for known in self.graph.reach(behaviour)
        }
        called = [
            self.project.symbols.get(self.project.dotted(module, statement.value.func))
            for module in self.project.modules
            for statement in outer_statements(module.tree)
            if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
        ]
        called += [known for behaviour in hindered for known in self.graph.reach(behaviour) if not known.owner]
        return [
            helper
            for helper in dict.fromkeys(called)
            if helper and isinstance(helper.node, FunctionNode) and helper not in reached and helper not in behaviours
        ]

    def describe(self, definition: Definition) -> Behaviour:
        node = definition.node
        behaviour: Behaviour = {
            "symbol": definition.symbol,
            "file": definition.module.file,
            "line": node.lineno,
            "signature": f"({ast.unparse(node.args)})" if isinstance(node, FunctionNode) else "",
            "helpers": sorted(
                d.symbol for d in self.graph.reach(definition, private=True)[1:] if isinstance(d.node, FunctionNode)
            ),
        }
        if isinstance(node, FunctionNode) and definition.decorators <= PLAIN_DECORATORS:
            shapes = clues.of_parameters(self.project, definition, node)
            behaviour["callable"] = {"module": definition.module.name, "path": definition.qualified, "shapes": shapes}
        behaviour["needs_application"] = self.graph.needs_application(definition)
        run = [definition, *([definition.owner] if definition.owner else [])]
        if obstacle := next(filter(None, map(self.graph.obstacle, run)), None):
            behaviour["obstacle"] = obstacle
        try:
            if all(map(self.graph.may_be_called, run)):
                behaviour["plan"] = self._plan(definition)
        except (Unsupported, SyntaxError) as missing:
            detail = f"The generator cannot build {missing}."
            behaviour.setdefault("obstacle", {"reason": "unsupported-signature", "detail": detail})
        return behaviour

    def describe_helper(self, definition: Definition) -> Behaviour:
        helper: Behaviour = {**self.describe(definition), "private": True}
        if "obstacle" in helper:
            helper.pop("plan", None)
        return helper

    def _plan(self, definition: Definition) -> Plan:
        node, shaper = definition.node, Shaper(self.project, self.dependencies)
        assert isinstance(node, (FunctionNode, ast.ClassDef))
        examples = literals.examples(definition, self.tests)
        reached = self.graph.reach(definition)
        plan: Plan = {
            "module": definition.module.name,
            "path": definition.qualified,
            "is_async": isinstance(node, ast.AsyncFunctionDef),
        }
        if "._" in definition.module.name:
            plan["module"] = self.exported.get(
                f"{definition.module.name}.{definition.qualified.partition('.')[0]}", plan["module"]
            )
        if isinstance(node, ast.ClassDef):
            plan["params"] = [{**shape, "keyword": True} for shape in shaper.arguments(definition, 0)]
        else:
            paths = surroundings.paths(definition, reached)
            plan["params"] = shaper.parameters(definition, literals.calls(definition.name, examples), paths=paths)
            plan["watched"] = [
                name for name in _changed(definition) if any(shape["key"] == name for shape in plan["params"])
            ]
            plan["watched"] += [shape["key"] for shape in plan["params"] if shape["kind"].endswith("IO")]
            if any("path" in shape for shape in plan["params"]) and surroundings.writes_files(reached):
                plan["watched"].append("<files>")
        if (
            definition.owner
            and isinstance(node, FunctionNode)
            and not definition.decorators & {"staticmethod", "classmethod"}
        ):
            reached += self._add_subject(plan, shaper, definition, definition.owner)
        tables = list(dict.fromkeys(table for known in reached for table in self.graph.tables(known)))
        plan["tables"] = [{"symbol": table.symbol, "empty": at_first(table)} for table in tables if at_first(table)]
        if environment := surroundings.environment(reached):
            plan["environment"], shaper.guessed = environment, True
        if not any(isinstance(inner, ast.Return) and inner.value for inner in _own_nodes(node)):
            plan["watched"] = plan.get("watched", []) + [table.symbol for table in tables if empty_like(table)]
        plan["lenient"] = shaper.guessed or bool(tables) or "raise" in (ast.get_docstring(node) or "").lower()
        plan["constants"] = literals.collect((known.node for known in reached), longest=40)
        plan["examples"] = literals.collect(
            [*examples, *literals.calls(definition.name, [definition.module.tree])], longest=120
        )
        return plan

    def _add_subject(self, plan: Plan, shaper: Shaper, method: Definition, owner: Definition) -> list[Definition]:
        plan["path"], plan["method"] = owner.qualified, method.name
        plan["is_property"] = bool(method.decorators & {"property", "cached_property"})
        if self.project.base_names(owner) & ENUMS:
            plan["subject"] = shaper.of(owner, ast.parse(owner.qualified, mode="eval").body, Use(), 0)
            return []
        plan["subject"] = {"kind": "arguments", "items": shaper.arguments(owner, 1)}
        steps: list[Shape] = []
        used = self.graph.reach(owner)
        for member in self.project.members(owner).values():
            plain = (
                isinstance(member.node, ast.FunctionDef)
                and not member.decorators
                and (member.name[0] != "_" or member.name == "__setitem__")
            )
            if plain and len(steps) < MOST_STEPS and self._changes_self(member) and not self.graph.obstacle(member):
                try:
                    steps.append(
                        {
                            "kind": "row",
                            "items": [
                                constant(member.name),
                                {"kind": "arguments", "items": shaper.parameters(member, [], 1)},
                            ],
                        }
                    )
                except Unsupported:
                    continue
                used += self.graph.reach(member)
        if steps:
            plan["steps"] = {"kind": "list", "items": [union(steps)]}
        if self._changes_self(method):
            plan["watched"] = ["self", *plan["watched"]]
        return used

    def _changes_self(self, method: Definition) -> bool:
        return any(
            "self" in _changed(known) for known in self.graph.reach(method) if known.owner and not constructs(known)
        )


def _own_nodes(node: ast.AST) -> list[ast.AST]:
    """Those of a function, and not of the functions within it."""
    inner = [child for child in ast.iter_child_nodes(node) if not isinstance(child, FunctionNode)]
    return inner + [deeper for child in inner for deeper in _own_nodes(child)]


def _changed(function: Definition) -> list[str]:
    return list(dict.fromkeys(last_name(target) for node in ast.walk(function.node) if (target := changed_by(node))))
