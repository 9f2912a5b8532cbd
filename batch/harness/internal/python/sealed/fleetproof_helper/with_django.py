"""Django, and its REST framework. The test runner has made the database."""

import contextlib
from collections.abc import Iterator
from typing import Any

import django.test
from django.conf import settings
from django.core import mail
from django.core.cache import caches
from django.db import connections, transaction

from fleetproof_helper.isolation import _sqlite_in
from fleetproof_helper.outcomes import Outcome, plain
from fleetproof_helper.service import Service


class Database:
    """The test database, in a transaction that is rolled back."""

    transaction = staticmethod(transaction.atomic)

    def add(self, model: Any, **values: Any) -> None:
        password = (
            values.pop("password", None) if hasattr(model, "set_password") else ""
        )
        lists = {f.name: values.pop(f.name, []) for f in model._meta.many_to_many}
        row = model(**values)
        if password:
            row.set_password(password)
        row.save()
        for name, keys in lists.items():
            if keys:
                getattr(row, name).set(keys)

    def row(self, model: Any, key: Any) -> Any:
        return model._default_manager.get(pk=key)

    def rows(self, table: str) -> list[dict[str, Any]]:
        connection = connections["default"]
        with connection.cursor() as cursor:
            cursor.execute("SELECT * FROM " + connection.ops.quote_name(table))
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, plain(row), strict=True)) for row in cursor]


class DjangoService(Service):
    def session_of(self, user: Any) -> str:
        """Log a user in, and return the session's key."""
        client = django.test.Client()
        client.force_login(user)
        return str(client.session.session_key)

    @contextlib.contextmanager
    def _own_database(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for alias in connections:
                stack.enter_context(transaction.atomic(alias))
                stack.callback(transaction.set_rollback, True, alias)
            with _sqlite_in(self.folder):
                yield

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        memory = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
        changes = {
            "CACHES": dict.fromkeys(settings.CACHES, memory),
            "MEDIA_ROOT": self.folder,
            "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
            "SECURE_SSL_REDIRECT": False,
        }
        # A storage with a manifest fails until collectstatic has run.
        static = "django.contrib.staticfiles.storage.StaticFilesStorage"
        if django.VERSION < (4, 2) or settings.is_overridden("STATICFILES_STORAGE"):
            changes["STATICFILES_STORAGE"] = static
        else:
            files = {"BACKEND": "django.core.files.storage.FileSystemStorage"}
            changes["STORAGES"] = {"default": files, "staticfiles": {"BACKEND": static}}
        with django.test.override_settings(**changes):
            for cache in caches.all():
                cache.clear()
            self.client = django.test.Client(enforce_csrf_checks=True)
            yield

    @contextlib.contextmanager
    def _watched(self) -> Iterator[Outcome]:
        mail.outbox = []
        with super()._watched() as outcome:
            yield outcome
        for sent in mail.outbox:
            fields = {"subject": sent.subject, "from": sent.from_email, "to": sent.to}
            outcome.mail.append(plain(fields))

    def _add_csrf_token(self, headers: dict[str, str], form: Any) -> None:
        token = headers["X-CSRFToken"] = "t" * 32
        cookies = [headers.get("Cookie"), f"{settings.CSRF_COOKIE_NAME}={token}"]
        headers["Cookie"] = "; ".join(filter(None, cookies))

    def _send(
        self, method: str, path: str, body: bytes, headers: dict[str, str]
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        kind = headers.pop("Content-Type", "text/plain")
        extra = {"HTTP_" + k.upper().replace("-", "_"): v for k, v in headers.items()}
        self.client.cookies.clear()
        with transaction.atomic():
            response = self.client.generic(method, path, body, kind, **extra)
        content = response.getvalue()
        if response.templates:
            own = response.context[0] if response.templates[1:] else response.context
            self._rendered(response.templates[0].name, own.dicts[-1])
        request = response.wsgi_request
        self.outcome.messages = [str(one) for one in getattr(request, "_messages", [])]
        self.outcome.session = plain(dict(getattr(request, "session", {})))
        cookies = [("Set-Cookie", c.OutputString()) for c in response.cookies.values()]
        return response.status_code, [*response.items(), *cookies], content
