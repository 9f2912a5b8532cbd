"""The start-up that describing and playing share."""

import os
import sys
from pathlib import Path
from typing import Any, TypedDict

from fleetproof_sealed.running import reads
from fleetproof_sealed.testing import django_setup, view

HELPER = Path("/scratch/helper/service_fleetproof.py")


class Launch(TypedDict):
    dir: str
    framework: str
    manage: str  # Django's manage.py
    packages: list[str]
    helper: str
    source: str  # it imports the application, and defines start_service


def prepare(launch: Launch) -> None:
    """Does all that comes before the project's code runs."""
    view.make()
    os.chdir(launch["dir"])
    HELPER.parent.mkdir()
    HELPER.write_text(launch["helper"])
    sys.path.append(str(HELPER.parent))
    reads.Watcher(reads.journal("/noted/reads"), discovers=False).start()


def load(launch: Launch) -> dict[str, Any]:
    if launch["manage"]:
        django_setup.prepare(launch["manage"])
    return run(launch["source"])


def run(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "test_routes_fleetproof"}
    exec(source, names)
    return names


def innermost(error: BaseException) -> BaseException:
    while inner := getattr(error, "exceptions", None):
        error = inner[0]
    return error


def in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
