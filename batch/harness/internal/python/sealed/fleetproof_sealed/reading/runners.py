"""Tells from a project's files how its team runs its tests."""

import os
import re
from pathlib import Path

from fleetproof_sealed.testing.plan import Runners

SETTINGS = {
    **dict.fromkeys(["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py"], ""),
    "pyproject.toml": r"^\[tool\.pytest",
    "tox.ini": r"^\[pytest\]",
    "setup.cfg": r"^\[tool:pytest\]",
}
FOR_PYTEST = re.compile(r"^(import pytest|from pytest |(async )?def test|class Test\w*(\(\)|\(object\))?:)", re.M)
FOR_UNITTEST = re.compile(r"^\s*(class \w+\(|def load_tests)", re.M)
FOR_DJANGO = re.compile(r"pytest.django|DJANGO_SETTINGS_MODULE|django\.setup|settings\.configure|--ds\b")
PRINTED = re.compile(r"_fleetproof\d*\.py$")
NO_TESTS = re.compile(r"(docs?|examples?|benchmarks?|scripts|build|dist)/")


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""


def manager(source: Path, project: str, files: list[str]) -> str:
    """The manage.py of a Django project, from the project's folder, or nothing."""
    found = [
        os.path.relpath(file, project)
        for file in files
        if Path(file).name == "manage.py" and "django" in _text(source / file)
    ]
    return min(found, key=len, default="")


def choose(source: Path, project: str, files: list[str], tests: list[str]) -> Runners:
    top, manage = source / project, manager(source, project, files)
    files = [os.path.relpath(source / file, top) for file in files]
    tests = [os.path.relpath(source / file, top) for file in tests]
    settings = [
        _text(folder / name)
        for folder in [top, *top.parents]
        for name, section in SETTINGS.items()
        if folder.is_relative_to(source)
        and (folder / name).is_file()
        and re.search(section, _text(folder / name), re.M)
    ]
    settings += [_text(top / file) for file in files if file.endswith("/conftest.py") and not NO_TESTS.match(file)]
    # unittest also finds a file such as tests/testthing.py.
    tests += [file for file in files if re.search(r"(^|/)tests?/(.*/)?test[^/]*$", file) and file not in tests]
    texts = {file: _text(top / file) for file in sorted(tests) if not NO_TESTS.match(file)}
    for_pytest = [file for file, text in texts.items() if FOR_PYTEST.search(text)]
    if manage and texts and not any(map(FOR_DJANGO.search, settings)):
        alone = [file for file in for_pytest if "TestCase" not in texts[file]]
        if not settings or all(map(PRINTED.search, alone)):
            return Runners(pytest=False, django=manage, unittest=[], alone=alone)
    if settings or not all(map(PRINTED.search, for_pytest)):
        return Runners(pytest=True, django="", unittest=[], alone=[])
    cases = [file for file, text in texts.items() if FOR_UNITTEST.search(text) and file not in for_pytest]
    return Runners(pytest=False, django="", unittest=cases, alone=for_pytest)
