"""Collects tests as unittest does, or as Django's runner does, and runs them as unittest's."""

import importlib
import os
import runpy
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fleetproof_sealed.testing.runner import FAILURE_CHARACTERS, CannotRun, Collected, Listener, Selection, test_name


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    for each in suite:
        yield from _cases(each) if isinstance(each, unittest.BaseTestSuite) else [each]


def _is_example(case: unittest.TestCase) -> bool:
    return type(case).__module__ == "doctest"


def _name(case: unittest.TestCase) -> str:
    """The name that pytest would give it."""
    file = getattr(sys.modules.get(type(case).__module__), "__file__", None) or ""
    if not file.startswith("/src/"):
        return case.id()
    return test_name(f"{os.path.relpath(file)}::{type(case).__name__}::{case._testMethodName}")


class Result(unittest.TestResult):
    def __init__(self, names: dict[int, str], cases: list[unittest.TestCase], listener: Listener) -> None:
        super().__init__()
        self.names, self.cases, self.listener, self.test = names, cases, listener, ""

    def startTest(self, test: unittest.TestCase) -> None:
        self.test = self.names.get(id(test), self.test)
        self.listener.began(self.test)

    def _end(self, test: Any, outcome: str, error: Any = None) -> None:
        words = "".join(traceback.format_exception(*error))[-FAILURE_CHARACTERS:] if error else ""
        fixture, _, owner = getattr(test, "description", "").removesuffix(")").partition(" (")
        if isinstance(test, unittest.TestCase) or not fixture.startswith("setUp"):
            return self.listener.ended(self.test, outcome, words)
        for case in self.cases:  # none of a class's or a module's tests will start
            if owner in (type(case).__module__, f"{type(case).__module__}.{type(case).__qualname__}"):
                self.listener.began(self.names[id(case)])
                self.listener.ended(self.names[id(case)], outcome, words)
        return None

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._end(test, "pass")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self._end(test, "fail", err)

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        self._end(test, "fail" if err else "pass", err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self._end(test, "skipped")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._end(test, "skipped")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self._end(test, "fail")


def _add(suite: Any, collected: Collected) -> None:
    cases = []
    for case in _cases(suite):
        if type(case).__name__ == "_FailedTest":
            collected.unloaded[case._testMethodName] = str(vars(case)["_exception"])[-FAILURE_CHARACTERS:]
        else:
            cases.append(case)
    names = {id(case): _name(case) for case in cases}

    def run(tests: Selection, listener: Listener, backwards: bool) -> None:
        chosen = [case for case in cases if names[id(case)] in tests][:: -1 if backwards else 1]
        if chosen:
            listener.began(names[id(chosen[0])])  # its class is set up before it starts
            unittest.TestSuite(chosen).run(Result(names, chosen, listener))

    collected.tests += dict.fromkeys(names.values())
    collected.examples += [names[id(case)] for case in cases if _is_example(case)]
    collected.runners.append(run)


def _load(file: Path) -> unittest.TestSuite:
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    if str(top) not in sys.path:
        sys.path.insert(0, str(top))
    module = importlib.import_module(".".join(file.relative_to(top).with_suffix("").parts))
    if module.__file__ != str(file):  # another folder has a file of that name
        module = importlib.import_module(".".join(file.relative_to(Path.cwd()).with_suffix("").parts))
    return unittest.defaultTestLoader.loadTestsFromModule(module)


def collect(files: list[str], collected: Collected) -> None:
    suites = []
    for file in files:
        collected.progress()
        try:
            suites.append(_load(Path(file).absolute()))
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit):
            collected.unloaded[file] = traceback.format_exc()[-FAILURE_CHARACTERS:]
    _add(suites, collected)


def _serve_uncollected_files() -> None:
    """A storage with a manifest fails until collectstatic has run. Django's manual has tests use the plain one."""
    settings = importlib.import_module("django.conf").settings
    if "django.contrib.staticfiles" not in settings.INSTALLED_APPS:
        return
    storage = importlib.import_module("django.contrib.staticfiles.storage")
    if getattr(storage.staticfiles_storage, "manifest_name", "") and not storage.staticfiles_storage.hashed_files:
        storage.staticfiles_storage._wrapped = storage.StaticFilesStorage()


def collect_django(manage: str, collected: Collected, proceed: Callable[[], None]) -> None:
    """Runs "manage.py test" up to where it would start the tests, so settings, runner and databases are the team's."""
    proceeded = []

    def run_suite(_runner: Any, suite: Any, **_named: Any) -> unittest.TestResult:
        proceeded.append(True)
        _serve_uncollected_files()
        _add(suite, collected)
        proceed()
        return unittest.TestResult()

    folder = os.path.dirname(os.path.abspath(manage))
    sys.argv, sys.path[:0] = [manage, "test", "--noinput", "--verbosity=0", folder], [folder]
    try:
        importlib.import_module("django.test.runner").DiscoverRunner.run_suite = run_suite
        runpy.run_path(os.path.abspath(manage), run_name="__main__")
    except (Exception, SystemExit) as error:
        if not proceeded:
            raise CannotRun(f"{manage} test stops with {type(error).__name__}: {error!s:.500}") from error
        raise
    if not proceeded:
        raise CannotRun(f"{manage} test does not use the run_suite of Django's runner")
