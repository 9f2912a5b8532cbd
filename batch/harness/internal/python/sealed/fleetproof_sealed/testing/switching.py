"""Turns a mutant on, or notes which blocks run, in this process and in all that it starts."""

import builtins
import os
import runpy
import sys
from collections import defaultdict
from os import write  # a test may replace os.write

from fleetproof_sealed.running import hooks

FORCED_FAILURE = -1
EXIT_OUT_OF_STEPS = 97
SWITCH = "FLEETPROOF_SWITCH"
JOURNAL = "/scratch/blocks"


class _Journal(defaultdict[int, int]):
    """Writes each block down when it first runs, so that a crash or a fork loses none."""

    def __init__(self) -> None:
        self.file = os.open(JOURNAL, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def __missing__(self, block: int) -> int:
        write(self.file, b"%d " % block)
        return 0


def note_blocks() -> None:
    os.environ[SWITCH] = "trace"
    hooks.hits, hooks.steps_left = _Journal(), hooks.UNLIMITED


def begin_row() -> None:
    hooks.hits.clear()
    write(vars(hooks.hits)["file"], b"\n")


def take_rows() -> list[set[int]]:
    """Returns the blocks that have run since the last call: those before the first row, and then each row's."""
    with open(JOURNAL, "a+b") as journal:
        journal.seek(0)
        rows = [set(map(int, line.split())) for line in journal.read().split(b"\n")]
        journal.truncate(0)
    return rows


def take_blocks() -> list[int]:
    return sorted(set().union(*take_rows()))


def steps_taken() -> int:
    return hooks.UNLIMITED - hooks.steps_left


def turn_on(switch: int, steps: int) -> None:
    os.environ[SWITCH] = str(switch)
    vars(builtins)["_fleetproof_step"] = hooks.count
    if switch == FORCED_FAILURE:
        hooks.steps_left = 0
    else:
        hooks.switch(switch)
        hooks.steps_left, hooks.when_exhausted = steps or hooks.UNLIMITED, lambda: os._exit(EXIT_OUT_OF_STEPS)


def inherit() -> None:
    """Prepares a Python that a test has started."""
    if os.path.realpath(sys.argv[0]) in hooks.loaded.modules:
        # The interpreter would compile the script itself, with no hook.
        options = sys.orig_argv[1 : -len(sys.argv)]
        os.execv(sys.executable, [sys.executable, *options, "-c", f"import {__name__} as s; s.run_script()", *sys.argv])
    hooks.install()
    if os.environ[SWITCH] == "trace":
        note_blocks()
    else:
        turn_on(int(os.environ[SWITCH]), 0)


def run_script() -> None:
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")
