"""Notes what a process looks at in the repository, in the form of adapter.Inputs.Paths."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from os import getcwd  # a test may replace these
from os.path import normpath
from types import FrameType
from typing import Any

SOURCE = "/src/"
EVERYTHING = "./..."
STARTING = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}
OPENING = {"open", "sqlite3.connect", "ctypes.dlopen"}
LISTING = {"os.listdir", "os.scandir"}
WATCHED = STARTING | OPENING | LISTING
CACHES = re.compile(r"/(__pycache__|\.pytest_cache|:memory:)/")
STANDARD = ("/toolchain/", "<frozen ")
RUNNERS = ("/site/_pytest/", "/sealed/")
IMPORTING = ("<frozen importlib", "<frozen zipimport", "/importlib/metadata/")


def journal(file: str) -> Callable[[str], None]:
    """Returns a function that notes a path at once, since a fork may end at any time."""
    opened, write = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666), os.write

    def note(path: str) -> None:
        write(opened, path.encode(errors="replace") + b"\0")

    return note


class Watcher:
    def __init__(self, note: Callable[[str], None], *, discovers: bool) -> None:
        """If discovers is false, the folders that a runner lists do not count, since it was told which files to run."""
        self.note, self.discovers = note, discovers
        self.seen: set[str] = set()
        self.paused = False

    def start(self) -> None:
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)
        for name in ("stat", "lstat"):  # these have no audit event
            ordinary = getattr(os, name)
            setattr(os, name, noting := _Noting(ordinary, self))
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if ordinary in able:
                    able.add(noting)

    def unseen(self, path: Any) -> str:
        """The path from the top of the repository, or nothing if it lies elsewhere or is known."""
        if self.paused or not isinstance(path, (str, bytes, os.PathLike)):
            return ""
        try:
            name = os.fsdecode(path)
            whole = normpath(name if name.startswith("/") else f"{getcwd()}/{name}") + "/"
        except (OSError, TypeError):
            return ""
        inside = whole[len(SOURCE) : -1] or "."
        return inside if whole.startswith(SOURCE) and inside not in self.seen and not CACHES.search(whole) else ""

    def add(self, path: str) -> None:
        if path and path not in self.seen:
            self.seen.add(path)
            self.note(path)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in WATCHED:
            return
        if event in STARTING:
            self.add(EVERYTHING if _can_start("/bin/sh" if event == "os.system" else args[0]) else "")
        elif not (path := self.unseen("." if args[0] is None and event in LISTING else args[0])):
            return
        elif event == "open" and args[2] & (os.O_TRUNC | os.O_EXCL):
            self.seen.add(path)  # what it held no longer matters
        elif event in OPENING or _asker(sys._getframe(1)) in (("code", "runner") if self.discovers else ("code",)):
            self.add(path)

    def find_spec(self, name: str, path: Sequence[str] | None, _target: Any = None) -> None:
        """Notes where a package's module is looked for. The names of top-level modules are among the inputs."""
        for folder in path or []:
            for ending in (".py", "/__init__.py"):
                self.add(self.unseen(f"{folder}/{name.rpartition('.')[2]}{ending}"))

    def invalidate_caches(self) -> None:
        """It has none."""


class _Noting:
    """Not a function, which a class that keeps it would bind as a method."""

    def __init__(self, ordinary: Callable[..., os.stat_result], watcher: Watcher) -> None:
        self.ordinary, self.watcher, self.__name__ = ordinary, watcher, ordinary.__name__

    def __call__(self, path: Any, **options: Any) -> os.stat_result:
        counts = (inside := self.watcher.unseen(path)) and _asker(sys._getframe(1)) == "code"
        try:
            status = self.ordinary(path, **options)
        except OSError:
            self.watcher.add(inside if counts else "")
            raise
        # To name a folder would make every file in it count.
        self.watcher.add(inside if counts and status.st_mode & 0o170000 != 0o040000 else "")
        return status


def _can_start(program: Any) -> bool:
    """Plugins ask git and the like, which the sandbox lacks."""
    name = os.fsdecode(program) if isinstance(program, (str, bytes, os.PathLike)) else "/"
    if "/" in name:
        return not name.startswith("/") or os.access(name, os.F_OK)
    return any(os.access(f"{folder}/{name}", os.F_OK) for folder in os.get_exec_path())


def _asker(frame: FrameType | None) -> str:
    """On whose behalf the standard library looks: that of an import, of a test runner, or of other code."""
    while frame:
        file = frame.f_code.co_filename
        if any(part in file for part in IMPORTING):
            return "import"
        if file.startswith(RUNNERS) or file.endswith("/unittest/loader.py"):
            return "runner"
        if not file.startswith(STANDARD):
            return "code"
        frame = frame.f_back
    return "code"
