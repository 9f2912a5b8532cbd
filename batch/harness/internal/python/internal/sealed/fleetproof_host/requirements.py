"""Collects requirements. Only those that name a package reach pip, which would build any other kind."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from pip._vendor.packaging.requirements import InvalidRequirement, Requirement

INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[ =]*(.+)")
FOLDER = re.compile(r"(?:(?:-e|--editable)[ =]*)?(\.[^\[;\s]*|[\w-]+/[^\[;\s:]*)(?:\[(.*)\])?\s*(?:;.*)?")
INDEX_OPTIONS = (
    "-i",
    "--index-url",
    "--extra-index-url",
    "-f",
    "--find-links",
    "--trusted-host",
    "--no-",
    "--only-",
    "--pre",
    "--require-",
    "--use-",
)


def text_of(file: Path) -> str:
    data = file.read_bytes()
    return data.decode(json.detect_encoding(data), "replace")  # PowerShell's > writes UTF-16


@dataclass
class Collection:
    repository: Path
    production: list[str] = field(default_factory=list)
    development: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    folders: list[tuple[Path, list[str]]] = field(default_factory=list)  # of the repository, with their extras
    problems: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    def add(self, into: list[str], text: str, where: str) -> None:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            self.problems.append(f"{where}: {text[:100]!r} is not a requirement that names a package")
            return
        if requirement.url:
            self.problems.append(f"{where}: {requirement.name} comes from a URL, and only a package index is used")
        elif not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            requirement.marker = None
            if into is self.constraints:
                requirement.extras = set()
            into.append(str(requirement))

    def within(self, path: Path, where: str) -> bool:
        if path.resolve().is_relative_to(self.repository) and path.exists():
            return True
        self.problems.append(f"{where}: {path.name} is not in the repository")
        return False

    def add_file(self, into: list[str], file: Path, project: Path) -> None:
        if file.resolve() in self.files:
            return
        self.files.append(file.resolve())
        where = str(file.resolve().relative_to(self.repository))
        for whole in re.sub(r"\\\r?\n", " ", text_of(file)).splitlines():
            line = re.sub(r"(^|\s)#.*|\s--hash[ =]\S+", "", whole).strip()
            if not line or line.startswith(INDEX_OPTIONS):
                continue  # the operator's pip configuration decides where packages come from
            if included := INCLUDE.fullmatch(line):
                target = file.parent / included[2].strip("\"'").replace("\\", "/")
                if self.within(target, where) and target.is_file():
                    self.add_file(into if included[1] in ("-r", "--requirement") else self.constraints, target, project)
            elif folder := FOLDER.fullmatch(line):
                if self.within(project / folder[1], where):
                    self.folders.append(((project / folder[1]).resolve(), re.findall(r"[\w.-]+", folder[2] or "")))
            elif "://" in line:
                self.problems.append(f"{where}: {line.partition('://')[0][:60]} is followed by a URL, and only a package index is used")
            else:
                self.add(into, line, where)
