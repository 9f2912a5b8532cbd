"""FastAPI and Starlette. Their test client is not used, since it needs httpx."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock
from urllib.parse import unquote

from fleetproof_helper.isolation import _state_put_back
from fleetproof_helper.service import Service


def _short_naps() -> Any:
    """A handler that polls for a result would take most of a test's time."""
    sleep = asyncio.sleep
    return mock.patch(
        "asyncio.sleep",
        lambda delay, result=None: sleep(delay / 50 if delay <= 1 else delay, result),
    )


class AsgiService(Service):
    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        self.state: dict[str, Any] = {}
        # Other tests' overrides would lead to their database.
        overrides = getattr(self.app, "dependency_overrides", {})
        # Middleware may count requests.
        self.app.middleware_stack = self.app.build_middleware_stack()
        with _state_put_back([], vars(self.app.state)):
            with mock.patch.dict(overrides, clear=True), _short_naps():
                try:
                    with self._lifespan():
                        yield
                finally:
                    self._end_tasks()

    @contextlib.contextmanager
    def _lifespan(self) -> Iterator[None]:
        asked: asyncio.Queue[Any] = asyncio.Queue()
        said: asyncio.Queue[Any] = asyncio.Queue()
        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": self.state}
        task = self.loop.create_task(self.app(scope, asked.get, said.put))
        task.add_done_callback(lambda _: said.put_nowait({"type": "ended"}))

        def ask(event: str) -> None:
            asked.put_nowait({"type": event})
            answer = self.loop.run_until_complete(said.get())
            if answer["type"] != event + ".complete":
                self.loop.run_until_complete(task)

        ask("lifespan.startup")
        try:
            yield
        finally:
            ask("lifespan.shutdown")

    def _end_tasks(self) -> None:
        if tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        self.loop.run_until_complete(self.loop.shutdown_asyncgens())

    def _send(
        self, method: str, path: str, body: bytes, headers: dict[str, str]
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        path, _, query = path.partition("?")
        headers = {"Host": "localhost", "Content-Length": str(len(body)), **headers}
        scope = {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "scheme": "http",
            "method": method,
            "root_path": "",
            "path": unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "headers": [(k.lower().encode(), v.encode()) for k, v in headers.items()],
            "client": ("127.0.0.1", 50000),
            "server": ("localhost", 80),
            "state": dict(self.state),
            "extensions": {"http.response.debug": {}},
        }
        asked: asyncio.Queue[Any] = asyncio.Queue()
        asked.put_nowait({"type": "http.request", "body": body})
        start: dict[str, Any] = {}
        content = bytearray()

        async def send(message: Any) -> None:
            if message["type"] == "http.response.debug":
                info = message["info"]
                self._rendered(info["template"].name, info["context"])
            elif message["type"] == "http.response.start":
                start.update(message)
            else:
                content.extend(message.get("body", b""))
                if not message.get("more_body"):
                    asked.put_nowait({"type": "http.disconnect"})

        self.loop.run_until_complete(self.app(scope, asked.get, send))
        answered = [(k.decode(), v.decode("latin-1")) for k, v in start["headers"]]
        return start["status"], answered, bytes(content)
