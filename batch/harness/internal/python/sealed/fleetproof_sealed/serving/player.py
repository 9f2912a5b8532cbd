"""The command that serves the search's plays.

A play starts the application through the helper, as a test does. Many share a process, as tests do too, so what
the helper does not undo shows as a response that does not repeat.
"""

import contextlib
import gc
import json
import os
import signal
import sys
from multiprocessing import connection
from typing import Any, NoReturn, TypedDict

from fleetproof_sealed.running import calls, forks, hooks
from fleetproof_sealed.running.driver import JOBS, OUTCOMES
from fleetproof_sealed.serving import disturbance, launch
from fleetproof_sealed.serving.play import Play, Player
from fleetproof_sealed.serving.watch import Watch

PATIENCE = 120  # seconds for a play that is deaf to signals
MOST_PLAYS = 2000  # in one process, since factories leak


class Request(TypedDict):
    launch: launch.Launch
    ports: list[int]
    workers: int


def _work(pipe: Any, watch: Watch) -> NoReturn:
    def finish(played: dict[str, Any]) -> NoReturn:
        pipe.send_bytes(json.dumps([played, True]).encode())
        forks.leave(0)

    try:
        os.setpgid(0, 0)
        player = Player(watch, finish)
        for _ in range(MOST_PLAYS):
            pipe.send_bytes(json.dumps([player.play(json.loads(pipe.recv_bytes())), False]).encode())
        finish(player.play(json.loads(pipe.recv_bytes())))
    finally:
        forks.leave(1)


class Worker:
    def __init__(self, watch: Watch) -> None:
        self.pipe, theirs = connection.Pipe()
        self.place, self.since = -1, 0.0
        if (process := os.fork()) == 0:
            _work(theirs, watch)
        self.process = process
        theirs.close()

    def give(self, place: int, play: Play) -> None:
        self.place, self.since = place, forks.monotonic()
        with contextlib.suppress(OSError):  # the answer says so
            self.pipe.send_bytes(json.dumps(play).encode())

    def take(self) -> tuple[Any, bool]:
        """The result, and whether the process is gone."""
        with contextlib.suppress(EOFError, OSError):
            if self.pipe.poll():
                played, gone = json.loads(self.pipe.recv_bytes())
                return played, gone
        return {
            "start": {"failure": "it ends the process", "ended": True},
            "verdict": {"step": -1, "stuck": True},
        }, True

    def end(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.process, signal.SIGKILL)
        os.waitpid(self.process, 0)
        self.pipe.close()


def _play_all(plays: list[Play], idle: list[Worker], request: Request, watch: Watch) -> list[Any]:
    results: list[Any] = [None] * len(plays)
    waiting, busy = list(enumerate(plays))[::-1], list[Worker]()
    while waiting or busy:
        while waiting and len(busy) < request["workers"]:
            busy.append(idle.pop() if idle else Worker(watch))
            busy[-1].give(*waiting.pop())
        ready = connection.wait([worker.pipe for worker in busy], 1)
        for worker in [w for w in busy if w.pipe in ready or forks.monotonic() - w.since > PATIENCE]:
            results[worker.place], gone = worker.take()
            busy.remove(worker)
            worker.end() if gone else idle.append(worker)
    return results


def perform(request: Request) -> None:
    launch.prepare(request["launch"])
    hooks.install()
    disturbance.replace_clock()
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    watch = Watch(request["ports"])
    # What only the first start does must not count for whichever play comes first.
    with contextlib.suppress(Exception, SystemExit), launch.load(request["launch"])["start_service"]():
        pass
    if (django := sys.modules.get("django.db")) and not getattr(django.connection, "is_in_memory_db", bool)():
        django.connections.close_all()
        request["workers"] = 1  # they would share the test database
    calls.find_caches(only_empty=True)
    gc.freeze()
    idle: list[Worker] = []
    with open(JOBS, "rb") as lines, open(OUTCOMES, "w") as outcomes:
        while plays := [json.loads(line) for line in iter(lambda: lines.readline().strip(), b"")]:
            for played in _play_all(plays, idle, request, watch):
                print(json.dumps(played), file=outcomes, flush=True)
