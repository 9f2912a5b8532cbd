"""Stops tests that hang. It takes another process, since a hang can be deaf to signals and exceptions."""

import os
import select
import signal
import time
from collections.abc import Callable


class Stalled(Exception):
    """Its argument is the test that was under way, or empty."""


def fork_under_watch(patience: float) -> Callable[[str], None]:
    """Returns in a child, with the function that says which test is under way.

    The parent ends as the child does, or kills it and raises Stalled once it has said nothing for too long.
    """
    read, write = os.pipe()
    if (child := os.fork()) == 0:
        send = os.write  # a test may replace it

        def under_way(test: str) -> None:
            send(write, b"\0" + test.encode(errors="replace"))

        return under_way
    said, last = b"", time.monotonic()
    while time.monotonic() - last < patience:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            os._exit(os.waitstatus_to_exitcode(status))
        if select.select([read], [], [], 0.02)[0]:
            said, last = (said + os.read(read, 1 << 16)).rpartition(b"\0")[2], time.monotonic()
    os.kill(child, signal.SIGKILL)
    raise Stalled(said.decode())
