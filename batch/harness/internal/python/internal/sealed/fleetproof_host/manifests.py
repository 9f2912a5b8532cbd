"""Reads what a project says that it needs."""

import ast
import configparser
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any, TypedDict

from pip._vendor.packaging.specifiers import SpecifierSet

from fleetproof_host.requirements import Collection, text_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    from pip._vendor import tomli as tomllib

FOR_TESTS = re.compile(r"tests?|testing|dev|develop|development")


class Request(TypedDict):
    repository: str
    dir: str


class Build(TypedDict):
    requires: list[str]
    backend: str
    backend_path: list[str]


def toml(text: str) -> dict[str, Any]:
    loaded: dict[str, Any] = tomllib.loads(text)
    return loaded


def build_of(pyproject: dict[str, Any]) -> Build:
    system, found = pyproject.get("build-system", {}), Collection(Path())
    for text in system.get("requires", ["setuptools", "wheel"]):
        found.add(found.production, text, "")
    backend = system.get("build-backend", "setuptools.build_meta:__legacy__")
    return {"requires": found.production, "backend": backend, "backend_path": system.get("backend-path", [])}


def _from_poetry(name: str, wanted: Any) -> str:
    table = wanted[0] if isinstance(wanted, list) else wanted if isinstance(wanted, dict) else {"version": wanted}
    parts = []
    for sign, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*]*)", table.get("version", "") if "|" not in table.get("version", "") else ""):
        numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
        if sign in ("^", "~"):
            last = min(1, len(numbers) - 1) if sign == "~" else next((i for i, n in enumerate(numbers) if n), len(numbers) - 1)
            parts += [f">={version}", "<" + ".".join(map(str, [*numbers[:last], numbers[last] + 1]))]
        else:
            parts.append((sign or "==") + version)
    if not table.keys().isdisjoint({"git", "url", "path"}):
        return f"{name} @ https://elsewhere"
    extras = f"[{','.join(table['extras'])}]" if table.get("extras") else ""
    return name + extras + ",".join(parts) + (f"; {table['markers']}" if "markers" in table else "")


