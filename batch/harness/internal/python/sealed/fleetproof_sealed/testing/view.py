"""A private, writable copy of the repository, and a way to undo what a test writes."""

import contextlib
import ctypes
import importlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator

ORIGINAL, SOURCE, HOME, TEMPORARY = "/original", "/src", "/scratch/home", "/tmp"
# Of inotify: a change to a file's content or attributes, or to a folder's entries, but for unlinked files.
CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x4000000
_libc = ctypes.CDLL(None)


def make() -> list[str]:
    """Returns the folders that tests may write."""
    for entry in os.scandir(ORIGINAL):
        target = os.path.join(SOURCE, entry.name)
        if entry.is_dir(follow_symlinks=False):
            shutil.copytree(entry, target, symlinks=True)
        else:
            shutil.copy2(entry, target, follow_symlinks=False)
    os.mkdir(HOME)
    os.environ.update(HOME=HOME, TMPDIR=TEMPORARY)
    tempfile.tempdir = None
    sys.path_importer_cache.clear()  # the project's folders were not there
    importlib.invalidate_caches()
    return [SOURCE, HOME, TEMPORARY]


def _walk(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    for entry in list(os.scandir(folder)):
        yield entry.path, (status := entry.stat(follow_symlinks=False))
        if stat.S_ISDIR(status.st_mode):
            if status.st_mode & 0o700 != 0o700:
                os.chmod(entry.path, 0o700)
            yield from _walk(entry.path)


def _mark(status: os.stat_result) -> tuple[int, ...]:
    return (status.st_mode,) if stat.S_ISDIR(status.st_mode) else (status.st_mode, status.st_size, status.st_mtime_ns)


def _original(path: str) -> str:
    return ORIGINAL + path.removeprefix(SOURCE)


def _is_as_committed(path: str, status: os.stat_result) -> bool:
    with contextlib.suppress(OSError):
        return path.startswith(SOURCE) and _mark(os.lstat(_original(path))) == _mark(status)
    return False


class Snapshot:
    """A folder as it is now. The kernel says whether it was touched, so most restorations cost one call."""

    def __init__(self, folder: str) -> None:
        self.folder, self.entries = folder, dict(_walk(folder))
        self.links = {path: os.readlink(path) for path, s in self.entries.items() if stat.S_ISLNK(s.st_mode)}
        self.contents: dict[str, bytes] = {}
        for path, status in self.entries.items():
            if stat.S_ISREG(status.st_mode) and not _is_as_committed(path, status):
                with open(path, "rb") as file:
                    self.contents[path] = file.read()
        self.events: int = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self.watched = self._watch()

    def _watch(self) -> bool:
        folders = [self.folder, *(path for path, status in self.entries.items() if stat.S_ISDIR(status.st_mode))]
        return all(_libc.inotify_add_watch(self.events, os.fsencode(folder), CHANGES) >= 0 for folder in folders)

    def _was_touched(self) -> bool:
        touched = not self.watched
        with contextlib.suppress(OSError):
            while os.read(self.events, 1 << 16):
                touched = True
        return touched

    def restore(self) -> None:
        if not self._was_touched():
            return
        found = dict(_walk(self.folder))
        for path, status in reversed(found.items()):
            known = self.entries.get(path)
            if not known or stat.S_IFMT(known.st_mode) != stat.S_IFMT(status.st_mode):
                (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(path)
        for path, status in self.entries.items():
            if path not in found or _mark(found[path]) != _mark(status):
                self._put_back(path, status)
        self.watched = self._watch()
        self._was_touched()

    def _put_back(self, path: str, status: os.stat_result) -> None:
        if stat.S_ISDIR(status.st_mode):
            os.makedirs(path, exist_ok=True)
        elif path in self.links:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
            os.symlink(self.links[path], path)
        elif stat.S_ISREG(status.st_mode):
            with contextlib.suppress(FileNotFoundError):
                os.chmod(path, 0o600)
            if path in self.contents:
                with open(path, "wb") as file:  # in place, since a database may have it open
                    file.write(self.contents[path])
            else:
                shutil.copyfile(_original(path), path)
        else:
            return
        if path not in self.links:
            os.chmod(path, stat.S_IMODE(status.st_mode))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)
