"""Performs the request in /scratch/request.json, and writes /scratch/response.json."""

import gc
import importlib
import json
import site
import sys
from pathlib import Path
from typing import Any

from fleetproof_sealed import elsewhere, wire

SCRATCH = Path("/scratch")


def without_nulls(entries: dict[str, Any]) -> dict[str, Any]:
    """Go writes null for an empty list."""
    return {key: [] if value is None else value for key, value in entries.items()}


def main() -> None:
    gc.disable()  # imports make many objects and little garbage
    request = json.loads((SCRATCH / "request.json").read_bytes(), object_hook=without_nulls)
    # The project comes first, so that an installed copy of it cannot stand in for the mutated one.
    sys.path[:0] = request["roots"]
    elsewhere.pretend()
    site.setquit()
    for folder in request["sites"]:
        site.addsitedir(folder)
    # Before Python 3.12 every environment had setuptools, so older packages import pkg_resources without asking for it.
    sys.path += map(str, Path(site.__file__).parent.glob("ensurepip/_bundled/setuptools-*.whl"))
    command = importlib.import_module(f"fleetproof_sealed.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    wire.respond(command.perform(request["body"]))


main()
