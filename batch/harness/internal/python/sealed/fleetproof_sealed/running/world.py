"""Gives calls a clock of ours, and notices what would make a test depend on, or act on, a developer's machine."""

import asyncio
import builtins
import ctypes
import datetime
import gc
import os
import random
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from fleetproof_sealed import elsewhere
from fleetproof_sealed.running import hooks, reads

START = datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc).timestamp()
# Chosen so that 32 worlds cover the months, weekdays and hours, over 37 years.
APART = ((421 * 24 + 5) * 60 + 7) * 60 + 11.013
SPEEDS = (0, 2, 1e-6, 1e-3)
NETWORK = ("socket.connect", "socket.getaddrinfo", "socket.gethost", "socket.bind", "socket.sendto")
ACTING = (
    *(
        "subprocess.",
        "shutil.",
        "tempfile.",
        "webbrowser.",
        "sqlite3.connect",
        "glob.",
        "builtins.input",
        "os.exec",
        "os.fork",
        "os.system",
    ),
    *(
        "os.posix_spawn",
        "os.kill",
        "os.remove",
        "os.rename",
        "os.rmdir",
        "os.mkdir",
        "os.ch",
        "os.link",
        "os.symlink",
        "os.putenv",
        "os.unsetenv",
    ),
)
ON_FILES = (
    "open",
    "os.listdir",
    "os.scandir",
    "os.mkdir",
    "os.re",
    "os.rmdir",
    "os.chmod",
    "shutil.copy",
    "shutil.move",
    "glob.",
)
READABLE = ("/src/", elsewhere.CHECKOUT, "/site/", "/toolchain/", "/usr/share/zoneinfo/", "/project/")
READS = "/noted/reads"
LONGEST_RANGE = 1_000_000

taint = ""
barred: tuple[str, str] | None = None  # how the call has ended, and why
folder = ""  # the call's own, if it has one
variables: tuple[str, ...] = ()  # those that the call's test sets
_now, _speed = START, 0.0


def enter(world: int) -> None:
    """In world 0 the clock stands still."""
    global _now, _speed, taint, barred
    _now, _speed, taint, barred = START + world * APART, SPEEDS[world % len(SPEEDS)], "", None


class Barred(BaseException):
    """It ends one call, and the function's others go on."""


def bar(ending: str, why: str) -> NoReturn:
    global barred
    barred = barred or (ending, why)
    raise Barred


class _Hits(defaultdict[int, int]):
    """Stops a call before it comes to a client, since one that is written in C connects unseen."""

    def __missing__(self, block: int) -> int:
        if why := hooks.loaded.services.get(block):
            bar("needs-network", why)
        return 0


def _is_in_project() -> bool:
    return any(frame.f_code.co_filename in hooks.loaded.modules for frame, _ in traceback.walk_stack(sys._getframe()))


def _stays_in_folder(event: str, args: tuple[Any, ...]) -> bool:
    given = args[:1] if event == "open" else args
    paths = [os.path.abspath(os.fsdecode(arg)) + "/" for arg in given if isinstance(arg, str | bytes | os.PathLike)]
    return bool(folder and paths) and event.startswith(ON_FILES) and all(p.startswith(folder + "/") for p in paths)


def _watch_environment() -> None:
    ordinary = type(os.environ).__getitem__

    def read(environment: Any, name: str) -> Any:
        global taint
        frame: Any = sys._getframe(1)
        while frame.f_code.co_filename.endswith(("os>", "/os.py", "_collections_abc>", "/_collections_abc.py")):
            frame = frame.f_back
        if name not in variables and frame.f_code.co_filename in hooks.loaded.modules:
            taint = f"It depends on the environment, through {name!r:.40}."
        return ordinary(environment, name)

    type(os.environ).__getitem__ = read  # type: ignore[method-assign]


def _read() -> float:
    global _now
    _now += _speed
    return _now


def _now_by_default(convert: Callable[[float], Any], seconds: float | None = None) -> Any:
    return convert(_read() if seconds is None else seconds)


def _tainting(
    why: str, original: Callable[..., Any], when: Callable[..., bool] = lambda *_: True, *, stop: bool = False
) -> Callable[..., Any]:
    def stand_in(*args: Any, **keywords: Any) -> Any:
        global taint
        if hooks.steps_left < hooks.UNLIMITED // 2 and when(*args, *keywords.values()):
            taint = why
            if stop:
                raise hooks.OutOfSteps
        return original(*args, **keywords)

    return stand_in


def set_method(builtin_type: type, name: str, method: Callable[..., Any]) -> None:
    # A subclass would not do: code that is written in C checks for the exact type.
    gc.get_referents(builtin_type.__dict__)[0][name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(builtin_type))


def replace_clock_and_chance() -> None:
    """Call it before the project is imported, which may keep these under names of its own."""
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, _read)
        setattr(time, name + "_ns", lambda: int(_read() * 1e9))
    for name in ("localtime", "gmtime", "ctime"):
        setattr(time, name, partial(_now_by_default, getattr(time, name)))
    format_time = time.strftime
    time.strftime = lambda form, when=None: format_time(form, when or time.localtime())
    set_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(_read(), tz))
    set_method(
        datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(_read(), datetime.timezone.utc).replace(tzinfo=None)
    )
    set_method(datetime.date, "today", lambda cls: cls.fromtimestamp(_read()))
    for module in (time, asyncio):
        module.sleep = _tainting("It waits for time to pass.", module.sleep, lambda seconds, *_: seconds > 0, stop=True)  # type: ignore[attr-defined]
    unseeded = "It draws random numbers that no seed decides."
    os.urandom = random._urandom = _tainting(unseeded, os.urandom)  # type: ignore[attr-defined]
    random.Random.seed = _tainting(unseeded, random.Random.seed, lambda _self, seed=None, *_: seed is None)  # type: ignore[method-assign]
    random.seed = random._inst.seed


class _RangeType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, builtins.range)

    def __call__(cls, *args: int) -> range:
        made = range(*args)
        if made[LONGEST_RANGE:]:
            raise MemoryError
        return made


class ShortRange(metaclass=_RangeType):
    """Stands in for range in the project's modules, since list(range(n)) takes long and counts no steps."""


def forbid_effects() -> None:
    """The sandbox makes these harmless here, but a printed test would go on to do them on a developer's machine."""

    def watch(event: str, args: tuple[Any, ...]) -> None:
        if _stays_in_folder(event, args) or (event in ("os.putenv", "os.unsetenv") and not _is_in_project()):
            return
        if event.startswith(NETWORK):
            bar("needs-network", f"It uses the network, through {event}.")
        if event in ("open", "os.listdir", "os.scandir"):
            only_reads = event != "open" or not args[2] & (os.O_WRONLY | os.O_RDWR)
            importing = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
            if (
                isinstance(args[0], int)
                or importing
                or (only_reads and os.path.normpath(os.fsdecode(args[0] or "")).startswith(READABLE))
            ):
                return
            bar("has-effects", "It uses files that are not the test's own.")
        if event.startswith(ACTING):
            bar("has-effects", f"It acts on the machine, through {event}.")

    hooks.hits = _Hits()
    _watch_environment()
    reads.Watcher(reads.journal(READS), discovers=False).start()
    sys.addaudithook(watch)
