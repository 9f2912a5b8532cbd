"""Collects tests with pytest, and keeps its session open while they are run."""

import contextlib
import io
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from fleetproof_sealed.testing.options import neutralised
from fleetproof_sealed.testing.runner import (
    FAILURE_CHARACTERS,
    PRINTED,
    CannotRun,
    Collected,
    Listener,
    Selection,
    test_name,
)

OPTIONS = ["-p", "no:randomly", "--rootdir=.", "--continue-on-collection-errors", "--color=no", "--maxfail=0"]
# Nobody reads what a test says in a trace or a trial.
QUICK = ["--tb=no", "--assert=plain", "--capture=sys"]
DEFAULT_FILES = ["test_*.py", "*_test.py"]


def _hasten(session: pytest.Session) -> None:
    """Spares each fork the work that only makes reports."""
    # Describing a failure parses each file of its traceback, which takes longer than most tests.
    node: Any = sys.modules["_pytest.nodes"].Node
    node._repr_failure_py = lambda *_args, **_named: ""
    for event in ("logstart", "logreport", "logfinish"):
        for hook in getattr(session.config.hook, f"pytest_runtest_{event}").get_hookimpls():
            if hook.plugin_name in ("terminalreporter", "lfplugin"):
                hook.function = lambda *_args: None


class Plugin:
    def __init__(self, collected: Collected, proceed: Callable[[], None], *, quick: bool) -> None:
        self.collected, self.proceed, self.quick = collected, proceed, quick
        self.items: list[pytest.Item] = []
        self.rows: dict[str, list[int]] = {}  # each test's places among the items
        self.listener: Listener
        self.test = self.failure = ""
        self.own_fixture_failed = False
        self.proceeded = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, args: list[str]) -> Iterator[None]:
        args[:] = neutralised(args)
        early_config.known_args_namespace.cov_source = []  # pytest-cov starts from this, before args are read again
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if hasattr(config.option, "benchmark_disable"):
            config.option.benchmark_disable = True  # each benchmark then runs once
        if config.getini("python_files") == DEFAULT_FILES:
            # A team names such a file on the command line.
            config.addinivalue_line("python_files", "tests.py")
            config.addinivalue_line("python_files", "test.py")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.collected.progress()
        if report.failed:
            self.collected.unloaded[report.nodeid or "."] = report.longreprtext[-FAILURE_CHARACTERS:]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        printed = PRINTED.search(report.nodeid)
        if report.failed and printed and report.when != "call" and not self.own_fixture_failed:
            # A generated test asks for none of the repository's fixtures, so that one says nothing of it.
            self.listener.ended(self.test, "skipped", "")
        elif report.failed:
            self.failure = self.failure or report.longreprtext[-FAILURE_CHARACTERS:] or " "
        elif report.skipped or report.when == "call":
            self.listener.ended(self.test, "pass" if report.passed else "skipped", "")
        # A trial ends at a failure, and a generated test must first drop its database.
        if self.failure and (report.when == "teardown" or not printed):
            failure, self.failure = self.failure, ""
            self.listener.ended(self.test, "fail", failure)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Iterator[None]:
        frames = traceback.walk_tb(call.excinfo.tb) if call.excinfo else []
        self.own_fixture_failed = any(frame.f_code.co_filename == str(item.path) for frame, _ in frames)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = session.items
        for place, item in enumerate(self.items):
            self.rows.setdefault(test_name(item.nodeid), []).append(place)
        self.collected.tests += self.rows
        self.collected.rows.update({test: len(places) for test, places in self.rows.items()})
        self.collected.examples += [test_name(i.nodeid) for i in self.items if type(i).__name__ == "DoctestItem"]
        self.collected.runners.append(self.run)
        if self.quick:
            _hasten(session)
            for places in self.rows.values():
                file, line, _ = self.items[places[0]].location  # slow to find, and needed for each row
                for item in (self.items[place] for place in places):
                    vars(item).setdefault("location", (file, line, item.name))
        self.proceeded = True
        self.proceed()
        return True

    def run(self, tests: Selection, listener: Listener, backwards: bool) -> None:
        places = [at for test, bits in tests.items() for n, at in enumerate(self.rows.get(test, [])) if bits >> n & 1]
        firsts = [self.rows[test][0] for test in tests if test in self.rows]
        if firsts == sorted(firsts):  # in the usual order, the rows of different tests may alternate
            places.sort(reverse=backwards)
        items, self.listener = [self.items[place] for place in places], listener
        for item, following in zip(items, [*items[1:], None], strict=False):
            self.test = test_name(item.nodeid)
            listener.began(self.test)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)


def collect(args: list[str], collected: Collected, proceed: Callable[[], None], *, quick: bool) -> None:
    plugin, complaints = Plugin(collected, proceed, quick=quick), io.StringIO()
    with contextlib.redirect_stderr(complaints):
        code = pytest.main([*OPTIONS, *(QUICK if quick else ["--tb=short"]), *args], [plugin])
    if not plugin.proceeded:
        lines = [line.strip() for line in complaints.getvalue().splitlines()]
        said = [line for line in lines if line and not line.startswith(("inifile:", "rootdir:", "ERROR: usage:"))]
        errors = [line.removeprefix("E ") for line in said if line.startswith("E ")]
        words = " ".join(said[:1] + errors[-1:] if errors else said[-2:]) or " ".join(collected.unloaded.values())
        raise CannotRun(f"pytest stops with code {int(code)}: {words}")
