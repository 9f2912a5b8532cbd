"""Flask."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock

import flask

from fleetproof_helper.outcomes import plain
from fleetproof_helper.service import Service


class FlaskService(Service):
    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        def rendered(_app: Any, template: Any, context: Any, **_: Any) -> None:
            self._rendered(template.name, context)

        def flashed(_app: Any, message: Any, **_: Any) -> None:
            self.outcome.messages.append(str(message))

        def finished(_app: Any, **_: Any) -> None:
            self.outcome.session = plain(dict(flask.session))

        with contextlib.ExitStack() as stack:
            enter = stack.enter_context
            enter(mock.patch.dict(self.app.config, PROPAGATE_EXCEPTIONS=True))
            enter(flask.template_rendered.connected_to(rendered, self.app))
            enter(flask.message_flashed.connected_to(flashed, self.app))
            enter(flask.request_finished.connected_to(finished, self.app))
            if hasattr(mail := self.app.extensions.get("mail"), "suppress"):
                enter(mock.patch.object(mail, "suppress", False))
            _compile_templates_once(self.app.jinja_env)
            yield

    def _context(self) -> Any:
        return self.app.test_request_context()

    def _add_csrf_token(self, headers: dict[str, str], form: Any) -> None:
        if not (csrf := sys.modules.get("flask_wtf.csrf")) or not self.app.secret_key:
            return
        with self.app.test_request_context(headers=headers):
            headers["X-CSRFToken"] = csrf.generate_csrf()
            response = self.app.response_class()
            self.app.session_interface.save_session(self.app, flask.session, response)
        for line in response.headers.getlist("Set-Cookie"):
            name, _, value = line.partition(";")[0].partition("=")
            kept = headers.get("Cookie", "").split("; ")
            kept = [pair for pair in kept if pair.partition("=")[0] not in ("", name)]
            headers["Cookie"] = "; ".join([*kept, f"{name}={value}"])
        if form is not None:
            form["csrf_token"] = headers["X-CSRFToken"]

    def _send(
        self, method: str, path: str, body: bytes, headers: dict[str, str]
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        client = self.app.test_client(use_cookies=False)
        with client.open(path, method=method, data=body, headers=headers) as response:
            return response.status_code, list(response.headers), response.get_data()


_compiled: dict[Any, Any] = {}


def _compile_templates_once(jinja: Any) -> None:
    """Each application that a factory makes would compile them again."""
    if jinja.bytecode_cache is None:
        store = mock.NonCallableMock(get=_compiled.get, set=_compiled.__setitem__)
        jinja.bytecode_cache = sys.modules["jinja2"].MemcachedBytecodeCache(store)
