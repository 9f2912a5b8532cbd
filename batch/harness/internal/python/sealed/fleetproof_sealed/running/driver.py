"""The command that runs the search's jobs, each in a fork. It follows the rules of search.Mode."""

import itertools
import mmap
import os
import signal
import struct
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from types import CodeType
from typing import Any, NoReturn, TypedDict

from fleetproof_sealed.running import calls, forks, hooks, world

STEP_LIMIT, PATIENT_STEP_LIMIT = 100_000, 10_000_000
# Once a job has spent this on mutants, it tries them only on calls that reach something new. At twice
# as much, exploring and shrinking stop, and measuring tries each mutant only until it is killed.
EXPLORE_STEPS, STEPS_PER_CALL = 3_000_000, 300
MEASURE_STEPS = 2 * EXPLORE_STEPS
TIME_OUTS_TRIED = 3
# Steps are counted only in the project; processor time catches a call that is busy elsewhere.
STALL_SECONDS, JOB_SECONDS = 3, 180
MEMORY = 256 << 20
PROGRESS = struct.Struct("qq")
CRASHES = ["panicked", "faulted", "out-of-steps", "unstable", "unwieldy"]


class Job(TypedDict):
    source: str
    mode: str
    cases: list[str]
    mutants: list[int]
    duties: list[list[int]]
    seen: list[int]
    dead: list[int]


class Request(TypedDict):
    jobs: list[Job]
    workers: int


def _features(ending: calls.Ending) -> set[int]:
    if ending.kind != "returned":
        return {ending.place * 16 + 15 - CRASHES.index(ending.kind)}
    return {0} | {block * 16 + min(visits.bit_length(), 4) for block, visits in ending.hits.items()}


class Runner:
    def __init__(self, job: Job) -> None:
        self.job, self.caller, self.progress = job, calls.Caller(job["source"]), mmap.mmap(-1, PROGRESS.size)
        self.explores, self.seen, self.dead = job["mode"] == "explore", set(job["seen"]), set(job["dead"])
        self.living: defaultdict[int, set[int]] = defaultdict(set)  # by block
        for mutant in job["mutants"]:
            self.living[hooks.loaded.edits[mutant].block].add(mutant)
        self.time_outs: Counter[int] = Counter()
        self.spent, self.per_call = 0, 0

    def run(self, say: forks.Say) -> None:
        def die(ending: str, message: str) -> NoReturn:
            say({"death": ending, "message": message})
            os._exit(1)

        self.die: Callable[[str, str], NoReturn] = die
        world.forbid_effects(die)
        done: list[int] = []
        for i, case in enumerate(self.job["cases"]):
            duty = self.job["duties"][i] if self.job["duties"] else None
            if (duty and duty == done) or (self.spent > MEASURE_STEPS and (self.explores or duty is not None)):
                continue
            report = self.examine(i, compile(case, "row", "eval"), duty)
            if duty and report["kills"] == duty:
                done = duty
            if not self.explores or report["features"] or report["kills"]:
                say(report)

    def call(self, i: int, case: CodeType, mutant: int, in_world: int, limit: int) -> calls.Ending:
        PROGRESS.pack_into(self.progress, 0, i, mutant)
        signal.setitimer(signal.ITIMER_PROF, STALL_SECONDS * (10 if limit == PATIENT_STEP_LIMIT else 1))
        return self.caller.call(case, mutant, in_world, limit)

    def examine(self, i: int, case: CodeType, duty: list[int] | None) -> dict[str, Any]:
        original = self.call(i, case, 0, 0, PATIENT_STEP_LIMIT if self.job["mode"] == "patient" else STEP_LIMIT)
        self.spent += original.steps + self.per_call
        if (original.kind == "returned" and not calls.fits(original)) or (original.kind == "out-of-steps" and not _may_hang(original)):
            original = calls.Ending("unwieldy")
        novel = self.explores and not _features(original) <= self.seen
        worlds = 32 if self.job["mode"] == "confirm" else 1 if self.explores or duty is not None else 3
        stable = cache(lambda: all(self.call(i, case, 0, w + 1, 2 * STEP_LIMIT).passes(original) for w in range(worlds)))
        if original.kind == "returned" and (novel or not self.explores) and not stable():
            original = calls.Ending("unstable")
        if original.kind == "returned" and (novel or not self.per_call):
            self.per_call = max(self.per_call, _work_of(partial(self.call, i, case, 0, 0, STEP_LIMIT)))
        kills = []
        for mutant in [] if original.kind != "returned" else duty if duty is not None else self.worth_trying(original, novel):
            block = hooks.loaded.edits[mutant].block
            if block in original.hits and self.is_killed(partial(self.call, i, case), mutant, original, stable):
                kills.append(mutant)
                if self.explores or self.spent > MEASURE_STEPS:
                    self.living[block].discard(mutant)
            elif duty:
                break
            if self.explores and self.spent > MEASURE_STEPS:
                break
        features = sorted(_features(original) - self.seen) if self.explores else []
        self.seen.update(features)
        return {
            "case": i,
            "ending": original.kind,
            "results": original.encoded() if original.kind == "returned" and not self.explores else [],
            "message": original.message or "",
            "place": original.place,
            "features": features,
            "kills": kills if duty else sorted(kills),
            "aside": [mutant for mutant in kills if _is_aside(original, hooks.loaded.edits[mutant].block)],
        }

    def worth_trying(self, original: calls.Ending, novel: bool) -> list[int]:
        if self.explores and self.spent > EXPLORE_STEPS and not novel:
            return []
        found: set[int] = set()
        for block in original.hits:
            if not self.explores or not _is_aside(original, block):
                found |= self.living[block]
            elif novel:
                found |= self.living[block] - self.dead
        # From another place each time, or those that no input kills would use up every budget.
        start = len(self.seen) * 7919 % max(len(found), 1)
        return sorted(found)[start:] + sorted(found)[:start]

    def is_killed(
        self, call: Callable[[int, int, int], calls.Ending], mutant: int, original: calls.Ending, stable: Callable[[], bool]
    ) -> bool:
        limit = 4 * original.steps + 1000
        mutated = call(mutant, 0, limit)
        self.spent += max(mutated.steps, original.steps) + self.per_call
        if mutated.steps > limit:
            self.time_outs[mutant] += 1
            if self.time_outs[mutant] >= TIME_OUTS_TRIED:
                self.living[hooks.loaded.edits[mutant].block].discard(mutant)
            return False
        if mutated.kind == "unstable" or mutated.passes(original) or not stable():
            return False
        # A mutant that damaged a module's variables would falsify every later call. Slow calls are not checked each time.
        if (original.steps < 1000 or mutant % 16 == 0) and not call(0, 0, limit).passes(original):
            PROGRESS.pack_into(self.progress, 0, PROGRESS.unpack(self.progress)[0], mutant)
            self.die("died", "")
        return True


