"""Watches pip's downloads: whether the index gave up, and whether its cache still holds what it stored."""

import contextlib
import os
import zlib
from pathlib import Path
from typing import Any

from pip._internal.network.cache import SafeFileCache
from pip._vendor.urllib3 import exceptions

# pip reports an index that does not answer as one that lacks the package.
faults: list[BaseException] = []


def _note(fault: type[BaseException]) -> None:
    make = fault.__init__

    def noting(error: BaseException, *args: Any, **options: Any) -> None:
        faults.append(error)
        make(error, *args, **options)

    setattr(fault, make.__name__, noting)


def _checksum(body: Path) -> str:
    crc = 0
    with body.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return f"{body.stat().st_size} {crc}"


def _summing(store: Any) -> Any:
    def store_with_sum(cache: Any, key: str, body: Any) -> None:
        store(cache, key, body)
        with contextlib.suppress(OSError):
            path = cache._get_cache_path(key)
            Path(path + ".sum").write_text(_checksum(Path(path + ".body")))

    return store_with_sum


def _check_cache() -> None:
    """From 23.3, pip keeps a response's body in a file of its own, and would serve a damaged one for ever."""
    get = SafeFileCache.get
    stores = [name for name in ("set_body", "set_body_from_io") if hasattr(SafeFileCache, name)]

    def get_if_whole(cache: Any, key: str) -> Any:
        path = cache._get_cache_path(key)
        with contextlib.suppress(OSError):
            for ending in ["", ".body", ".sum"] if stores else [""]:
                os.utime(path + ending)  # what was used last is trimmed last
            if not stores or Path(path + ".sum").read_text(errors="replace") == _checksum(Path(path + ".body")):
                return get(cache, key)
        return None

    setattr(SafeFileCache, get.__name__, get_if_whole)
    for name in stores:
        setattr(SafeFileCache, name, _summing(getattr(SafeFileCache, name)))


def watch() -> None:
    _check_cache()
    for fault in (exceptions.MaxRetryError, exceptions.ReadTimeoutError, exceptions.IncompleteRead):
        _note(fault)