class Manifest:
    def __init__(self, found: Collection, folder: Path) -> None:
        self.found, self.folder = found, folder
        self.name, self.python = "", ""
        self.extras: dict[str, list[Any]] = {}
        self.required: list[str] = []
        self.pyproject: dict[str, Any] = {}
        for name, read in (("setup.py", self._setup_py), ("setup.cfg", self._setup_cfg), ("pyproject.toml", self._pyproject)):
            self.attempt(name, read)

    def attempt(self, name: str, read: Any) -> None:
        file = self.folder / name
        if file.is_file() and self.found.within(file, name):
            self.found.files.append(file)
            try:
                read(text_of(file))
            except (ValueError, SyntaxError, TypeError, AttributeError, KeyError, configparser.Error) as error:
                self.found.problems.append(f"{file.relative_to(self.found.repository)}: {error}")

    def _setup_py(self, text: str) -> None:
        """Takes only what is written out. Building the project, sealed, gives the rest."""
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.keyword(arg="name" | "python_requires" as key, value=ast.Constant(value=str(value))):
                    self.name, self.python = (self.name or value, self.python) if key == "name" else (self.name, value)
                case ast.keyword(arg="install_requires", value=ast.List(elts=items)):
                    self.required += [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]

    def _setup_cfg(self, text: str) -> None:
        config = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=["#"])
        config.read_string(text)
        self.name = config.get("metadata", "name", fallback=self.name)
        self.python = config.get("options", "python_requires", fallback=self.python)
        listed = config.get("options", "install_requires", fallback="")
        self.required += [] if listed.startswith("file:") else listed.splitlines()
        if config.has_section("options.extras_require"):
            self.extras |= {name: listed.splitlines() for name, listed in config.items("options.extras_require")}

    def _pyproject(self, text: str) -> None:
        self.pyproject = toml(text)
        project, tools = self.pyproject.get("project", {}), self.pyproject.get("tool", {})
        poetry = tools.get("poetry", {})
        self.name = project.get("name", poetry.get("name", self.name))
        self.python = project.get("requires-python", self.python)
        self.required += project.get("dependencies", [])
        self.extras |= project.get("optional-dependencies", {}) | self.pyproject.get("dependency-groups", {})
        self.extras.setdefault("dev", []).extend(tools.get("uv", {}).get("dev-dependencies", []))
        for name, wanted in poetry.get("dependencies", {}).items():
            if name == "python":
                self.python = self.python or _from_poetry("", wanted)
            elif not isinstance(wanted, dict) or not wanted.get("optional"):
                self.required.append(_from_poetry(name, wanted))
        for group, table in (poetry.get("group", {}) | {"develop": {"dependencies": poetry.get("dev-dependencies", {})}}).items():
            self.extras.setdefault(group, []).extend(_from_poetry(*pair) for pair in table.get("dependencies", {}).items())

    def collect(self, extras: list[str], *, for_tests: bool) -> None:
        where = str(self.folder.relative_to(self.found.repository) / "the project's metadata")
        for_tests_too = [text for name, texts in self.extras.items() if for_tests and FOR_TESTS.fullmatch(name) for text in texts]
        chosen = [text for name in extras for text in self.extras.get(name, [])]
        for into, texts in ((self.found.production, self.required + chosen), (self.found.development, for_tests_too)):
            for text in texts:
                # One that names the project itself would bring an installed copy of it.
                if isinstance(text, str) and text.strip() and not re.match(rf"{re.escape(self.name)}\[", text):
                    self.found.add(into, text.strip(), where)

    def pin_from_lock(self, text: str) -> None:
        locked = [
            p
            for p in toml(text).get("package", [])
            if "version" in p and p.get("source", {"registry": 1}).keys() & {"registry", "reference"}
        ]
        times = Counter(package["name"] for package in locked)
        for package in locked:
            marker = " or ".join(f"({each})" for each in package.get("resolution-markers", []))
            if marker or times[package["name"]] == 1:
                self.found.add(
                    self.found.constraints, f"{package['name']}=={package['version']}" + (f"; {marker}" if marker else ""), "the lock file"
                )

    def from_pipenv(self, text: str) -> None:
        for group, into in (("default", self.found.production), ("develop", self.found.development)):
            for name, table in json.loads(text).get(group, {}).items():
                self.found.add(into, _from_poetry(name, table), "Pipfile.lock")


def read(request: Request) -> dict[str, Any]:
    found = Collection(Path(request["repository"]).resolve())
    folder = found.repository / request["dir"]
    manifest = Manifest(found, folder)
    manifest.collect([], for_tests=True)
    for name, lock in (
        ("uv.lock", manifest.pin_from_lock),
        ("poetry.lock", manifest.pin_from_lock),
        ("Pipfile.lock", manifest.from_pipenv),
    ):
        manifest.attempt(name, lock)
    files = sorted([*folder.glob("*requirements*.txt"), *folder.glob("requirements/*.txt")])
    for pattern, into in ((re.compile("|base|common|main|prod|production"), found.production), (FOR_TESTS, found.development)):
        for file in files:
            if pattern.fullmatch(file.stem.replace("requirements", "").strip("-_.")) and found.within(file, file.name):
                found.add_file(into, file, folder)
    for other, extras in found.folders:
        (manifest if other == folder else Manifest(found, other)).collect(extras, for_tests=False)
    installable = (folder / "setup.py").exists() or "build-system" in manifest.pyproject
    return {
        "name": manifest.name,
        "python": manifest.python,
        "allowed": SpecifierSet(manifest.python).contains("{}.{}.{}".format(*sys.version_info)),
        "production": sorted(set(found.production)),
        "development": sorted(set(found.development)),
        "constraints": found.constraints,
        "folders": [str(other.relative_to(found.repository)) for other, _ in found.folders if other != folder],
        "build": build_of(manifest.pyproject) if installable else None,
        "problems": list(dict.fromkeys(found.problems)),
        "files": [str(file.relative_to(found.repository)) for file in found.files],
    }
