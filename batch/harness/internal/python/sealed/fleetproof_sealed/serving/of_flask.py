"""Flask's routes."""

from typing import Any

import flask

from fleetproof_sealed.serving.routes import METHODS, Route, route, with_converters


def routes(app: Any) -> list[Route]:
    found = []
    for rule in app.url_map.iter_rules():
        view = app.view_functions.get(rule.endpoint)
        owner = getattr(view, "view_class", None)
        template, inputs = with_converters(rule.rule)
        for method in (m for m in METHODS if m in rule.methods and rule.endpoint.rpartition(".")[2] != "static"):
            handlers = [getattr(owner, method.lower(), None), owner] if owner else [view]
            found.append(route(method, rule.rule, template, {"inputs": inputs}, *handlers))
    return found


def remove(method: str, path: str) -> None:
    ordinary = flask.Flask.dispatch_request

    def dispatch_request(app: Any) -> Any:
        if flask.request.method == method and str(flask.request.url_rule) == path:
            flask.abort(404)
        return ordinary(app)

    flask.Flask.dispatch_request = dispatch_request
