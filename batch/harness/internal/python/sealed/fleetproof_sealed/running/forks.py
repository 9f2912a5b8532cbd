"""Runs tasks in forks of a process that has already paid for its imports."""

import contextlib
import gc
import math
import os
import resource
import select
import signal
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from json import dumps, loads
from os import _exit, write  # the project's code may replace these
from typing import Any, NoReturn

MOST_OUTPUT = 32 << 20
TICK = 0.1  # seconds between looks at a silent child
Say = Callable[[Any], None]
# The driver replaces the clock, and freezegun every reference to it that a module holds.
monotonic = time.monotonic.__call__  # type: ignore[operator]


@dataclass
class Task:
    perform: Callable[[Say], None]
    seconds: float
    patience: float = math.inf  # for how long it may say nothing
    idle: float = math.inf  # for how long it may only wait
    heard: bool = False  # what it prints is kept
    # Once it has run:
    output: bytes = b""
    exit_code: int = 0
    timed_out: bool = False
    took: float = 0

    def said(self) -> list[Any]:
        return [loads(line) for line in self.output.split(b"\n")[:-1]]


def leave(code: int) -> NoReturn:
    _exit(code)


def _be_child(task: Task, pipe: int, memory: int) -> NoReturn:
    def say(message: Any) -> None:
        data = dumps(message).encode() + b"\n"
        while data:
            data = data[write(pipe, data) :]

    code = 1
    try:
        os.setpgid(0, 0)
        # A runaway then dies by itself, at the same size on every machine.
        limit = int(_read("/proc/self/statm").split()[5]) * resource.getpagesize() + memory
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        if not task.heard:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(1, 2)
        task.perform(say)
        code = 0
    except BaseException:
        traceback.print_exc()
    finally:
        _exit(code)


def _read(path: str) -> bytes:
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 4096)
    finally:
        os.close(file)


def _work_done(group: int) -> int | None:
    """The processor time of a process group, or None if one of its threads is ready to run."""
    ticks = 0
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            for thread in os.listdir(f"/proc/{process}/task"):
                fields = _read(f"/proc/{process}/task/{thread}/stat").rpartition(b")")[2].split()
                if int(fields[2]) != group:
                    break
                if fields[0] in b"RD":
                    return None
                ticks += sum(map(int, fields[11:15]))
    return ticks


class _Child:
    def __init__(self, task: Task, memory: int) -> None:
        self.task, (self.pipe, write_end) = task, os.pipe()
        self.started = self.spoke = self.worked = monotonic()
        self.work: int | None = 0
        self.output = bytearray()
        self.id = os.fork()
        if self.id == 0:
            _be_child(task, write_end, memory)
        os.close(write_end)

    def is_over(self, ready: bool) -> bool:
        task, now = self.task, monotonic()
        task.took = now - self.started
        if ready:
            if not (data := os.read(self.pipe, 1 << 16)):
                return True
            self.output += data
            self.spoke = self.worked = now
        elif os.waitid(os.P_PID, self.id, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return not select.select([self.pipe], [], [], 0)[0]  # a process that it left holds the pipe
        elif task.idle < math.inf and ((work := _work_done(self.id)) is None or work != self.work):
            self.work, self.worked = work, now
        task.timed_out = (
            task.took > task.seconds
            or now - self.spoke > task.patience
            or now - self.worked > task.idle
            or len(self.output) > MOST_OUTPUT
        )
        return task.timed_out

    def finish(self) -> None:
        os.kill(self.id, signal.SIGKILL)  # one that is already exiting keeps its code
        self.task.exit_code = os.waitstatus_to_exitcode(os.waitpid(self.id, 0)[1])
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.id, signal.SIGKILL)  # whatever it left running
        os.close(self.pipe)
        self.task.output = bytes(self.output)


def run_all(tasks: list[Task], workers: int, memory: int) -> None:
    gc.freeze()  # or a child's first collection would copy every page
    waiting = tasks[::-1]
    running: list[_Child] = []
    while waiting or running:
        while waiting and len(running) < workers:
            running.append(_Child(waiting.pop(), memory))
        ready = select.select([child.pipe for child in running], [], [], TICK)[0]
        for child in [child for child in running if child.is_over(child.pipe in ready)]:
            child.finish()
            running.remove(child)
