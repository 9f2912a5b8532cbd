"""What a test could assert of an outcome beside its response. The keys mirror Go's package python/service."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

WRITE = re.compile(r'\s*(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM)\s+"?(\w+)', re.IGNORECASE)
MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
SESSION_NOISE = re.compile(r"csrf|hash|^_(id|flashes|fresh|auth_user_backend|remember|permanent)$")
HIDDEN = re.compile(r"<(script|style)\b.*?</\1>|<!--.*?-->", re.DOTALL)
PIECE = re.compile(r'(?<=>)[^<>]+(?=<)|\b(?:href|action|value)="(?![\w.-]{30,}")[^"]+"')  # but no CSRF token
MOST, LONGEST = 80, 100
Fact = tuple[list[Any], Any]


def pieces_of(page: str) -> str:
    """The texts, links and values of a page, a line each."""
    lines = (line.strip() for piece in PIECE.findall(HIDDEN.sub("<>", page)) for line in piece.splitlines())
    return "\n".join(list(dict.fromkeys(filter(None, lines)))[: 3 * MOST])


def _leaves(path: list[Any], value: Any) -> Iterator[Fact]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves([*path, key], item) if "csrf" not in key else []
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        yield [*path, "#"], len(value)
        for i, item in enumerate(value[:2]):
            yield from _leaves([*path, i], item)
    elif len(json.dumps(value)) <= LONGEST:
        yield path, value


def has_errors(outcome: Any) -> bool:
    """Whether it shows a form again."""
    return any(isinstance(value, dict) and value.get("errors") for value in outcome.context.values())


class Tables:
    """Knows which tables a step has written to."""

    def __init__(self) -> None:
        self.written: dict[str, None] = {}
        self.lost: set[str] = set()  # the values of the rows that the last step has changed or removed
        self.before: dict[str, list[dict[str, Any]]] = {}
        if sqlalchemy := sys.modules.get("sqlalchemy"):
            sqlalchemy.event.listen(sqlalchemy.engine.Engine, "before_cursor_execute", lambda *a: self._note(a[2]))
        if django := sys.modules.get("django.db"):
            django.connection.execute_wrappers.append(lambda run, sql, *rest: self._note(sql) or run(sql, *rest))

    def _note(self, statement: Any) -> bool:
        if (write := WRITE.match(str(statement))) and write[1] != "django_session":
            self.written[write[1]] = None
        return False

    def start(self, service: Any) -> None:
        """The tables that nothing has written to so far are empty, or as good as that."""
        self.before = {}
        self.changes(service)

    def changes(self, service: Any) -> list[Fact]:
        found: list[Fact] = []
        written, self.written, self.lost = self.written, {}, set()
        for table in written:
            with contextlib.suppress(Exception):  # it lies in another database
                before, after = self.before.get(table, []), service.db.rows(table)
                self.before[table] = after
                self.lost |= {str(value) for row in before if row not in after for value in row.values()}
                found += [(["count", table], len(after))] * (len(after) != len(before))
                for row in (row for row in after if row not in before):
                    for name, value in row.items():
                        for wanted in [value] * _lasts(value) + ["*"] * _is_hash(name):
                            if (count := _count(after, name, wanted)) != _count(before, name, wanted):
                                found.append((["count", table, name, wanted], count))
        return found[:MOST]


def _count(rows: list[dict[str, Any]], name: str, value: Any) -> int:
    return sum(row[name] not in (None, "") if value == "*" else row[name] == value for row in rows)


def _is_hash(column: str) -> bool:
    """Its value never repeats, so a test can only tell that it is set."""
    return bool(re.search("hash|passw|token", column))


def _lasts(value: Any) -> bool:
    return (
        not isinstance(value, float | dict | list)
        and not MOMENT.search(str(value))
        and len(json.dumps(value)) <= LONGEST
    )


def of_outcome(outcome: Any, session_keys: dict[str, None]) -> list[Fact]:
    """session_keys are those that earlier responses had, so that a logout shows."""
    found: list[Fact] = [(["templates"], outcome.templates)] if outcome.templates else []
    found += [(["messages"], outcome.messages), *_leaves(["mail"], outcome.mail)]
    session_keys.update(dict.fromkeys(key for key in outcome.session if not SESSION_NOISE.search(key)))
    found += [(["session", key], outcome.session.get(key)) for key in session_keys]
    return found + sorted(_leaves(["context"], outcome.context), key=lambda fact: len(fact[0]))[:MOST]
