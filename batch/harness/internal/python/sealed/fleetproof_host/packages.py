"""Resolves and installs with pip, which is kept from starting any process and so from building anything."""

import contextlib
import io
import json
import os
import re
import runpy
import shutil
import sys
import tarfile
from pathlib import Path
from typing import Any, TypedDict

from pip._vendor.packaging import markers
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.utils import canonicalize_name

from fleetproof_host import downloads

STARTING = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork")


class Request(TypedDict):
    production: list[str]
    development: list[str]
    tools: list[str]  # what only fleetproof needs
    constraints: list[str]
    own: list[str]  # names that the repository has
    alone: bool  # without what they require
    python: str  # the version to resolve for, if not this one
    wheels: list[str]  # folders of those that were built sealed
    cache: str
    target: str


def _refuse_processes(event: str, _args: tuple[Any, ...]) -> None:
    if event in STARTING:
        raise PermissionError("fleetproof runs no package's code outside its sandbox")


def _pip(request: Request, command: str, *args: str, said: io.StringIO | None = None) -> str:
    """Returns what went wrong, or nothing."""
    sys.addaudithook(_refuse_processes)
    downloads.watch()
    os.environ |= {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0", "PIP_ROOT_USER_ACTION": "ignore"}
    Path("constraints.txt").write_text("\n".join(request["constraints"]))
    sys.argv = [
        "pip",
        command,
        "--no-input",
        "--no-color",
        "--disable-pip-version-check",
        "--retries=2",
        "--cache-dir",
        request["cache"],
    ]
    sys.argv += ["--constraint=constraints.txt"] if request["constraints"] else []
    sys.argv += [*(f"--find-links={folder}" for folder in request["wheels"]), *args]
    said = said or io.StringIO()
    try:
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            runpy.run_module("pip", run_name="__main__")
    except SystemExit as ended:
        if ended.code:
            if downloads.faults:
                return "the package index gave a connection error"
            lines = re.findall(
                r"(?m)^(?:ERROR: (?!Could not find a version|Ignored the|ResolutionImpossible)"
                r"|    (?=.*(?:depends on|requested)))(.*)",
                said.getvalue(),
            )
            return "; ".join(lines)[:1000] or "pip failed: " + said.getvalue()[-300:]
    return ""


def _closure(roots: list[str], needs: dict[str, list[Requirement]], edges: dict[str, set[str]]) -> dict[str, int]:
    depths: dict[str, int] = {}
    queue, seen = [(Requirement(text), 1) for text in roots], set()
    for requirement, depth in queue:
        name = canonicalize_name(requirement.name)
        depths.setdefault(name, depth)
        for extra in ["", *sorted(requirement.extras)]:
            if (name, extra) not in seen:
                seen.add((name, extra))
                needed = [
                    each for each in needs.get(name, []) if not each.marker or each.marker.evaluate({"extra": extra})
                ]
                edges.setdefault(name, set()).update(canonicalize_name(each.name) for each in needed)
                queue += [(each, depth + 1) for each in needed]
    return depths


def _pretend(python: str) -> list[str]:
    """pip's own option chooses wheels for another Python, and leaves markers to this one."""
    real, other = (
        markers.default_environment(),
        {"python_full_version": python, "python_version": ".".join(python.split(".")[:2])},
    )
    vars(markers)["default_environment"] = lambda: {**real, **other}
    # Some releases of pip hold a wheel's own Requires-Python against the running interpreter.
    is_later = int(python.split(".")[1]) > sys.version_info[1]
    return [f"--python-version={python}", "--target=unused", *(["--ignore-requires-python"] if is_later else [])]


def _leave_out(names: list[str]) -> None:
    """pip has no option to say that a package is already there, short of installing it."""
    from pip._internal.resolution.resolvelib.provider import PipProvider

    every = PipProvider.get_dependencies

    def others(provider: Any, candidate: Any) -> list[Any]:
        return [each for each in every(provider, candidate) if each.project_name not in names]

    setattr(PipProvider, every.__name__, others)


def resolve(request: Request) -> dict[str, Any]:
    wanted = request["production"] + request["development"] + request["tools"]
    if not wanted:
        return {"packages": []}
    options = ["--dry-run", "--ignore-installed", "--only-binary=:all:", "--report=report.json"]
    options += ["--no-deps"] if request["alone"] else []
    options += _pretend(request["python"]) if request["python"] else []
    if request["own"]:
        _leave_out(request["own"])
    if error := _pip(request, "install", *options, "--", *wanted):
        missing = re.search(r"No matching distribution found for ([^;]+)", error)
        return {"error": error, "missing": missing[1].strip() if missing else ""}
    chosen = {
        canonicalize_name(each["metadata"]["name"]): each
        for each in json.loads(Path("report.json").read_bytes())["install"]
    }
    needs: dict[str, list[Requirement]] = {
        name: [
            r
            for r in map(Requirement, each["metadata"].get("requires_dist", []))
            if canonicalize_name(r.name) in chosen
        ]
        for name, each in chosen.items()
        if not request["alone"]
    }
    edges: dict[str, set[str]] = {}
    production = _closure(request["production"], needs, edges)
    depths = _closure(request["production"] + request["development"], needs, edges)
    return {
        "packages": [
            {
                "name": name,
                "version": each["metadata"]["version"],
                "digest": json.dumps(
                    each["download_info"].get("archive_info") or each["download_info"], sort_keys=True
                ),
                "depth": depths.get(name, 0),
                "production": name in production,
                "requires": sorted(edges.get(name, [])),
            }
            for name, each in sorted(chosen.items())
        ]
    }


def versions(request: Request) -> dict[str, Any]:
    said = io.StringIO()
    error = _pip(request, "index", "versions", "--", *request["production"], said=said)
    listed = re.search(r"Available versions: (.*)", said.getvalue())
    return {"error": error, "versions": listed[1].split(", ") if listed else []}


def install(request: Request) -> dict[str, str]:
    options = ["--no-deps", "--ignore-installed", "--only-binary=:all:", "--target", request["target"]]
    return {"error": _pip(request, "install", *options, "--", *request["production"])}


class Downloaded(BaseException):
    """pip has a source distribution, and is about to unpack it."""


def fetch_source(request: Request) -> dict[str, Any]:
    """Lets pip find and download a source distribution, and stops it there."""
    archive = Path(request["target"], "source.tar.gz")
    copying = False

    def watch(event: str, args: tuple[Any, ...]) -> None:
        nonlocal copying
        if (
            event == "open"
            and not copying
            and str(args[0]).endswith(".tar.gz")
            and sys._getframe(1).f_globals["__name__"] in ("gzip", "tarfile")
        ):
            copying = True
            shutil.copyfile(args[0], archive)
            raise Downloaded

    sys.addaudithook(watch)
    error = _pip(request, "download", "--no-deps", "--no-binary=:all:", "--", *request["production"])
    if not archive.exists():
        return {"error": error}
    with tarfile.open(archive) as opened:
        member = next(
            (m for m in opened if m.isfile() and m.size < 1 << 20 and re.fullmatch(r"[^/]+/pyproject\.toml", m.name)),
            None,
        )
        content = opened.extractfile(member) if member else None
        return {"pyproject": content.read().decode(errors="replace") if content else ""}
