"""Makes this process look as if it ran on another machine, as far as variables cannot."""

import os
import platform
import sys
from collections.abc import Callable
from typing import Any

VARIABLE = "FLEETPROOF_ELSEWHERE"
CHECKOUT = "/elsewhere/checkout/"  # where the search's calls then find the repository
OTHERS: list[tuple[Any, str, object]] = [
    (os, "getuid", 4242),
    (os, "geteuid", 4242),
    (os, "getgid", 4242),
    (platform, "machine", "riscv64"),
    (platform, "node", "elsewhere"),
    (platform, "release", "1.0"),
]


def _for_the_project(ordinary: Callable[[], object], other: object) -> Callable[[], object]:
    """Libraries get the truth, since some choose their native code by it."""
    return lambda: other if sys._getframe(1).f_code.co_filename.startswith("/src/") else ordinary()


def pretend() -> None:
    if VARIABLE not in os.environ:
        return
    os.makedirs(os.environ["HOME"], exist_ok=True)
    cores = (os.cpu_count() or 1) + 1 if os.environ[VARIABLE] == "east" else 1
    vars(os).update(cpu_count=lambda: cores, sched_getaffinity=lambda _: set(range(cores)))
    for module, name, other in OTHERS:
        setattr(module, name, _for_the_project(getattr(module, name), other))
