"""Makes one call, and says how it ended."""

import builtins
import dis
import functools
import gc
import itertools
import os
import random
import re
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, TracebackType
from typing import Any

from fleetproof_sealed import wire
from fleetproof_sealed.running import hooks, world
from fleetproof_sealed.running.plain import plain

ROOM = 1500  # characters of a result
# Unless the project raises one itself, these say that it did not foresee an input.
FAULTS = (
    LookupError,
    ZeroDivisionError,
    TypeError,
    AttributeError,
    NameError,
    RecursionError,
    StopIteration,
    AssertionError,
)
# No test may expect what only says that it was not set up.
UNPREPARED = re.compile(
    r"^(ImproperlyConfigured|AppRegistryNotReady|OperationalError|UnboundExecutionError|DatabaseOperationForbidden)"
    r"|outside of \w+ context|without the application context|No application found|not registered with this"
    r"|^(ModuleNotFound|Import)Error|not (configured|installed)"
)
ONLY_TYPE = "only-type"  # for one of the project's own exceptions, whose words are then free to change
FIRST_DRAW = random.Random(0).random()

_caches: list[Any] = []
_folders = itertools.count()


@dataclass
class Ending:
    kind: str
    result: Any = None
    after: Any = None
    error: type[BaseException] | None = None  # one that a test may expect
    message: str | None = None
    place: int = 0
    at: str = ""  # the file and line of a crash
    needs: set[str] = field(default_factory=set)  # what a test of it must have: plain, random, only-type
    steps: int = 0
    hits: dict[int, int] = field(default_factory=dict)
    set_up: dict[int, int] = field(default_factory=dict)

    def passes(self, expected: "Ending") -> bool:
        """Whether the test that is printed from expected would pass on this."""
        if self.kind != expected.kind or bool(self.error) != bool(expected.error):
            return False
        if self.error and expected.error:
            said = ONLY_TYPE in expected.needs or expected.message in (None, self.message)
            return issubclass(self.error, expected.error) and said
        if isinstance(self.result, (int, float)) and isinstance(expected.result, float):
            close: bool = (
                abs(self.result - expected.result) <= max(1e-6 * abs(expected.result), 1e-12)
                if abs(self.result) < 1e308
                else False
            )
            return close and bool(self.after == expected.after)
        return bool(self.result == expected.result and self.after == expected.after)

    def encoded(self) -> list[wire.Value]:
        outcome = wire.encode(self.result)
        if self.error:
            outcome = wire.tagged(
                "raises", [wire.text(self.error.__module__), wire.text(self.error.__name__), wire.encode(self.message)]
            )
        return [outcome, wire.encode(self.after), wire.text(" ".join(sorted(self.needs)))]


def _is_plain(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_plain, value.items()))
    if isinstance(value, (list, tuple, set, frozenset)):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str, bytes)


def _importable(error: type[BaseException]) -> type[BaseException]:
    def named(kind: type) -> bool:
        return (
            getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
            and "._" not in f".{kind.__module__}.{kind.__name__}"
        )

    return next(kind for kind in error.__mro__ if named(kind))


def _raised(error: BaseException) -> Ending:
    frames: list[TracebackType] = []
    each = error.__traceback__
    while each:
        frames, each = [*frames[-200:], each], each.tb_next
    own = [frame for frame in frames if frame.tb_frame.f_code.co_filename in hooks.loaded.modules] or frames
    if UNPREPARED.search(f"{type(error).__name__}: {error}"):
        return Ending("unstable", message="It needs the running application, a setting or a package.")
    code, line = own[-1].tb_frame.f_code, own[-1].tb_lineno
    deliberate = (
        own[-1] is frames[-1]
        and dis.opname[code.co_code[own[-1].tb_lasti]] == "RAISE_VARARGS"
        and not isinstance(error, AssertionError)
    )
    if isinstance(error, FAULTS) and not deliberate and type(error).__module__ == builtins.__name__:
        where = f"{code.co_filename.removeprefix('/src/')}" + ("" if isinstance(error, RecursionError) else f":{line}")
        kind = "panicked" if isinstance(error, AssertionError) else "faulted"
        place = 0 if isinstance(error, RecursionError) else line
        return Ending(kind, message=f"{type(error).__name__} at {where}", place=place, at=where)
    # The interpreter's and the libraries' own words change between versions.
    named = _importable(type(error))
    is_own = hooks.is_of_project(sys.modules[named.__module__])
    return Ending(
        "returned", error=named, message=str(error) if deliberate else None, needs={ONLY_TYPE} if is_own else set()
    )


