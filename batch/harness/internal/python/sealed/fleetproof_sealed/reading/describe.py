"""The command that reads a project, and leaves its instrumented copy in the scratch folder."""

import ast
from pathlib import Path
from typing import TypedDict

from fleetproof_sealed.reading import applications, clues, literals, modules, runners
from fleetproof_sealed.reading.behaviours import Behaviour, Planner
from fleetproof_sealed.reading.blocks import Block, Branch
from fleetproof_sealed.reading.effects import Graph
from fleetproof_sealed.reading.instrument import Instrumenter, Mutant
from fleetproof_sealed.reading.sources import Flow
from fleetproof_sealed.testing.plan import Runners

SOURCE = Path("/src")


class Request(TypedDict):
    modules: dict[str, str]  # from a name to its file
    tests: list[str]
    dir: str
    files: list[str]  # all of its Python


class CallSite(TypedDict):
    symbol: str
    file: str
    line: int


class Description(TypedDict):
    unreadable: dict[str, str]  # by file
    behaviours: list[Behaviour]
    mutants: list[Mutant]
    set_aside: list[Mutant]
    blocks: list[Block]
    branches: list[Branch]
    imports: list[str]
    needs: dict[str, list[str]]  # for each module, those of the project that it imports
    runners: Runners
    call_sites: list[CallSite]
    test_classes: dict[str, list[str]]  # by file
    applications: list[applications.Application]
    manage: str
    variables: dict[str, str]
    clues: list[clues.FunctionClue]
    bodies: list[str]


def _parse_all(source: Path, files: dict[str, str], unreadable: dict[str, str]) -> list[modules.Module]:
    parsed = []
    for name, file in sorted(files.items()):
        try:
            parsed.append(modules.parse(name, file, source))
        except SyntaxError as error:
            unreadable[file] = f"{file}:{error.lineno}: SyntaxError: {error.msg}"
        except (ValueError, RecursionError, OSError) as error:
            unreadable[file] = f"{file}: {type(error).__name__}: {error}"
    return parsed


def _call_sites(project: modules.Project) -> list[CallSite]:
    own = {name.partition(".")[0] for name in project.named}
    return [
        {"symbol": name, "file": module.file, "line": node.lineno}
        for module in project.modules
        for node in ast.walk(module.tree)
        if isinstance(node, ast.Call)
        and "." in (name := project.dotted(module, node.func))
        and name.partition(".")[0] not in own
        and any(name.startswith(imported) for imported in module.imports.values())
    ]


def _needs(module: modules.Module, known: dict[str, str]) -> list[str]:
    """To import a module is to import each package above it too."""
    paths = [name.split(".") for name in [module.name, *module.imported]]
    return sorted({".".join(path[: n + 1]) for path in paths for n in range(len(path))} & known.keys())


def perform(request: Request) -> Description:
    return read(request, SOURCE, Path("/scratch"))


def read(request: Request, source: Path, scratch: Path) -> Description:
    unreadable: dict[str, str] = {}
    project = modules.Project(_parse_all(source, request["modules"], unreadable))
    tests = _parse_all(source, {file: file for file in request["tests"]}, {})
    graph = Graph(project)
    planner, instrumenter = Planner(graph, tests), Instrumenter(graph)
    definitions = [definition for module in project.modules for definition in module.definitions]
    public = [definition for definition in definitions if planner.is_behaviour(definition)]
    behaviours = [planner.describe(definition) for definition in public]
    behaviours += [planner.describe_helper(helper) for helper in planner.unreached_helpers(public)]
    call_sites = _call_sites(project)
    fixtures = _parse_all(source, {file: file for file in request["files"] if file.endswith("conftest.py")}, {})
    found, manage = (
        applications.find(project, fixtures + tests),
        runners.manager(source, request["dir"], request["files"]),
    )
    flow = Flow(project, serves=bool(found or manage))
    for behaviour, definition in zip(behaviours, public, strict=False):
        behaviour["reach"] = flow.reach(definition)
    found_clues = clues.find(project) if found or manage else []
    for module in project.modules:
        instrumenter.add(module, str(SOURCE / module.file))
    instrumenter.program.save(scratch)
    return {
        "unreadable": unreadable,
        "behaviours": behaviours,
        "mutants": instrumenter.mutants,
        "set_aside": instrumenter.set_aside,
        "blocks": instrumenter.blocks.blocks,
        "branches": instrumenter.blocks.branches,
        "imports": sorted(
            {dotted.partition(".")[0] for module in project.modules for dotted in module.imports.values()}
        ),
        "needs": {module.name: _needs(module, request["modules"]) for module in project.modules},
        "runners": runners.choose(source, request["dir"], request["files"], request["tests"]),
        "call_sites": call_sites,
        "test_classes": {m.file: [d.name for d in m.definitions if isinstance(d.node, ast.ClassDef)] for m in tests},
        "applications": found,
        "manage": ""
        if runners.NO_TESTS.match(manage) or manage.startswith(("test", "example", "demo", "sample"))
        else manage,
        "variables": applications.variables_of(fixtures),
        "clues": found_clues,
        "bodies": literals.bodies(tests) if found or manage else [],
    }
