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
FRAMEWORKS = re.compile(r"(flask\w*|django|rest_framework|sqlalchemy|sqlmodel|pydantic_settings)\.")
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


def at_first(variable: Definition) -> str:
    """What a test can put in the place of a variable that a call changes, or nothing."""
    made = getattr(variable.node, "value", None)
    return ast.unparse(made) if isinstance(made, ast.Constant) else empty_like(variable)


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

    def reads_setting(self, inside: Definition, node: ast.AST) -> bool:
        if not isinstance(node, (ast.Name, ast.Attribute)):
            return False
        used = self.find(inside, node)
        return bool(used and self.is_setting(used))

    def _own_obstacle(self, definition: Definition) -> Obstacle | None:
        if isinstance(definition.node, ast.ClassDef):
            return None
        uses = filter(None, (self.service_used(definition, node) for node in ast.walk(definition.node)))
        if detail := next(uses, ""):
            return {"reason": "needs-network", "detail": detail}
        if name := self.lasting_change(definition):
            return {
                "reason": "has-side-effects",
                "detail": f"It changes the module's {name}, which other tests would see.",
            }
        return None

    def service_used(self, inside: Definition, node: ast.AST) -> str:
        name = self.project.dotted(inside.module, node) if isinstance(node, ast.Name | ast.Attribute) else ""
        return f"It needs a network or a service, through {name}." if SERVICES.match(name) else ""

    def lasting_change(self, function: Definition) -> str:
        """A variable that it changes, and that a test could not put back."""
        if not isinstance(function.node, FunctionNode):
            return ""
        changed = self._changes(function)
        declared = [name for node in ast.walk(function.node) if isinstance(node, ast.Global) for name in node.names]
        names = [name for name in declared if all(name != known.name for known in changed)]
        names += [known.name for known in changed if known.module is not function.module or not at_first(known)]
        return next(iter(names), "")

    def may_be_called(self, start: Definition) -> bool:
        """A call that comes to a service is dropped by itself, but a lasting change would spoil the later ones."""
        return not any(self.lasting_change(known) for known in self._called(start))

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
            for name in node.names if isinstance(node, ast.Global) else []:
                found += filter(None, [self.project.symbols.get(f"{function.module.name}.{name}")])
        return found

    def _called(self, start: Definition) -> list[Definition]:
        # What a variable's value was made by has run at import, and does not run again.
        found = [start]
        for known in found:
            if not isinstance(known.node, (ast.Assign, ast.AnnAssign)):
                found += [used for used in self.uses(known) if used not in found]
        return found

    def needs_application(self, start: Definition) -> bool:
        """Whether some calls may want a context, a session or settings that only the running application has."""
        return any(
            FRAMEWORKS.match(self.project.dotted(known.module, node)) or self.is_setting(known)
            for known in self.reach(start)
            for node in ast.walk(known.node)
        )

    def tables(self, start: Definition) -> list[Definition]:
        """The module-level containers that a call may change."""
        return list(dict.fromkeys(changed for known in self._called(start) for changed in self._changes(known)))

    def obstacle(self, start: Definition) -> Obstacle | None:
        found = [obstacle for known in self._called(start) if (obstacle := self.own_obstacle(known))]
        return min(found, key=lambda obstacle: obstacle["reason"] != "needs-network", default=None)
