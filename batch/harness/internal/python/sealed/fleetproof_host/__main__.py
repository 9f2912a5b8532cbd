"""Answers the request on standard input, on standard output."""

import gc
import json
import sys
from collections.abc import Callable
from typing import Any

from fleetproof_host import downloads, packages

COMMANDS: dict[str, Callable[[Any], Any]] = {
    "resolve": packages.resolve,
    "versions": packages.versions,
    "install": packages.install,
    "fetch": packages.fetch_source,
}


def without_nulls(entries: dict[str, Any]) -> dict[str, Any]:
    """Go writes null for an empty list."""
    return {key: [] if value is None else value for key, value in entries.items()}


gc.disable()  # the process is short, and pip's imports make many objects
answer, sys.stdout = sys.stdout, sys.stderr
response = COMMANDS[sys.argv[1]](json.load(sys.stdin, object_hook=without_nulls))
json.dump({**response, "passing": bool(downloads.faults)}, answer)
