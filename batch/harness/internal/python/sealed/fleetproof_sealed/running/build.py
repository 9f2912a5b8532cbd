"""The command that builds a wheel into /scratch/wheels, from a folder or a source distribution."""

import importlib
import os
import shutil
import sys
from functools import reduce
from pathlib import Path
from typing import Any, TypedDict


class Request(TypedDict):
    source: str
    dir: str  # of the project, within a folder
    backend: str
    backend_path: list[str]


def perform(request: Request) -> str:
    # A backend may write anywhere in the source.
    copy = Path("/scratch/source")
    if Path(request["source"]).is_dir():
        shutil.copytree(request["source"], copy, symlinks=True)
        os.chdir(copy / request["dir"])
    else:
        shutil.unpack_archive(request["source"], copy)
        os.chdir(next(copy.iterdir()))
    sys.path[:0] = [os.path.abspath(folder) for folder in request["backend_path"]]
    module, _, attribute = request["backend"].partition(":")
    backend: Any = reduce(getattr, filter(None, attribute.split(".")), importlib.import_module(module))
    Path("/scratch/wheels").mkdir()
    return str(backend.build_wheel("/scratch/wheels"))
