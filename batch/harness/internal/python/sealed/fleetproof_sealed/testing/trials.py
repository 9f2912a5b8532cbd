"""The command that runs each trial in a fork: from before collection if its mutant runs at start-up, or else after."""

import contextlib
import math
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

from fleetproof_sealed import wire
from fleetproof_sealed.running import forks
from fleetproof_sealed.serving import routes
from fleetproof_sealed.testing import switching
from fleetproof_sealed.testing.plan import Start
from fleetproof_sealed.testing.runner import CannotRun, Collected, whole
from fleetproof_sealed.testing.session import MEMORY, Session, claim


class Trial(TypedDict):
    switch: int
    tests: list[str]
    rows: dict[str, str]  # for some tests, the only rows to run, as trace.py writes them
    at_start_up: bool
    steps: int
    seconds: float
    idle: float
    without: list[str]  # the framework, method and path of a route to take out


class Request(TypedDict):
    start: Start
    tasks: list[Trial]


class UntilFailure:
    def __init__(self, say: forks.Say) -> None:
        self.say, self.test = say, ""

    def began(self, test: str) -> None:
        if test != self.test:
            self.test = test
            self.say(test)

    def ended(self, test: str, outcome: str, words: str) -> None:
        if outcome == "fail":
            forks.leave(1)


def _run(trial: Trial, say: forks.Say, collected: Collected) -> None:
    listener = UntilFailure(say)
    if trial["at_start_up"] and collected.unloaded:
        for lost in sorted(set(trial["tests"]) - set(collected.tests)):  # its file no longer loads
            listener.began(lost)
            forks.leave(1)
    collected.run(whole(trial["tests"]) | {test: int(bits, 16) for test, bits in trial["rows"].items()}, listener)
    say(None)
    forks.leave(0)


def _after_collection(collected: Collected, trial: Trial, say: forks.Say) -> None:
    switching.turn_on(trial["switch"], trial["steps"])
    if trial["without"]:
        routes.framework(trial["without"][0]).remove(*trial["without"][1:])
    _run(trial, say, collected)


def _from_the_start(session: Session, trial: Trial, say: forks.Say) -> None:
    switching.turn_on(trial["switch"], trial["steps"])
    with contextlib.suppress(CannotRun):
        session.collect(collected := Collected(), partial(_run, trial, say, collected), quick=True)


def _warm_up() -> None:
    """Starts a service once, so that no fork must compile its queries."""
    for module in [m for name, m in sys.modules.items() if re.search(r"test_routes_fleetproof\d*$", name)]:
        with contextlib.suppress(Exception), module.start_service():
            pass


def _result(task: forks.Task) -> dict[str, Any]:
    said = task.said()
    begun, failed = [test for test in said if test], None not in said
    return {
        "started": bool(begun),
        "failed": failed,
        "timedOut": failed and (task.timed_out or task.exit_code == switching.EXIT_OUT_OF_STEPS),
        "failedIn": begun[-1] if begun and failed else "",
    }


def perform(request: Request) -> dict[str, Any]:
    session, trials = Session(request["start"]), request["tasks"]
    results: dict[int, dict[str, Any]] = {}

    def try_all(at_start_up: bool, how: Callable[[Trial, forks.Say], None]) -> None:
        chosen = [i for i, trial in enumerate(trials) if trial["at_start_up"] == at_start_up]
        if chosen and not at_start_up and request["start"]["service"]:
            _warm_up()
        undo = session.undoing() if chosen else lambda: None
        for i in filter(claim, chosen):
            task = forks.Task(partial(how, trials[i]), trials[i]["seconds"], idle=trials[i]["idle"] or math.inf)
            forks.run_all([task], 1, MEMORY)
            undo()
            results[i] = _result(task)
        if not at_start_up or len(chosen) == len(trials):
            wire.respond({"results": results, "reads": session.reads()})

    try_all(True, partial(_from_the_start, session))
    try:
        session.collect(
            collected := Collected(), lambda: try_all(False, partial(_after_collection, collected)), quick=True
        )
    except CannotRun as cause:
        return {"cause": str(cause)}
    return {}
