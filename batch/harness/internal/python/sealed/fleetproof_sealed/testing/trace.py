"""The command that runs each group of tests in a fork after one collection, and says what it executes."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

from fleetproof_sealed import wire
from fleetproof_sealed.running import forks
from fleetproof_sealed.testing import switching
from fleetproof_sealed.testing.plan import Start
from fleetproof_sealed.testing.runner import CannotRun, Collected, combined, whole
from fleetproof_sealed.testing.session import MEMORY, Session, claim

LONGEST_WAIT = 10  # seconds
LONG_TABLE = 6  # rows; a shorter one is not worth a second fork


class Request(TypedDict):
    start: Start
    tasks: list[list[str]]
    seconds: float


class Listener:
    def __init__(self, say: forks.Say) -> None:
        self.say = say
        self.outcome: str | None = None

    def began(self, test: str) -> None:
        switching.begin_row()

    def ended(self, test: str, outcome: str, words: str) -> None:
        """The rows after one that fails still run, or their mutants would seem to be reached by no test."""
        self.outcome = combined(self.outcome, outcome)

    def report(self) -> None:
        self.say({"outcome": self.outcome or "not-run", "steps": switching.steps_taken()})


class Tracer:
    def __init__(self, collected: Collected, seconds: float, undo: Callable[[], None]) -> None:
        self.collected, self.seconds, self.undo = collected, seconds, undo
        # A fork lacks the threads that start-up left, so a test that needs one would wait for ever.
        self.idle = LONGEST_WAIT if threading.active_count() > 1 else math.inf

    def _in_fork(self, tests: list[str], backwards: bool, say: forks.Say) -> None:
        switching.note_blocks()
        self.collected.run(whole(tests), listener := Listener(say), backwards=backwards)
        listener.report()

    def _run(self, tests: list[str], *, backwards: bool) -> tuple[dict[str, Any], list[set[int]]]:
        task = forks.Task(partial(self._in_fork, tests, backwards), self.seconds, idle=self.idle)
        forks.run_all([task], 1, MEMORY)
        self.undo()
        return {"outcome": "fail", "seconds": task.took, **(task.said() or [{}])[0]}, switching.take_rows()

    def trace(self, tests: list[str]) -> dict[str, Any]:
        result, rows = self._run(tests, backwards=False)
        result["blocks"] = sorted(set().union(*rows))
        result["documents"] = bool(tests) and all(test in self.collected.examples for test in tests)
        if len(tests) == 1 and result["outcome"] == "pass" and self.collected.rows.get(tests[0], 0) >= LONG_TABLE:
            result["rows"] = self._rows_by_block(tests, rows[1:])
        return result

    def _rows_by_block(self, tests: list[str], rows: list[set[int]]) -> dict[int, str]:
        """The rows of a table that run each block, as bits, so that a trial can leave out the others.

        There are none if the rows share something, such as a cache or a fixture. The first row to use
        that runs more than the last, so they run other blocks when the table is run backwards.
        """
        if all(row == rows[0] for row in rows):
            return {}
        again, backwards = self._run(tests, backwards=True)
        if again["outcome"] != "pass" or backwards[:0:-1] != rows:
            return {}
        bits: defaultdict[int, int] = defaultdict(int)
        for place, row in enumerate(rows):
            for block in row:
                bits[block] |= 1 << place
        return {block: f"{chosen:x}" for block, chosen in bits.items()}


def perform(request: Request) -> dict[str, Any]:
    def proceed() -> None:
        start_up = {"blocks": switching.take_blocks(), "steps": switching.steps_taken()}
        start_up["seconds"] = forks.monotonic() - started
        tracer = Tracer(collected, request["seconds"], session.undoing())
        longest_first = sorted(enumerate(request["tasks"]), key=lambda task: -len(task[1]))
        results = {i: tracer.trace(tests) for i, tests in longest_first if claim(i)}
        wire.respond({"startUp": start_up, "results": results, "reads": session.reads()})

    started, session, collected = forks.monotonic(), Session(request["start"]), Collected()
    switching.note_blocks()
    try:
        session.collect(collected, proceed, quick=True)
    except CannotRun as cause:
        return {"cause": str(cause)}
    return {}
