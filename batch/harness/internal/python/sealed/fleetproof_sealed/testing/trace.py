"""The command that runs each group of tests in a fork after one collection, and says what it executes."""

from functools import partial
from typing import Any, TypedDict

from fleetproof_sealed import wire
from fleetproof_sealed.running import forks
from fleetproof_sealed.testing import switching
from fleetproof_sealed.testing.plan import Start
from fleetproof_sealed.testing.runner import CannotRun, Collected, combined
from fleetproof_sealed.testing.session import MEMORY, Session


class Request(TypedDict):
    start: Start
    tasks: list[list[str]]
    seconds: float


class Tracer:
    def __init__(self, say: forks.Say) -> None:
        self.say = say
        self.outcome: str | None = None

    def began(self, test: str) -> None:
        """Only ends matter."""

    def ended(self, test: str, outcome: str, words: str) -> None:
        self.outcome = combined(self.outcome, outcome)
        if outcome == "fail":
            self.report()
            forks.leave(1)

    def report(self) -> None:
        self.say({"outcome": self.outcome or "not-run", "steps": switching.steps_taken()})


def _trace(collected: Collected, tests: list[str], say: forks.Say) -> None:
    switching.note_blocks()
    collected.run(set(tests), tracer := Tracer(say))
    tracer.report()


def perform(request: Request) -> dict[str, Any]:
    response: dict[str, Any] = {"results": []}

    collected = Collected()

    def proceed() -> None:
        blocks, steps = switching.take_blocks(), switching.steps_taken()
        response["startUp"] = {"blocks": blocks, "steps": steps, "seconds": forks.monotonic() - started}
        undo = session.undoing()
        for tests in request["tasks"]:
            task = forks.Task(partial(_trace, collected, tests), request["seconds"])
            forks.run_all([task], 1, MEMORY)
            undo()
            seen: dict[str, Any] = {"blocks": switching.take_blocks(), "seconds": task.took}
            seen["documents"] = bool(tests) and all(test in collected.examples for test in tests)
            response["results"].append({"outcome": "fail", **seen, **(task.said() or [{}])[0]})
        wire.respond({**response, "reads": session.reads()})

    started, session = forks.monotonic(), Session(request["start"])
    switching.note_blocks()
    try:
        session.collect(collected, proceed, quick=True)
    except CannotRun as cause:
        response["cause"] = str(cause)
    return response
