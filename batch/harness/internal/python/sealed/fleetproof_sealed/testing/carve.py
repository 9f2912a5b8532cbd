"""The command that runs the tests and the docstrings' examples, and writes down how they call the project."""

import builtins
import contextlib
import doctest
import importlib
import os
import sys
from functools import partial
from pathlib import Path
from typing import TypedDict

from fleetproof_sealed.running import forks
from fleetproof_sealed.testing.plan import Start
from fleetproof_sealed.testing.recorder import Recorder
from fleetproof_sealed.testing.runner import PRINTED, CannotRun, Collected, whole
from fleetproof_sealed.testing.session import MEMORY, Session


class Request(TypedDict):
    start: Start
    has_tests: bool
    seconds: float
    entries: dict[str, list[str]]  # by the number of the block that begins a function, the names of that
    modules: dict[str, str]  # from a name to its file


class Deaf:
    def began(self, test: str) -> None:
        pass

    def ended(self, test: str, outcome: str, words: str) -> None:
        pass


def _run_tests(session: Session, _say: forks.Say) -> None:
    collected = Collected()

    def proceed() -> None:
        collected.run(whole(test for test in collected.tests if not PRINTED.search(test)), Deaf())

    with contextlib.suppress(CannotRun):
        session.collect(collected, proceed, quick=False)


def _run_examples(modules: dict[str, str], _say: forks.Say) -> None:
    for name, file in sorted(modules.items()):
        if b">>> " in Path("/src", file).read_bytes():
            with contextlib.suppress(BaseException):  # a module need not import, nor an example run
                module = importlib.import_module(name)
                for test in doctest.DocTestFinder().find(module, extraglobs={name.partition(".")[0]: module}):
                    doctest.DocTestRunner().run(test, out=len)


def perform(request: Request) -> dict[str, bool]:
    session = Session(request["start"])
    file = os.open("/scratch/calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    recorder = Recorder({int(block): names for block, names in request["entries"].items()}, file)
    vars(builtins)["_fleetproof_step"] = recorder.step
    tasks = [forks.Task(partial(_run_examples, request["modules"]), request["seconds"])]
    if request["has_tests"]:
        tasks.append(forks.Task(partial(_run_tests, session), request["seconds"]))
    forks.run_all(tasks, 1, 2 * MEMORY)
    sys.stdout.flush()
    return {"cut": any(task.timed_out for task in tasks)}
