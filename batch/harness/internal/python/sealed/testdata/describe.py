"""Prints what the reader makes of the project in the working folder, as the files of a golden archive."""

import ast
import json
import tempfile
from pathlib import Path

from fleetproof_sealed.reading import describe, instrument

files = sorted(str(file) for file in Path().rglob("*.py"))
tests = [file for file in files if Path(file).name.startswith("test")]
modules = {
    file.removesuffix(".py").removesuffix("/__init__").replace("/", "."): file
    for file in files
    if file not in tests and Path(file).name not in ("conftest.py", "manage.py")
}
instrumented = {}
add = instrument.Instrumenter.add


def add_and_keep(self: instrument.Instrumenter, module: describe.modules.Module, inside: str) -> None:
    add(self, module, inside)
    instrumented[module.file] = ast.unparse(module.tree)


instrument.Instrumenter.add = add_and_keep
with tempfile.TemporaryDirectory() as scratch:
    request = describe.Request(modules=modules, tests=tests, dir=".", files=files)
    described = describe.read(request, Path.cwd(), Path(scratch))


def section(name: str, lines: list[str]) -> None:
    if any(lines):
        print(f"-- {name} --", *lines, sep="\n")


def edit(m: instrument.Mutant) -> str:
    return f"{m['file']}:{m['line']}:{m['column']} {m['function']} {m['operator']}: {m['after']!r}"


section("unreadable", list(described["unreadable"].values()))
section("runners", [json.dumps(described["runners"])])
section("needs", [f"{module}: {' '.join(needed)}" for module, needed in described["needs"].items()])
section("mutants", [f"{m['switch']:x} {edit(m)}" for m in described["mutants"]])
section("set-aside", [edit(m) for m in described["set_aside"]])
section(
    "blocks",
    [
        f"{number} {b['switch']:x} {b['file']}:{b['first']}-{b['last']} statements={b['statements']}"
        f" mutants={len(b['mutants'])} enters={b['enters']}"
        for number, b in enumerate(described["blocks"])
    ],
)
for file in sorted({block["file"] for block in described["blocks"] if block["statements"]}):
    section("instrumented/" + file, [instrumented[file]])
