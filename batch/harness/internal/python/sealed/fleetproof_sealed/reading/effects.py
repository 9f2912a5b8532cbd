"""What refers to what, and which functions a test must leave alone."""

import ast
import re
from functools import cache
from typing import TypedDict

from fleetproof_sealed.reading.modules import Definition, FunctionNode, Project, last_name

SERVICES = re.compile(
    r"(httpx|requests|aiohttp|urllib3|boto3|redis|pymongo|motor|asyncpg|psycopg2?|pymysql|kafka|pika|smtplib|ftplib|grpc)\.(?!.*(Error|Exception|URL)$)"
    r"|urllib\.request\.url|http\.client\.|socket\.(socket|create_|get(addr|host))|sqlalchemy\..*(Session|_engine|select)$"
)
MUTATORS = {
    "append",
    "extend",
    "insert",
    "add",
    "update",
    "pop",
    "popitem",
    "remove",
    "discard",
    "clear",
    "setdefault",
    "sort",
}
CONSTRUCTING = {"__init__", "__post_init__", "__new__", "model_post_init"}
VALIDATORS = {"validator", "root_validator", "field_validator", "model_validator"}


class Obstacle(TypedDict):
    reason: str
    detail: str


def constructs(definition: Definition) -> bool:
    return definition.owner is not None and bool(definition.name in CONSTRUCTING or definition.decorators & VALIDATORS)


def changed_by(node: ast.AST) -> ast.expr | None:
    """The name at the root of what a node sets or alters in place."""
    match node:
        case (
            ast.Attribute(value=target, ctx=ast.Store() | ast.Del())
            | ast.Subscript(value=target, ctx=ast.Store() | ast.Del())
        ):
            pass
        case ast.Call(func=ast.Attribute(value=target, attr=method)) if method in MUTATORS:
            pass
        case _:
            return None
    while isinstance(target, (ast.Attribute, ast.Subscript)):
        target = target.value
    return target


def empty_like(variable: Definition) -> str:
    """An empty container that a test can put in a variable's place, or nothing if it is no plain container."""
    made = getattr(variable.node, "value", None)
    kind = (
        made.func.id if isinstance(made, ast.Call) and isinstance(made.func, ast.Name) else type(made).__name__.lower()
    )
    return {"list": "[]", "dict": "{}", "set": "set()"}.get(kind, "")


class Graph:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.uses = cache(self._uses)
        self.locals = cache(self._locals)
        self.is_setting = cache(self._is_setting)
        self.own_obstacle = cache(self._own_obstacle)

    def behaviour_of(self, definition: Definition) -> str:
        return definition.owner.symbol if definition.owner and constructs(definition) else definition.symbol

    def _locals(self, definition: Definition) -> set[str]:
        nodes = list(ast.walk(definition.node)) if isinstance(definition.node, FunctionNode) else []
        stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        return stored | {n.arg for n in nodes if isinstance(n, ast.arg)}

    def find(self, inside: Definition, node: ast.AST) -> Definition | None:
        if isinstance(node, ast.Name) and node.id in self.locals(inside):
            return None
        return self.project.find(inside, node)

    def _uses(self, definition: Definition) -> list[Definition]:
        if isinstance(definition.node, ast.ClassDef):
            return [member for member in self.project.members(definition).values() if constructs(member)]
        # A decorator such as a route leads to the whole application.
        parts: list[ast.stmt] = getattr(definition.node, "body", [definition.node])
        found = (self.find(definition, node) for part in parts for node in ast.walk(part))
        return list(dict.fromkeys(used for used in found if used))

    def reach(self, start: Definition, *, private: bool = False) -> list[Definition]:
        found = [start]
        for known in found:
            found += [
                used
                for used in self.uses(known)
                if used not in found and (not private or used.name.startswith("_") or constructs(used))
            ]
        return found

    def _is_setting(self, variable: Definition) -> bool:
        """Whether it is a variable whose value comes from the environment."""
        return isinstance(variable.node, (ast.Assign, ast.AnnAssign)) and any(
            last_name(node) in ("environ", "getenv") for known in self.reach(variable) for node in ast.walk(known.node)
        )

    def reads_environment(self, inside: Definition, node: ast.AST) -> bool:
        if not isinstance(node, (ast.Name, ast.Attribute)):
            return False
        used = self.find(inside, node)
        return (
            self.is_setting(used) if used else self.project.dotted(inside.module, node) in ("os.environ", "os.getenv")
        )

    def _own_obstacle(self, definition: Definition) -> Obstacle | None:
        if isinstance(definition.node, ast.ClassDef):
            return None
        for node in ast.walk(definition.node):
            if isinstance(node, (ast.Name, ast.Attribute)) and SERVICES.match(
                name := self.project.dotted(definition.module, node)
            ):
                return {"reason": "needs-network", "detail": f"It needs a network or a service, through {name}."}
        names = [node.names[0] for node in ast.walk(definition.node) if isinstance(node, ast.Global)]
        names += [
            changed.name
            for changed in self._changes(definition)
            if changed.module is not definition.module or not empty_like(changed)
        ]
        return (
            {
                "reason": "has-side-effects",
                "detail": f"It changes the module's {names[0]}, which other tests would see.",
            }
            if names
            else None
        )

    def _changes(self, function: Definition) -> list[Definition]:
        found = []
        for node in ast.walk(function.node) if isinstance(function.node, FunctionNode) else []:
            changed = self.find(function, target) if (target := changed_by(node)) else None
            # Base.clear(self) changes an instance, and not the class.
            through_class = (
                isinstance(node, ast.Call)
                and changed
                and isinstance(changed.node, ast.ClassDef)
                and getattr(node.func, "value", None) is target
            )
            if changed and not through_class:
                found.append(changed)
        return found

    def _called(self, start: Definition) -> list[Definition]:
        # What a variable's value was made by has run at import, and does not run again.
        found = [start]
        for known in found:
            if not isinstance(known.node, (ast.Assign, ast.AnnAssign)):
                found += [used for used in self.uses(known) if used not in found]
        return found

    def tables(self, start: Definition) -> list[Definition]:
        """The module-level containers that a call may change."""
        return list(dict.fromkeys(changed for known in self._called(start) for changed in self._changes(known)))

    def obstacle(self, start: Definition) -> Obstacle | None:
        found = [obstacle for known in self._called(start) if (obstacle := self.own_obstacle(known))]
        return min(found, key=lambda obstacle: obstacle["reason"] != "needs-network", default=None)
