"""SQLAlchemy, also under SQLModel and Flask-SQLAlchemy, and also with asyncio."""

import contextlib
import datetime
import enum
import uuid
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import sqlalchemy
import sqlalchemy.orm

from fleetproof_helper.isolation import _module_values
from fleetproof_helper.outcomes import plain
from fleetproof_helper.service import Service


class Database:
    """An empty database, with the models' tables unless the application makes its own.

    Every engine gets new connections: to a temporary file for SQLite, and for
    PostgreSQL to a new schema, from which no other is visible.
    """

    def __init__(self, *, make_tables: bool = True) -> None:
        self.make_tables, self.schema = make_tables, "test_" + uuid.uuid4().hex
        self.engines: list[tuple[Any, Any]] = []  # each with its former pool
        self.connections: list[Any] = []

    @contextlib.contextmanager
    def isolated(self, service: Service) -> Iterator[None]:
        self.service, ordinary = service, sqlalchemy.engine.Engine.raw_connection

        def raw_connection(engine: Any, *args: Any, **options: Any) -> Any:
            if all(engine.pool is not known.pool for known, _ in self.engines):
                self._take_over(engine)
            self.connections.append(ordinary(engine, *args, **options))
            return self.connections[-1]

        with mock.patch("sqlalchemy.engine.Engine.raw_connection", raw_connection):
            self._close_shared_sessions()
            try:
                yield
            finally:
                self._close_shared_sessions()
                if self.engines:
                    self._run(self._clean_up)

    def add(self, model: Any, **values: Any) -> None:
        password = (
            values.pop("password", None) if hasattr(model, "set_password") else ""
        )
        columns = sqlalchemy.inspect(model).columns
        row = model()
        for name, value in values.items():
            setattr(row, name, _typed(columns.get(name), value))
        if password:
            row.set_password(password)
        self.session.add(row)
        self._run(self.session.flush)

    def row(self, model: Any, key: Any) -> Any:
        key = _typed(sqlalchemy.inspect(model).primary_key[0], key)
        return self._run(lambda: self.session.get(model, key))

    def rows(self, table: str) -> list[dict[str, Any]]:
        def read() -> list[dict[str, Any]]:
            with self._engine().connect() as connection:
                result = connection.execute(sqlalchemy.text(f'SELECT * FROM "{table}"'))
                return [plain(row) for row in result.mappings()]

        with self.service._context():
            rows: list[dict[str, Any]] = self._run(read)
        return rows

    @property
    def async_session(self) -> Any:
        return self.async_class(sync_session_class=lambda **_: self.session)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        values = _module_values(self.service.packages)
        classes = [
            v for v in values if type(v) is type and v.__name__[-7:] == "Session"
        ]
        self.async_class = next((c for c in classes if hasattr(c, "run_sync")), Any)
        own = [c for c in classes if hasattr(c, "exec") and c is not self.async_class]
        if extension := self._flask_extension():
            self.session = extension.session
        else:
            usual = getattr(
                self.async_class, "sync_session_class", sqlalchemy.orm.Session
            )
            self.session = (own[0] if own else usual)(self._engine())
            self.session.expire_on_commit = False
        try:
            yield
            self._run(self.session.commit)
        finally:
            self._run(self.session.close)

    def _flask_extension(self) -> Any:
        found = getattr(self.service.app, "extensions", {}).get("sqlalchemy")
        return getattr(found, "__dict__", {}).get("db", found)

    def _engine(self) -> Any:
        if self.engines:
            return self.engines[0][0]
        if extension := self._flask_extension():
            return extension.engine
        values = _module_values(self.service.packages)
        for value in values:  # it grows by what the project's own objects hold
            if type(value).__module__.split(".")[0] in self.service.packages:
                held = getattr(value, "__dict__", {}).values()
                values += [v for v in held if all(v is not known for known in values)]
            if isinstance(value, sqlalchemy.orm.sessionmaker):
                value = value.kw.get("bind")
            if type(value).__name__ in ("Engine", "AsyncEngine"):
                return getattr(value, "sync_engine", value)
        raise LookupError("no module of the application has an engine")

    def _run(self, function: Callable[[], Any]) -> Any:
        if not self._engine().dialect.is_async:
            return function()
        spawned = sqlalchemy.util.greenlet_spawn(function)
        return self.service.loop.run_until_complete(spawned)

    def _take_over(self, engine: Any) -> None:
        if engine.name not in ("sqlite", "postgresql"):
            raise NotImplementedError(f"a test cannot get a {engine.name} database")
        self.engines.append((engine, engine.pool))
        engine.pool = engine.pool.recreate()
        if engine.name == "postgresql":
            self.service.ports.add(engine.url.port or 5432)
            sqlalchemy.event.listen(engine.pool, "connect", self._enter_schema)
        for metadata in self._metadata() if self.make_tables else []:
            metadata.create_all(engine)

    def _enter_schema(self, connection: Any, _record: Any) -> None:
        cursor = connection.cursor()
        cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {self.schema}")
        cursor.execute(f"SET search_path TO {self.schema}")
        cursor.close()
        connection.commit()

    def _metadata(self) -> list[Any]:
        values = _module_values(self.service.packages)
        found = [v.metadata for v in values if type(v) is sqlalchemy.Table]
        classes = [v for v in values if issubclass(type(v), type)]
        found += [c.__table__.metadata for c in classes if "__table__" in vars(c)]
        if any(table.schema for one in found for table in one.tables.values()):
            raise NotImplementedError("a test cannot get tables that name their schema")
        return list(dict.fromkeys(found))

    def _close_shared_sessions(self) -> None:
        for value in _module_values(self.service.packages):
            if type(value) is sqlalchemy.orm.scoped_session:
                value.remove()

    def _clean_up(self) -> None:
        try:
            for connection in self.connections:
                if connection.is_valid:  # it was never given back, and may hold locks
                    connection.invalidate()
            for engine, _ in self.engines:
                if engine.name == "postgresql":
                    with engine.begin() as connection:
                        connection.exec_driver_sql(f"DROP SCHEMA {self.schema} CASCADE")
                engine.pool.dispose()
        finally:
            for engine, pool in reversed(self.engines):
                engine.pool = pool


def _typed(column: Any, value: Any) -> Any:
    """Turn a text into what a column holds."""
    kind: Any = str
    with contextlib.suppress(AttributeError, NotImplementedError):
        kind = getattr(column.type, "impl_instance", column.type).python_type
    if type(getattr(column, "type", None)).__name__ == "GUID" or kind is uuid.UUID:
        return uuid.UUID(value)
    if kind is datetime.datetime and not getattr(column.type, "timezone", True):
        return kind.fromisoformat(value).replace(tzinfo=None)
    if kind in (datetime.datetime, datetime.date):
        return kind.fromisoformat(value)
    return kind[value] if issubclass(kind, enum.Enum) else value