def _new_folder() -> Path:
    """Each call gets another name, so a result that holds it does not repeat."""
    world.folder = f"/scratch/call-{os.getpid()}-{next(_folders)}"
    os.mkdir(world.folder)
    return Path(world.folder)


def _remove_folder() -> None:
    for top, folders, files in os.walk(world.folder, topdown=False) if world.folder else []:
        for name in files:
            os.remove(os.path.join(top, name))
        for name in folders:
            os.rmdir(os.path.join(top, name))
    if world.folder and os.path.exists(world.folder):
        os.rmdir(world.folder)
    world.folder = ""


class Caller:
    """Calls the function row that the harness wrote, with the same statements as it prints in a test."""

    def __init__(self, source: str) -> None:
        self.ending = Ending("")
        self.calling = False
        self.names: dict[str, Any] = {"plain": self._plain, "begin": self._begin, "new_folder": _new_folder}
        exec(source, self.names)

    def _plain(self, value: object) -> object:
        if not _is_plain(value):
            self.ending.needs.add("plain")
        return plain(value)

    def _begin(self) -> None:
        self.calling, self.ending.set_up = True, dict(hooks.hits)

    def call(self, arguments: CodeType, mutant: int, in_world: int, limit: int) -> Ending:
        noted = self.ending = Ending("unwieldy")
        self.calling = False
        world.enter(in_world)
        world.variables = self.names.get("VARIABLES", ())
        hooks.steps_left = limit
        try:
            # As in a printed table, the arguments are made before any mutant is on.
            args = eval(arguments, self.names)
            clear_caches()
            hooks.hits.clear()
            hooks.switch(mutant)
            random.seed(0)
            result, after = self.names["row"](*args)
            ending = Ending("returned", result, after)
        except hooks.OutOfSteps:
            ending = Ending("out-of-steps" if self.calling else "unwieldy")
        except world.Barred:
            ending = Ending("unwieldy")
        except MemoryError:
            ending = Ending("unwieldy")
            hooks.steps_left = 0  # it has cost as much
        except BaseException as error:
            ending = _raised(error) if self.calling else Ending("unwieldy")
            traceback.clear_frames(error.__traceback__)
        ending.steps, hooks.steps_left = limit - hooks.steps_left, hooks.UNLIMITED
        hooks.switch(0)
        _remove_folder()
        ending.needs |= noted.needs | ({"random"} if random.random() != FIRST_DRAW else set())
        ending.hits, ending.set_up = dict(hooks.hits), noted.set_up
        if taint := world.taint or next(
            (hooks.loaded.taints[block] for block in ending.hits if block in hooks.loaded.taints), ""
        ):
            ending.kind, ending.message = "unstable", taint
        if world.barred:
            ending.kind, ending.message = world.barred
        return ending


def clear_caches() -> None:
    for remembered in _caches:
        remembered.cache_clear()


def find_caches(*, only_empty: bool = False) -> None:
    """What the project's caches remember would hide a mutant, so each call starts by clearing them."""
    gc.unfreeze()
    _caches.clear()
    for each in gc.get_objects():
        if (
            type(each) is functools._lru_cache_wrapper
            and getattr(getattr(each.__wrapped__, "__code__", None), "co_filename", "") in hooks.loaded.modules
            and not (only_empty and each.cache_info().currsize)
        ):
            _caches.append(each)


def fits(ending: Ending) -> bool:
    try:
        return len(repr((ending.result, ending.after, ending.message))) <= ROOM and bool(ending.encoded())
    except (wire.Unwieldy, ValueError, RecursionError, MemoryError):
        return False
