"""What pytest, unittest and Django's runner have in common, once they have collected their tests."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

FAILURE_CHARACTERS = 2000
Selection = dict[str, int]  # the tests in their order, each with a bit for each row to run
ALL_ROWS = -1
PRINTED = re.compile(r"_fleetproof\d*\.py::[^:\[]+")


def test_name(node_id: str) -> str:
    """All rows of a table are one test, and so is a generated class."""
    printed = PRINTED.search(node_id)
    return node_id[: printed.end()] if printed else node_id.partition("[")[0]


def whole(tests: Iterable[str]) -> Selection:
    return dict.fromkeys(tests, ALL_ROWS)


class Listener(Protocol):
    """Hears of each row of a table, so it may hear of a test many times."""

    def began(self, test: str) -> None: ...

    def ended(self, test: str, outcome: str, words: str) -> None: ...


@dataclass
class Collected:
    tests: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)  # the doctests among them
    rows: dict[str, int] = field(default_factory=dict)  # how many each test has, where they can be run apart
    unloaded: dict[str, str] = field(default_factory=dict)  # why, by file
    runners: list[Callable[[Selection, Listener, bool], None]] = field(default_factory=list)
    progress: Callable[[], None] = lambda: None  # called for each file, since collecting many takes long

    def run(self, tests: Selection, listener: Listener, *, backwards: bool = False) -> None:
        for runner in self.runners:
            runner(tests, listener, backwards)


class CannotRun(Exception):
    """A runner stopped before it came to the tests."""


def combined(earlier: str | None, outcome: str) -> str:
    """The outcome of a test of which one more row has ended."""
    return max(earlier or outcome, outcome, key=["skipped", "pass", "fail"].index)
