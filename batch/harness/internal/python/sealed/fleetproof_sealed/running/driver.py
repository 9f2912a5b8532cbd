"""The command that serves the search's jobs, each in a fork. Go's package internal/driver explains the protocol."""

import json
import signal
import sys
from typing import Any, BinaryIO, TypedDict

from fleetproof_sealed.running import calls, forks, hooks, world
from fleetproof_sealed.running.examine import PROGRESS, Job, Runner

JOBS, OUTCOMES = "/scratch/jobs", "/scratch/outcomes"
MEMORY = 256 << 20


class Request(TypedDict):
    workers: int


def _outcome(runner: Runner, task: forks.Task) -> dict[str, Any]:
    said = task.said()
    outcome: dict[str, Any] = {"reports": [report for report in said if "case" in report]}
    last = said[-1] if said else {}
    outcome["unaffordable"] = last.get("unaffordable", 0)
    if task.exit_code:
        stalled = task.timed_out or task.exit_code == -signal.SIGPROF
        last = last if "death" in last else {"death": "stalled" if stalled else "died", "message": ""}
        case, mutant = PROGRESS.unpack(runner.progress)
        outcome["death"] = {"case": case, "mutant": mutant, "ending": last["death"], "message": last["message"]}
    return outcome


def _adopt_imports() -> None:
    calls.find_caches()
    for module in list(sys.modules.values()):
        if hooks.is_of_project(module):
            vars(module).setdefault("range", world.ShortRange)


def perform(request: Request) -> None:
    hooks.install()
    world.replace_clock_and_chance()
    imported = 0
    with open(JOBS, "rb") as lines, open(OUTCOMES, "w") as outcomes:
        while jobs := _read_jobs(lines):
            runners = [Runner(job) for job in jobs]
            if imported != len(sys.modules):
                imported = len(sys.modules)
                _adopt_imports()
            tasks = [forks.Task(runner.run, runner.budget["job_seconds"]) for runner in runners]
            forks.run_all(tasks, request["workers"], MEMORY)
            for runner, task in zip(runners, tasks, strict=True):
                print(json.dumps(_outcome(runner, task)), file=outcomes, flush=True)


def _read_jobs(lines: BinaryIO) -> list[Job]:
    return [json.loads(line) for line in iter(lambda: lines.readline().strip(), b"")]
