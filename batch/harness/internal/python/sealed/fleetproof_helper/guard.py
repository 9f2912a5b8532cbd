"""Your own settings and files may lead where those of the sandbox did not."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

_guards: list[tuple[str, set[int]]] = []  # the project's folder, and the open ports


@contextlib.contextmanager
def _guarded(project: str, ports: set[int]) -> Iterator[None]:
    """Refuse connections to any other port, and writes to all but temporary files."""
    _guards.append((os.path.realpath(project), ports))
    try:
        yield
    finally:
        _guards.pop()


def _guard(event: str, args: Any) -> None:
    if not _guards:
        return
    if event in ("socket.connect", "socket.sendto"):
        has_port = isinstance(args[1], tuple)
        if (
            args[1][1] not in _guards[-1][1]
            if has_port
            else "PGSQL" not in str(args[1])
        ):
            raise ConnectionRefusedError(f"a test may not connect to {args[1]}")
    elif event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        _check_write(args[0], os.path.realpath)
    elif event in ("os.remove", "os.rename", "shutil.rmtree") and args[-1] in (
        None,
        -1,
    ):
        for file in args[: 2 if event == "os.rename" else 1]:
            _check_write(file, lambda name: os.path.realpath(os.path.dirname(name)))


def _check_write(file: Any, resolve: Any) -> None:
    if isinstance(file, str | os.PathLike):
        name, path = os.fsdecode(file), resolve(os.fsdecode(file)) + os.sep
        temporary = path.startswith(os.path.realpath(tempfile.gettempdir()) + os.sep)
        harmless = name.endswith((".log", os.devnull)) or "__pycache__" in name
        if not harmless and (not temporary or path.startswith(_guards[-1][0] + os.sep)):
            raise PermissionError(f"a test may not change {name}")


sys.addaudithook(_guard)
