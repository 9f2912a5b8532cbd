"""Runs one job of the search, by the rules that Go's driver follows too."""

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

PROGRESS = struct.Struct("qq")  # the case and the mutant being tried, for when the fork dies
CRASHES = ["panicked", "faulted", "out-of-steps", "unstable", "unwieldy", "needs-network", "has-effects"]
# A test with the mutant on would not be stopped there, and might pass.
UNTOLD = ("unstable", "needs-network", "has-effects")
Call = Callable[[int, int, int], calls.Ending]  # of one case, given a mutant, a world and a limit of steps


class Budget(TypedDict):
    call_steps: int
    mutant_factor: int
    mutant_steps: int
    time_outs: int
    repeats: int
    overhead: int
    ample: int
    most: int
    call_seconds: int
    job_seconds: int


class Job(TypedDict, total=False):
    source: str
    mode: str
    cases: list[str]
    mutants: list[int]
    required_kills: list[list[int] | None]
    seen: list[int]
    dead: list[int]
    cost: int
    routes: bool
    traced: bool
    budget: Budget


class Runner:
    def __init__(self, job: Job) -> None:
        self.job, self.budget, self.explores = job, job["budget"], job["mode"] == "explore"
        self.caller, self.progress = calls.Caller(job["source"]), mmap.mmap(-1, PROGRESS.size)
        self.seen, self.dead = set(job.get("seen", [])), set(job.get("dead", []))
        self.living: defaultdict[int, set[int]] = defaultdict(set)  # by block
        self.time_outs: Counter[int] = Counter()
        self.spent, self.overhead, self.weighed = 0, job["cost"] * self.budget["overhead"], False

    def run(self, say: forks.Say) -> None:
        def die(ending: str, message: str) -> NoReturn:
            say({"death": ending, "message": message})
            os._exit(1)

        self.die: Callable[[str, str], NoReturn] = die
        for mutant in self.job.get("mutants", []):
            self.living[_block(mutant)].add(mutant)
        world.forbid_effects()
        cases, requirements = self.job["cases"], self.job.get("required_kills")
        met: list[int] = []  # the required kills that a case has just made
        for i, case in enumerate(cases):
            required = (requirements[i] or []) if requirements else None
            if self.exhausted() and (self.explores or requirements):
                say({"unaffordable": len(cases) - i})
                break
            if required and required == met:
                continue
            report = self.examine(i, partial(self.call, i, compile(case, "row", "eval")), required)
            if required and report["kills"] == required:
                met = required
            if not self.explores or report["features"] or report["kills"]:
                say(report)

    def exhausted(self) -> bool:
        return self.spent > self.budget["most"]

    def call(self, i: int, case: CodeType, mutant: int, in_world: int, limit: int) -> calls.Ending:
        PROGRESS.pack_into(self.progress, 0, i, mutant)
        # Steps are counted only in the project; processor time catches a call that is busy elsewhere.
        signal.setitimer(signal.ITIMER_PROF, self.budget["call_seconds"])
        return self.caller.call(case, mutant, in_world, limit)

    def examine(self, i: int, call: Call, required: list[int] | None) -> dict[str, Any]:
        limit = self.budget["call_steps"]
        original = call(0, 0, limit)
        self.spent += original.steps + self.overhead
        if not _is_reportable(original):
            original = calls.Ending("unwieldy")
        novel = self.explores and not _features(original) <= self.seen
        worlds = range(1, 1 + self.budget["repeats"])
        stable = cache(lambda: all(call(0, each, 2 * limit).passes(original) for each in worlds))
        if original.kind == "returned" and (novel or not self.explores) and not stable():
            original = calls.Ending("unstable")
        kills = []
        if original.kind == "returned":
            mutants = self.worth_trying(original, novel) if required is None else required
            if novel or (not self.weighed and (mutants or self.explores)):
                self.weighed, self.overhead = True, max(self.overhead, _work_of(partial(call, 0, 0, limit)))
            for mutant in mutants:
                if _block(mutant) in original.hits and self.is_killed(call, mutant, original, stable):
                    kills.append(mutant)
                    if self.explores or self.exhausted():
                        self.living[_block(mutant)].discard(mutant)
                elif required:
                    break
                if self.explores and self.exhausted():
                    break
        features = sorted(_features(original) - self.seen) if self.explores else []
        self.seen.update(features)
        return {
            "case": i,
            "ending": original.kind,
            "results": original.encoded() if original.kind == "returned" and not self.explores else [],
            "message": original.message or "",
            "place": original.place,
            "steps": original.steps,
            "at": original.at,
            "deliberate": original.kind == "panicked",
            "blocks": [b for b in original.hits if self.job["traced"] and not self.only_in_set_up(original, b)],
            "features": features,
            "kills": kills if required else sorted(kills),
            "in_set_up": sorted(mutant for mutant in kills if self.only_in_set_up(original, _block(mutant))),
        }

    def only_in_set_up(self, ending: calls.Ending, block: int) -> bool:
        return self.job["routes"] or ending.hits[block] == ending.set_up.get(block)

    def worth_trying(self, original: calls.Ending, novel: bool) -> list[int]:
        if self.explores and self.spent > self.budget["ample"] and not novel:
            return []
        # Every call of a method runs its constructor, and most would tell nothing new of that.
        set_up_too = novel and (
            self.job["cost"] == 1 or self.job["routes"] or not _reached(original.set_up) <= self.seen
        )
        found: set[int] = set()
        for block in original.hits:
            if not self.explores or not self.only_in_set_up(original, block):
                found |= self.living[block]
            elif set_up_too:
                found |= self.living[block] - self.dead
        # From another place each time, or those that no input kills would use up every budget.
        ordered, start = sorted(found), len(self.seen) * 7919 % max(len(found), 1)
        return ordered[start:] + ordered[:start]

    def is_killed(self, call: Call, mutant: int, original: calls.Ending, stable: Callable[[], bool]) -> bool:
        limit = self.budget["mutant_factor"] * original.steps + self.budget["mutant_steps"]
        mutated = call(mutant, 0, limit)
        self.spent += max(mutated.steps, original.steps) + self.overhead
        if mutated.steps > limit:
            self.time_outs[mutant] += 1
            if self.explores and self.time_outs[mutant] >= self.budget["time_outs"]:
                self.living[_block(mutant)].discard(mutant)
            return False
        if mutated.kind in UNTOLD or mutated.passes(original) or not stable():
            return False
        # A mutant that damaged a module's variables would falsify every later call. Of slow calls, a few are checked.
        if (original.steps < 1000 or mutant % 16 == 0) and not call(0, 0, limit).passes(original):
            PROGRESS.pack_into(self.progress, 0, PROGRESS.unpack(self.progress)[0], mutant)
            self.die("died", "")
        return True


def _block(mutant: int) -> int:
    return hooks.loaded.edits[mutant].block


def _reached(hits: dict[int, int]) -> set[int]:
    return {0} | {block * 16 + min(visits.bit_length(), 4) for block, visits in hits.items()}


def _features(ending: calls.Ending) -> set[int]:
    return _reached(ending.hits) if ending.kind == "returned" else {ending.place * 16 + 15 - CRASHES.index(ending.kind)}


def _work_of(call: Callable[[], calls.Ending]) -> int:
    """What a call costs beyond its steps, mostly in libraries. Unlike its time, that is the same on every machine."""
    events = itertools.count()
    sys.setprofile(lambda *_: next(events))
    steps = call().steps
    sys.setprofile(None)
    # Coarse, since a collection of garbage may add a few.
    return 1 << (max(next(events) - 4 * steps, 1).bit_length() & ~1)


def _is_reportable(ending: calls.Ending) -> bool:
    if ending.kind == "out-of-steps":  # work that no while loop accounts for is only long
        return any(n > ending.steps // 1000 for block, n in ending.hits.items() if block in hooks.loaded.open_ended)
    return ending.kind != "returned" or calls.fits(ending)
