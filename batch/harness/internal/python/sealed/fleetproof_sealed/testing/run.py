"""The command that runs tests once through. Another process watches, since a hang can be deaf to signals."""

import math
import sys
from functools import partial
from typing import Any, TypedDict

from fleetproof_sealed.running import forks
from fleetproof_sealed.testing.plan import Start
from fleetproof_sealed.testing.runner import CannotRun, Collected, combined, whole
from fleetproof_sealed.testing.session import MEMORY, Session


class Request(TypedDict):
    start: Start
    backwards: bool
    seconds: float
    patience: float  # seconds for which a run may make no progress; for ever if zero
    without: list[str]


class Reporter:
    def __init__(self, say: forks.Say) -> None:
        self.say = say

    def began(self, test: str) -> None:
        self.say({"began": test})

    def ended(self, test: str, outcome: str, words: str) -> None:
        self.say({"test": test, "outcome": outcome, "words": words})


def _run(session: Session, request: Request, say: forks.Say) -> None:
    collected = Collected(progress=lambda: say({}))

    def proceed() -> None:
        say({"listed": collected.tests, "unloaded": collected.unloaded})
        chosen = whole(test for test in collected.tests if test not in request["without"])
        collected.run(chosen, Reporter(say), backwards=request["backwards"])
        say({"ended": True})

    try:
        session.collect(collected, proceed, quick=False)
    except CannotRun as cause:
        say({"cause": str(cause)})
    finally:
        sys.stdout.flush()


def _summary(task: forks.Task) -> dict[str, Any]:
    told: dict[str, Any] = {"began": "", "ended": False, "unloaded": {}}
    outcomes: dict[str, str] = {}
    failures: dict[str, str] = {}
    for message in task.said():
        if "outcome" not in message:
            told.update(message)
            continue
        outcomes[message["test"]] = combined(outcomes.get(message["test"]), message["outcome"])
        if message["outcome"] == "fail":
            failures.setdefault(message["test"], message["words"])
    stopped_in = "" if told["ended"] else told["began"]
    if stopped_in and task.timed_out:
        outcomes.pop(stopped_in, None)
    elif stopped_in:
        outcomes[stopped_in] = "fail"
        failures.setdefault(stopped_in, f"It ended the process, with code {task.exit_code}.")
    if "listed" not in told and not task.timed_out:
        told.setdefault("cause", f"the process ends with code {task.exit_code} before any test starts")
    stalled = task.timed_out and not told["ended"] and task.took < task.seconds
    return {
        "cause": told.get("cause", ""),
        "listed": told.get("listed", []),
        "outcomes": outcomes,
        "failures": {**told["unloaded"], **failures},
        "ended": told["ended"],
        "stalled": stalled,
        "timedOut": task.timed_out and not told["ended"] and not stalled,
        "hung": [stopped_in] if stopped_in and stalled else [],
    }


def perform(request: Request) -> dict[str, Any]:
    session, blocks = Session(request["start"]), []
    task = forks.Task(partial(_run, session, request), request["seconds"], request["patience"] or math.inf, heard=True)
    if request["start"]["instrumented"]:
        from fleetproof_sealed.testing import switching

        switching.note_blocks()
    forks.run_all([task], 1, 2 * MEMORY)
    if request["start"]["instrumented"]:
        blocks = switching.take_blocks()
    return {**_summary(task), "blocks": blocks, "reads": session.reads()}
