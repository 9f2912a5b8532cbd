"""Runs tasks in forks of a process that has already paid for its imports."""

import contextlib
import gc
import json
import os
import resource
import select
import signal
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

MOST_OUTPUT = 32 << 20
Say = Callable[[Any], None]
_monotonic = time.monotonic  # the driver replaces the clock


@dataclass
class Task:
    perform: Callable[[Say], None]
    seconds: float
    # Once it has run:
    output: bytes = b""
    exit_code: int = 0
    timed_out: bool = False
    took: float = 0

    def said(self) -> list[Any]:
        return [json.loads(line) for line in self.output.split(b"\n")[:-1]]


def _be_child(task: Task, pipe: int, memory: int) -> NoReturn:
    code = 1
    try:
        os.setpgid(0, 0)
        # A runaway then dies by itself, at the same size on every machine.
        limit = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize() + memory
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(1, 2)
        with open(pipe, "w", buffering=1) as out:
            task.perform(lambda message: print(json.dumps(message), file=out))
        code = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def run_all(tasks: list[Task], workers: int, memory: int) -> None:
    gc.freeze()  # or a child's first collection would copy every page
    waiting = tasks[::-1]
    running: dict[int, tuple[Task, int, float]] = {}
    while waiting or running:
        while waiting and len(running) < workers:
            task, (read, write), started = waiting.pop(), os.pipe(), _monotonic()
            if (child := os.fork()) == 0:
                _be_child(task, write, memory)
            os.close(write)
            running[read] = task, child, started
        ready = select.select(list(running), [], [], 0.5)[0]
        for read, (task, child, started) in list(running.items()):
            data = os.read(read, 1 << 20) if read in ready else None
            task.output += data or b""
            task.took = _monotonic() - started
            task.timed_out = task.took > task.seconds or len(task.output) > MOST_OUTPUT
            if data == b"" or task.timed_out:
                _finish(task, child)
                os.close(read)
                del running[read]


def _finish(task: Task, child: int) -> None:
    if task.timed_out:
        os.kill(child, signal.SIGKILL)
    task.exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)  # whatever it left running
