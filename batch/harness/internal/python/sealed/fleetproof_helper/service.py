"""What all frameworks share."""

import asyncio
import contextlib
import functools
import inspect
import json as json_module
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlencode

from fleetproof_helper.guard import _guarded
from fleetproof_helper.isolation import (
    _cheap_hashes,
    _log_handlers_put_back,
    _mail_kept,
    _no_process_pools,
    _no_rate_limits,
    _seeded,
    _sqlite_in,
    _state_put_back,
    _temporary_folder,
)
from fleetproof_helper.outcomes import Outcome, like, plain


class Service:
    """The application, started afresh for one test, in this process.

    It gets an empty database of its own, reaches no other server and keeps no cookie.
    """

    def __init__(
        self, make_app: Callable[[], Any], packages: list[str], db: Any = None
    ) -> None:
        self.make_app, self.packages, self.db = make_app, packages, db
        self.stack, self.outcome = contextlib.ExitStack(), Outcome()
        self.error: Exception | None = None
        self.ports: set[int] = set()  # of its database
        for method in ("get", "head", "options", "post", "put", "patch", "delete"):
            setattr(self, method, functools.partial(self.request, method.upper()))

    def __enter__(self) -> "Service":
        with self.stack:
            enter = self.stack.enter_context
            project = os.getcwd()
            self.folder = enter(_temporary_folder())
            self.loop = enter(contextlib.closing(asyncio.new_event_loop()))
            enter(_guarded(project, self.ports))
            enter(_seeded())
            enter(_no_process_pools())
            enter(_log_handlers_put_back(self.packages))
            enter(self._own_database())
            for patch in _mail_kept(lambda mail: self.outcome.mail.append(mail)):
                enter(patch)
            self.app = self.make_app()
            for patch in (*_cheap_hashes(), *_no_rate_limits(self.packages)):
                enter(patch)
            enter(_state_put_back(self.packages))
            enter(self._running())
            self.stack = self.stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        form: dict[str, Any] | None = None,
        body: str = "",
        headers: dict[str, str] | None = None,
        csrf: bool = True,
    ) -> Outcome:
        """Follow no redirect. A write has a valid CSRF token, unless csrf is false."""
        headers, form = dict(headers or {}), form and dict(form)
        if csrf and method not in ("GET", "HEAD", "OPTIONS"):
            self._add_csrf_token(headers, form)
        if form is not None:
            body = urlencode(form, doseq=True)
            headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        elif json is not None:
            body = json_module.dumps(json)
        if body[:1] in ("{", "["):
            headers.setdefault("Content-Type", "application/json")
        with self._watched() as outcome:
            outcome.status_code, answered, outcome.content = self._send(
                method, path, body.encode(), headers
            )
        outcome.path = path
        for name, value in answered:
            outcome.headers[name] = value
        return outcome

    @contextlib.contextmanager
    def adding_rows(self) -> Iterator[None]:
        with self._context(), self.db.transaction():
            yield

    def call(self, function: Callable[[], Any]) -> Outcome:
        """Call some of the application's code as a request would, and then commit."""
        transaction = self.db.transaction if self.db else contextlib.nullcontext
        with self._watched() as outcome, self._context():
            try:
                with transaction():
                    result = function()
                    if inspect.isawaitable(result):
                        result = self.loop.run_until_complete(result)
                    outcome.returned = plain(result)
            except Exception as error:
                self.error, outcome.raised = error, f"{type(error).__name__}: {error}"
        return outcome

    def count(self, table: str, /, **values: Any) -> int:
        """How many rows of a table have these values."""
        return sum(row == like(values) for row in self.db.rows(table))

    @contextlib.contextmanager
    def _watched(self) -> Iterator[Outcome]:
        self.outcome, before = Outcome(), set(threading.enumerate())
        yield self.outcome
        for thread in set(threading.enumerate()) - before:
            pooled = thread.name.startswith(("ThreadPoolExecutor", "asyncio_"))
            if type(thread) is threading.Thread and not thread.daemon and not pooled:
                thread.join(1)

    def _rendered(self, template: str | None, context: dict[str, Any]) -> None:
        self.outcome.templates.append(str(template))
        for name, value in context.items():
            if name not in ("g", "request", "session", "view"):
                self.outcome.context.setdefault(name, plain(value, 3))

    @contextlib.contextmanager
    def _own_database(self) -> Iterator[None]:
        with _sqlite_in(self.folder):
            with self.db.isolated(self) if self.db else contextlib.nullcontext():
                yield

    def _running(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def _context(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def _add_csrf_token(self, headers: dict[str, str], form: Any) -> None:
        """Only some frameworks have one."""

    def _send(
        self, method: str, path: str, body: bytes, headers: dict[str, str]
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        raise NotImplementedError
