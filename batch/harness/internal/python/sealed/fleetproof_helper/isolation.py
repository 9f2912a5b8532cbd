"""Keeps a test from changing, or depending on, anything but itself."""

import concurrent.futures
import contextlib
import copy
import email
import email.policy
import functools
import logging
import os
import random
import sqlite3
import sys
import tempfile
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock


def _module_values(packages: list[str]) -> list[Any]:
    return [value for names in _namespaces(packages) for value in names.values()]


def _namespaces(packages: list[str]) -> list[dict[str, Any]]:
    modules = list(sys.modules.items())
    return [vars(module) for name, module in modules if name.split(".")[0] in packages]


@contextlib.contextmanager
def _state_put_back(packages: list[str], *others: Any) -> Iterator[None]:
    """Undo what happens to the modules' variables, and to what those hold."""
    saved: dict[int, tuple[Any, Any]] = {}
    bindings = [(names, dict(names)) for names in _namespaces(packages)]
    waiting = [v for _, names in bindings for k, v in names.items() if k[:2] != "__"]
    waiting += others
    containers = (dict, list, set, Counter, OrderedDict, defaultdict)
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if kind in containers and id(value) not in saved:
            saved[id(value)] = value, value.copy()
            waiting += _held_by(value)
        elif kind.__module__.split(".")[0] in packages and not issubclass(kind, type):
            waiting.append(getattr(value, "__dict__", None))
    try:
        yield
    finally:
        for names, before in bindings:
            names.update(before)
        for value, was in saved.values():
            if list(map(id, _held_by(value))) != list(map(id, _held_by(was))):
                value.clear()
                (value.extend if isinstance(value, list) else value.update)(was)


def _held_by(container: Any) -> list[Any]:
    return [*container, *(container.values() if isinstance(container, dict) else [])]


@contextlib.contextmanager
def _log_handlers_put_back(packages: list[str]) -> Iterator[None]:
    """A factory may add one each time it is called."""
    before = {name: list(logging.getLogger(name).handlers) for name in packages}
    try:
        yield
    finally:
        for name, handlers in before.items():
            for added in set(logging.getLogger(name).handlers) - set(handlers):
                logging.getLogger(name).removeHandler(added)
                added.close()


@contextlib.contextmanager
def _temporary_folder() -> Iterator[str]:
    """Work in a folder of links to this one's entries, so that new files go with it."""
    home = os.getcwd()
    with tempfile.TemporaryDirectory(prefix="service") as folder:
        os.mkdir(work := os.path.join(folder, "work"))
        for name in os.listdir(home):
            os.symlink(os.path.join(home, name), os.path.join(work, name))
        os.chdir(work)
        try:
            yield folder
        finally:
            os.chdir(home)


@contextlib.contextmanager
def _sqlite_in(folder: str) -> Iterator[None]:
    ordinary: Any = sqlite3.connect

    def connect(database: Any, *args: Any, **options: Any) -> Any:
        name = os.path.basename(os.fspath(database).partition("?")[0])
        if name and ":memory:" not in name and "mode=memory" not in str(database):
            database = os.path.join(folder, "sqlite-" + name)
        connection = ordinary(database, *args, **options)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    with mock.patch("sqlite3.connect", connect):
        with mock.patch("sqlite3.dbapi2.connect", connect):
            yield


@contextlib.contextmanager
def _seeded() -> Iterator[None]:
    state, ordinary = random.getstate(), random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        ordinary(self, 0 if a is None else a, version)

    random.seed(0)
    try:
        with mock.patch("random.Random.seed", seed):
            yield
    finally:
        random.setstate(state)


def _cheap_hashes() -> Iterator[Any]:
    """At the usual cost, hashing one password takes longer than the rest of a test."""
    if module := sys.modules.get("werkzeug.security"):
        defaults = ("pbkdf2:sha256:1", 16)
        yield mock.patch.object(module.generate_password_hash, "__defaults__", defaults)
    if bcrypt := sys.modules.get("bcrypt"):
        salt = functools.partial(bcrypt.gensalt, 4)
        yield mock.patch("bcrypt.gensalt", lambda *_, **__: salt())
    if passlib := sys.modules.get("passlib.utils.handlers"):
        fewest: Any = classmethod(lambda scheme: max(scheme.min_rounds, 1))
        yield mock.patch.object(passlib.HasRounds, "_generate_rounds", fewest)
    if argon2 := sys.modules.get("argon2.low_level"):
        cheap = {"time_cost": 1, "memory_cost": 8, "parallelism": 1}
        yield mock.patch(
            "argon2._password_hasher.hash_secret",
            lambda *args, **named: argon2.hash_secret(*args, **{**named, **cheap}),
        )


def _no_process_pools() -> Any:
    """Work for other processes is done at once in this one, where a test sees it."""

    def submit(_pool: Any, function: Any, /, *args: Any, **named: Any) -> Any:
        future: Any = concurrent.futures.Future()
        try:
            future.set_result(function(*copy.deepcopy(args), **copy.deepcopy(named)))
        except Exception as error:
            future.set_exception(error)
        return future

    return mock.patch.object(concurrent.futures.ProcessPoolExecutor, "submit", submit)


def _no_rate_limits(packages: list[str]) -> Iterator[Any]:
    for value in _module_values(packages):
        if type(value).__name__ == "Limiter" and hasattr(value, "enabled"):
            yield mock.patch.object(value, "enabled", False)


def _mail_kept(keep: Callable[[dict[str, Any]], None]) -> Iterator[Any]:
    def send_message(message: Any, *_: Any, **__: Any) -> None:
        sendmail("", "", message.as_bytes())

    def sendmail(_sender: Any, _to: Any, text: Any, *_: Any, **__: Any) -> None:
        data = text.encode() if isinstance(text, str) else text
        message: Any = email.message_from_bytes(data, policy=email.policy.default)
        parts = [p for p in message.walk() if p.get_content_maintype() == "text"]
        fields = {name: str(message[name]) for name in ("subject", "from", "to")}
        keep({**fields, "parts": [part.get_content_type() for part in parts]})

    def connect(*_: Any, **__: Any) -> Any:
        server = mock.MagicMock(sendmail=sendmail, send_message=send_message)
        server.__enter__.return_value = server
        return server

    yield mock.patch("smtplib.SMTP", connect)
    yield mock.patch("smtplib.SMTP_SSL", connect)