def _work_of(call: Callable[[], calls.Ending]) -> int:
    """What a call costs beyond its steps, mostly in libraries. Unlike its time, that is the same on every machine."""
    events = itertools.count()
    sys.setprofile(lambda *_: next(events))
    steps = call().steps
    sys.setprofile(None)
    # Coarse, since a collection of garbage may add a few.
    return max(STEPS_PER_CALL, 1 << (max(next(events) - 4 * steps, 1).bit_length() & ~1))


def _may_hang(ending: calls.Ending) -> bool:
    """Work that no while loop accounts for is only long."""
    return any(visits > ending.steps // 1000 for block, visits in ending.hits.items() if block in hooks.loaded.open_ended)


def _is_aside(ending: calls.Ending, block: int) -> bool:
    return ending.hits[block] == ending.set_up.get(block)


def _outcome(runner: Runner, task: forks.Task) -> dict[str, Any]:
    said = task.said()
    outcome: dict[str, Any] = {"reports": [report for report in said if "case" in report]}
    if task.exit_code:
        stalled = task.timed_out or task.exit_code == -signal.SIGPROF
        last = said[-1] if said and "death" in said[-1] else {"death": "stalled" if stalled else "died", "message": ""}
        case, mutant = PROGRESS.unpack(runner.progress)
        outcome["death"] = {"case": case, "mutant": mutant, "ending": last["death"], "message": last["message"]}
    return outcome


def perform(request: Request) -> list[dict[str, Any]]:
    hooks.install()
    world.replace_clock_and_chance()
    runners = [Runner(job) for job in request["jobs"]]
    calls.find_caches()
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") in hooks.loaded.modules:
            vars(module).setdefault("range", world.ShortRange)
    tasks = [forks.Task(runner.run, JOB_SECONDS) for runner in runners]
    forks.run_all(tasks, request["workers"], MEMORY)
    return [_outcome(runner, task) for runner, task in zip(runners, tasks, strict=True)]
