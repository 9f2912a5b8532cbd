"""The command that starts an application once, and lists its routes, forms, models and functions."""

import signal
import sqlite3
import sys
from typing import Any, TypedDict

from fleetproof_sealed import wire
from fleetproof_sealed.reading.clues import Wanted
from fleetproof_sealed.serving import forms, functions, launch, models, routes
from fleetproof_sealed.serving.watch import Watch

START_SECONDS = 40


class Request(TypedDict):
    launch: launch.Launch
    functions: list[Wanted]
    ports: list[int]  # of the sandbox's servers


def _django_logins() -> dict[str, str]:
    """The ways to log in without a route, each with the start of its header."""
    settings = sys.modules["django.conf"].settings
    ways = {
        "django.contrib.sessions": f"Cookie: {settings.SESSION_COOKIE_NAME}=",
        "rest_framework.authtoken": "Authorization: Token ",
    }
    found = {name: header for name, header in ways.items() if name in settings.INSTALLED_APPS}
    if "rest_framework_simplejwt" in sys.modules:
        schemes = getattr(settings, "SIMPLE_JWT", {}).get("AUTH_HEADER_TYPES", "Bearer")
        found["rest_framework_simplejwt"] = f"Authorization: {schemes if isinstance(schemes, str) else schemes[0]} "
    return found


def _describe(request: Request, app: Any) -> dict[str, Any]:
    packages, django = request["launch"]["packages"], bool(request["launch"]["manage"])
    found = models.find(packages, django=django)
    described = {f"{c.__module__}.{c.__qualname__}": forms.of_class(c) for c in models.own_classes(packages)}
    return {
        "routes": routes.framework(request["launch"]["framework"]).routes(app),
        "forms": {name: shape for name, shape in described.items() if shape},
        "models": list(found.values()),
        "functions": functions.find(request["functions"], found, django=django),
        "logins": _django_logins() if django else {},
        "modules": sorted(name for name in sys.modules if name.partition(".")[0] in packages),
        "csrf": django or "flask_wtf.csrf" in sys.modules,
    }


def perform(request: Request) -> dict[str, Any]:
    launch.prepare(request["launch"])
    watch, answer = Watch(request["ports"]), dict[str, Any]()

    def fail(words: str) -> None:
        wire.respond({**answer, "failure": words[:2000], "log": watch.take_log(), "reached": watch.reached})

    signal.signal(signal.SIGALRM, lambda *_: fail(f"it was still starting after {START_SECONDS} s"))
    signal.alarm(START_SECONDS)
    try:
        names = launch.load(request["launch"])
        with names["start_service"]() as service:
            signal.alarm(0)
            answer = _describe(request, service.app)
            for module, name, value in models.own_values(request["launch"]["packages"]):
                if type(value) in (sqlite3.Connection, sqlite3.Cursor):
                    fail(f"{module}.{name} keeps SQLite open, so a test cannot get a database of its own")
            if watch.reached:
                fail("")
            if answer["models"] and not request["launch"]["manage"]:
                with service._context():  # a lazy engine shows only now whether it has a server
                    service.db._run(lambda: service.db._engine().connect().close())
    except (Exception, SystemExit) as error:
        fail(launch.in_words(launch.innermost(error)))
    return answer
