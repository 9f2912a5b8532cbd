"""The command that runs some of a library's own tests, each in a fork after one collection."""

import builtins
import linecache
import re
import sys
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn, TypedDict

import pytest
from _pytest.runner import runtestprotocol

from fleetproof_sealed.running import forks

MEMORY = 1 << 30  # for each fork
# A library's own options may ask for plugins, files and processes that only its CI has.
OPTIONS = [
    "-o",
    "addopts=",
    "-p",
    "no:cacheprovider",
    "-p",
    "no:randomly",
    "--rootdir=.",
    "--continue-on-collection-errors",
    "--color=no",
]
# What a compiler would have refused, in another language.
LACKING = re.compile(r"^(Name|Import|ModuleNotFound|Attribute)Error|^TypeError: .*(keyword|positional) argument")


class Test(TypedDict):
    id: str
    seconds: float


class Request(TypedDict):
    tests: list[Test]
    test_files: list[str]  # all of them, with helpers
    workers: int


class Missing:
    """Stands for a name that a test file imports and this version lacks, so that its other tests still run."""

    def refuse(self, *_args: Any, **_named: Any) -> NoReturn:
        raise NameError("this version of the library lacks what the test imports")

    __call__ = __eq__ = __iter__ = __getitem__ = __str__ = refuse
    __hash__ = object.__hash__


class Plugin:
    def __init__(self, request: Request) -> None:
        self.request, self.test_files = request, {"/src/" + file for file in request["test_files"]}
        self.results: list[dict[str, Any]] = []
        self.importers: list[dict[str, Any]] = []
        self.raised: pytest.ExceptionInfo[BaseException] | None = None
        self.plain_import = builtins.__import__

    def lenient_import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        caller = sys._getframe(1)
        file = caller.f_code.co_filename
        # An indented import may be in a try that expects it to fail.
        if (
            file not in self.test_files
            or not fromlist
            or "*" in fromlist
            or not linecache.getline(file, caller.f_lineno).startswith("from ")
        ):
            return self.plain_import(name, globals, locals, fromlist, level)
        try:
            module = self.plain_import(name, globals, locals, fromlist, level)
        except ModuleNotFoundError:
            module = None
        self.importers.append(globals)
        return SimpleNamespace(**{wanted: getattr(module, wanted, Missing()) for wanted in fromlist})

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        self.raised = self.raised or call.excinfo

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        builtins.__import__ = self.plain_import
        for names in self.importers:
            for name in [name for name, value in names.items() if type(value) is Missing]:
                del names[name]
        items: dict[str, list[pytest.Item]] = {}
        for item in session.items:
            items.setdefault(item.nodeid.partition("[")[0], []).append(item)
        tasks = [
            forks.Task(partial(self._run, items.get(test["id"], [])), test["seconds"]) for test in self.request["tests"]
        ]
        forks.run_all(tasks, self.request["workers"], MEMORY)
        for task in tasks:
            last = (task.said() or [{"outcome": "not-run"}])[-1]
            self.results.append(
                {**last, "failure": "time" if task.timed_out else last.get("failure", ""), "seconds": task.took}
            )
        return True

    def _run(self, items: list[pytest.Item], say: forks.Say) -> None:
        outcome = {"outcome": "skipped" if items else "did-not-compile"}
        for item, following in zip(items, [*items[1:], None], strict=False):
            say({"outcome": "fail", "failure": "crash"})  # unless more is said
            self.raised = None
            reports = runtestprotocol(item, log=False, nextitem=following)
            if failed := next((report for report in reports if report.failed), None):
                return say(self._failure() if failed.when == "call" else {"outcome": "not-run"})
            if any(report.passed and report.when == "call" for report in reports):
                outcome = {"outcome": "pass"}
        return say(outcome)

    def _failure(self) -> dict[str, str]:
        if not self.raised:
            return {"outcome": "fail", "failure": "assertion"}
        files = [str(entry.path) for entry in self.raised.traceback if str(entry.path).startswith("/src/")]
        in_library = bool(files) and files[-1] not in self.test_files
        if not in_library and LACKING.search(f"{self.raised.typename}: {self.raised.value}"):
            return {"outcome": "did-not-compile"}
        return {
            "outcome": "fail",
            "failure": "memory" if self.raised.type is MemoryError else "crash" if in_library else "assertion",
        }


def perform(request: Request) -> list[dict[str, Any]]:
    plugin = Plugin(request)
    builtins.__import__ = plugin.lenient_import
    files = sorted({"./" + test["id"].partition("::")[0] for test in request["tests"]})
    pytest.main(
        [*OPTIONS, "-o", "filterwarnings=", "-o", "required_plugins=", "--tb=no", "--capture=sys", *files], [plugin]
    )
    return plugin.results
