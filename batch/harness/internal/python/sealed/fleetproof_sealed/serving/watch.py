"""Notices what an application logs, and what it would do to a developer's machine."""

import logging
import os
import sys
import traceback
from typing import Any

LONGEST_LOG = 4000
STARTING = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")
CHANGING = ("os.remove", "os.rename", "os.rmdir", "shutil.rmtree")
LOCAL = (None, "", "localhost", "127.0.0.1", "::1", "sandbox")


class Watch:
    def __init__(self, ports: list[int]) -> None:
        self.ports, self.log = ports, ""
        self.reached = ""  # a server that the sandbox lacks
        self.acted = False  # it has started a program, or changed a file that is not the test's
        sys.addaudithook(self._audit)
        ordinary = logging.Logger.callHandlers

        def call_handlers(logger: logging.Logger, record: logging.LogRecord) -> None:
            if record.levelno >= logging.ERROR:
                error = record.exc_info[1] if record.exc_info else None
                self.log += f"{record.msg} {record.args or ''} {''.join(traceback.format_exception_only(error))}"
            ordinary(logger, record)

        logging.Logger.callHandlers = call_handlers  # type: ignore[method-assign,assignment]

    def take_log(self) -> str:
        log, self.log = self.log, ""
        return log[:LONGEST_LOG]

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "socket.getaddrinfo":
            if str(args[1]) not in map(str, self.ports) and (args[0] not in LOCAL or args[1]):
                self.reached = f"{os.fsdecode(args[0] or '')}:{args[1]}"
        elif event in ("socket.connect", "socket.sendto"):
            if not isinstance(args[1], tuple) or args[1][1] not in self.ports:
                self.reached = ":".join(map(str, args[1][:2])) if isinstance(args[1], tuple) else str(args[1])
        elif event in STARTING:
            self.acted = True
        elif event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
            self._changes(args[0], follows=True)
        # With a folder's descriptor, the name says nothing. That is how a temporary folder is removed.
        elif event in CHANGING and args[-1] in (None, -1):
            self._changes(args[0], follows=False)

    def _changes(self, file: Any, *, follows: bool) -> None:
        if isinstance(file, str | os.PathLike):
            folder, name = os.path.split(file)
            path = os.path.realpath(file if follows else folder) + "/"
            self.acted |= not path.startswith(("/tmp/", "/dev/", "/noted/")) and not name.endswith(".log")
