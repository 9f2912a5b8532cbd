"""The command that runs pytest: once through, or in a fork for each test or trial after one collection."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

import pytest
from _pytest.runner import runtestprotocol

from fleetproof_sealed.running import forks, hooks, watch
from fleetproof_sealed.running.pytest_settings import MEMORY, OPTIONS

EXIT_OUT_OF_STEPS = 97
FORCED_FAILURE = -1
TRACE_SECONDS = 120
FAILURE_CHARACTERS = 2000
PRINTED = re.compile(r"_fleetproof\d*\.py::[^:\[]+")


class Trial(TypedDict):
    switch: int
    tests: list[str]
    steps: int
    seconds: float


class Request(TypedDict):
    action: str  # run, list, trace or try
    args: list[str]
    reverse: bool
    tests: list[str]
    trials: list[Trial]
    workers: int
    patience: float  # seconds for which a run may make no progress; for ever if zero
    without: list[str]


def _name(node_id: str) -> str:
    """All rows of a table are one test, and so is a generated class."""
    printed = PRINTED.search(node_id)
    return node_id[: printed.end()] if printed else node_id.partition("[")[0]


def _outcome(reports: list[Any]) -> str:
    if any(report.failed for report in reports):
        return "fail"
    return "pass" if any(report.passed and report.when == "call" for report in reports) else "skipped"


class Plugin:
    def __init__(self, request: Request, under_way: Callable[[str], None]) -> None:
        self.request = request
        self.under_way = under_way
        self.items: dict[str, list[pytest.Item]] = {}
        self.uncollected: list[str] = []
        self.reports: defaultdict[str, list[pytest.TestReport]] = defaultdict(list)
        self.failures: dict[str, str] = {}
        self.response: dict[str, Any] = {}

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.under_way("")
        if report.failed:
            self.uncollected.append(report.nodeid)
            self.failures[report.nodeid] = report.longreprtext[-FAILURE_CHARACTERS:]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.under_way(_name(nodeid))

    def pytest_runtest_logfinish(self) -> None:
        self.under_way("")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports[_name(report.nodeid)].append(report)
        if report.failed:
            self.failures.setdefault(_name(report.nodeid), report.longreprtext[-FAILURE_CHARACTERS:])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        request = self.request
        session.items[:] = [item for item in session.items if _name(item.nodeid) not in request["without"]]
        if request["reverse"]:
            session.items.reverse()
        for item in session.items:
            self.items.setdefault(_name(item.nodeid), []).append(item)
        self.response["tests"] = [*self.items, *self.uncollected]
        hooks.hits.clear()  # what ran at import is no test's doing
        if request["action"] == "run":
            return None
        traces = [forks.Task(partial(self._trace, test), TRACE_SECONDS) for test in request["tests"]]
        trials = [forks.Task(partial(self._try, trial), trial["seconds"]) for trial in request["trials"]]
        forks.run_all(traces + trials, request["workers"], MEMORY)
        self.response["traces"] = [{"outcome": "fail", "seconds": task.took, **(task.said() or [{}])[0]} for task in traces]
        self.response["trials"] = [_trial_result(task) for task in trials]
        return True

    def _run(self, test: str) -> str:
        items, reports = self.items[test], []
        for item, following in zip(items, [*items[1:], None], strict=True):
            reports += (latest := runtestprotocol(item, log=False, nextitem=following))
            if any(report.failed for report in latest):
                break
        return _outcome(reports)

    def _trace(self, test: str, say: forks.Say) -> None:
        hooks.steps_left = hooks.UNLIMITED
        say(
            {
                "outcome": self._run(test),
                "steps": hooks.UNLIMITED - hooks.steps_left,
                "switches": [switch for switch, edit in hooks.loaded.edits.items() if edit.block in hooks.hits],
                "functions": [function.symbol for function in hooks.loaded.functions if function.entry in hooks.hits],
            }
        )

    def _try(self, trial: Trial, say: forks.Say) -> None:
        if trial["switch"] == FORCED_FAILURE:
            hooks.steps_left = 0
        else:
            hooks.switch(trial["switch"])
            hooks.steps_left, hooks.when_exhausted = trial["steps"], lambda: os._exit(EXIT_OUT_OF_STEPS)
        for test in trial["tests"]:
            say(test)
            if self._run(test) == "fail":
                os._exit(1)


def _trial_result(task: forks.Task) -> dict[str, Any]:
    begun = task.said()
    return {
        "started": bool(begun),
        "failed": task.exit_code != 0,
        "timedOut": task.timed_out or task.exit_code == EXIT_OUT_OF_STEPS,
        "failedIn": begun[-1] if begun and task.exit_code else "",
    }


def perform(request: Request) -> dict[str, Any]:
    try:
        under_way = watch.fork_under_watch(request["patience"]) if request["patience"] else lambda _test: None
    except watch.Stalled as stalled:
        return {"stalled": True, "hung": [test for test in stalled.args if test]}
    hooks.install()
    plugin = Plugin(request, under_way)
    quick = ["--tb=short"] if request["action"] == "run" else ["--tb=no", "--assert=plain", "--capture=sys"]
    pytest.main(OPTIONS + quick + request["args"], [plugin])
    outcomes = {test: _outcome(reports) for test, reports in plugin.reports.items()}
    ran = {"outcomes": outcomes, "failures": plugin.failures, "covered": list(hooks.hits)}
    return {**plugin.response, "collected": "tests" in plugin.response, **ran}
