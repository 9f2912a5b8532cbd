"""An application that serves many plays of the search, since starting one takes far longer than a request.

No result rests on it: every scenario that is kept is also played, run and scored from a fresh start.
"""

import asyncio
import contextlib
import random
import sqlite3
import sys
from collections.abc import Callable, Iterator
from typing import Any

MOST_PLAYS = 60  # PostgreSQL's dead rows pile up


def _saved_postgres(connection: Any) -> Callable[[Any], None]:
    def names(query: str) -> list[Any]:
        return list(connection.exec_driver_sql(query + " WHERE schemaname = current_schema()"))

    undo = ["SET LOCAL session_replication_role = replica"]  # no trigger or foreign key acts
    for number, (table,) in enumerate(names("SELECT quote_ident(tablename) FROM pg_tables")):
        connection.exec_driver_sql(f"CREATE TABLE kept_{number} AS TABLE {table}")
        undo += [f"DELETE FROM {table}", f"INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE kept_{number}"]
    for name, first, last in names("SELECT quote_ident(sequencename), start_value, last_value FROM pg_sequences"):
        undo.append(f"PERFORM setval('{name}', {last or first}, {last is not None})")
    return lambda later: later.exec_driver_sql(f"DO $$ BEGIN {'; '.join(undo)}; END $$")


def _saved_sqlite(connection: Any) -> Callable[[Any], None]:
    connection.connection.backup(copy := sqlite3.Connection(":memory:"))
    return lambda later: copy.backup(later.connection.dbapi_connection)


def _state_of(app: Any) -> Iterator[Any]:
    """What Starlette keeps outside the project's modules."""
    yield getattr(getattr(app, "state", None), "__dict__", None)
    layer = getattr(app, "middleware_stack", None)
    while layer is not None and not hasattr(layer, "routes"):
        yield layer
        layer = getattr(layer, "app", None)


class Kept:
    """Raises an exception for an application whose database cannot be put back."""

    def __init__(self, start: Callable[[], Any]) -> None:
        with contextlib.ExitStack() as stack:
            self.service, self.plays = stack.enter_context(start()), 0
            if not self.service.db:
                raise LookupError("it may keep its data in files")
            self.random, self.tasks = random.getstate(), asyncio.all_tasks(self.service.loop)
            self.is_django = not hasattr(self.service.db, "engines")
            if not self.is_django:
                self.restore = self._connected(
                    lambda c: {"postgresql": _saved_postgres, "sqlite": _saved_sqlite}[c.dialect.name](c)
                )
            self.close = stack.pop_all().close

    def _connected(self, use: Callable[[Any], Any]) -> Any:
        def run() -> Any:
            with self.service.db._engine().begin() as connection:
                return use(connection)

        with self.service._context():
            return self.service.db._run(run)

    @contextlib.contextmanager
    def lent(self) -> Iterator[Any]:
        """Afterwards `plays` is past its limit unless all is as it was."""
        service, plays, self.plays = self.service, self.plays, MOST_PLAYS
        random.setstate(self.random)
        put_back = sys.modules[type(service).__module__]._state_put_back
        database = service._own_database() if self.is_django else contextlib.nullcontext()
        with put_back(service.packages, *_state_of(service.app)), database:
            yield service
        with contextlib.suppress(Exception):
            if self.is_django:
                for cache in sys.modules["django.core.cache"].caches.all():
                    cache.clear()
            else:
                service.db._close_shared_sessions()
                if len(service.db.engines) > 1 or any(c.is_valid for c in service.db.connections):
                    return  # one may hold locks
                self._connected(self.restore)
            if asyncio.all_tasks(service.loop) == self.tasks:
                self.plays = plays + 1
