"""Plays one script: the very statements that a printed test would have."""

import base64
import contextlib
import dis
import json
import re
import signal
import traceback
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from types import CodeType
from typing import Any, NamedTuple, NoReturn, TypedDict

from fleetproof_sealed.running import calls, forks, hooks
from fleetproof_sealed.serving import disturbance, facts, kept, launch
from fleetproof_sealed.serving.watch import Watch

START_SECONDS, STEP_SECONDS, MOST_STEPS = 20, 4, 5_000_000
LONGEST_BODY = 64 << 10
UNAVAILABLE = (502, 503, 504)


class Step(TypedDict):
    method: str
    code: str
    checks: list[str]
    keeps: list[str]


class Script(TypedDict):
    source: str
    steps: list[Step]
    values: dict[str, str]  # the expression of each {{name}}


class Play(TypedDict):
    script: int
    mutant: int
    judge: bool
    disturbed: int  # by so many steps of the clock
    skip: list[int]
    reuse: bool  # it may get an application that has served other plays


@lru_cache(maxsize=400)
def _script(number: int) -> Script:
    with open(f"/scripts/{number}") as file:
        script: Script = json.load(file, object_hook=lambda o: {k: [] if v is None else v for k, v in o.items()})
    return script


@lru_cache(maxsize=20_000)
def _compiled(text: str, mode: str) -> CodeType:
    code: CodeType = compile(text, "test", mode)
    return code


_declared = cache(launch.run)


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.StackSummary.extract(traceback.walk_tb(error.__traceback__), lookup_lines=False)
    return [frame for frame in frames if frame.filename in hooks.loaded.modules]


def _is_deliberate(error: BaseException) -> bool:
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or last.tb_frame.f_code.co_filename not in hooks.loaded.modules or isinstance(error, AssertionError):
        return False
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def _fault(error: BaseException) -> dict[str, Any]:
    error = launch.innermost(error)
    words, frames = launch.in_words(error), _own_frames(error)
    at = f"{frames[-1].filename.removeprefix('/src/')}:{frames[-1].lineno}" if frames else ""
    return {"status": 500, "panic": words.splitlines()[0][:200], "panicAt": at, "log": words[:2000]}


class Start(NamedTuple):
    hits: list[int]
    log: str
    rows: dict[str, list[dict[str, Any]]]


class Player:
    def __init__(self, watch: Watch, finish: Callable[[dict[str, Any]], NoReturn]) -> None:
        """finish takes the result of a play after which this process cannot go on."""
        self.watch, self.tables, self.finish = watch, facts.Tables(), finish
        self.played: dict[str, Any] = {}
        self.at, self.judges = -1, False
        self.kept: dict[str, kept.Kept] = {}  # at most one, by its source
        self.starts: dict[str, Start] = {}  # the latest with no mutant on
        # A mutant in one of these needs a new start, also if it lies in a handler that the function has made.
        self.starting: set[int] = set()
        self.may_keep = True
        signal.signal(signal.SIGALRM, lambda *_: self._give_up())
        hooks.when_exhausted = self._give_up

    def _give_up(self) -> NoReturn:
        late = {"failure": "it took too long", "late": True, "ended": True}
        if self.judges:
            self.played["verdict"] = {"step": self.at, "stuck": True}
        elif self.at < 0:
            self.played["start"] = late
        else:
            self.played["replies"].append(late)
        self.finish(self.played)

    def _begin(self, step: int, seconds: int) -> float:
        self.at, self.watch.reached, self.watch.acted, hooks.steps_left = step, "", False, MOST_STEPS
        hooks.hits.clear()
        signal.alarm(seconds)
        return float(forks.monotonic())

    def play(self, play: Play) -> dict[str, Any]:
        script, self.judges = _script(play["script"]), play["judge"]
        self.played = {"start": {}, "replies": []}
        self._begin(-1, START_SECONDS)
        calls.clear_caches()
        self.tables.written.clear()
        try:
            with disturbance.of(play["disturbed"]), self._service(script["source"], play) as (service, start):
                self.played["start"] = {"hits": start.hits, "log": start.log}
                self.tables.before = dict(start.rows)
                names = {**_declared(script["source"]), "service": service}
                self._judge(script, names, play["skip"]) if self.judges else self._observe(script, names)
                self._begin(len(script["steps"]), START_SECONDS)
        except (Exception, SystemExit) as error:
            if self.judges:
                self.played.setdefault("verdict", {"step": -1})
            else:
                self.played = {"start": {**_fault(error), "failure": launch.in_words(launch.innermost(error))[:300]}}
        signal.alarm(0)
        hooks.switch(0)
        return self.played

    @contextlib.contextmanager
    def _service(self, source: str, play: Play) -> Iterator[tuple[Any, Start]]:
        def suits() -> bool:
            return not play["mutant"] or hooks.loaded.edits[play["mutant"]].function not in self.starting

        reuse = play["reuse"] and self.may_keep and suits()
        for known, one in list(self.kept.items()):
            if not reuse or known != source or one.plays >= kept.MOST_PLAYS:
                with contextlib.suppress(Exception):  # a mutant may have broken it
                    self.kept.pop(known).close()
                self._begin(-1, START_SECONDS)
        if reuse and not self.kept:
            self._keep(source)
        if self.kept and suits():
            with self.kept[source].lent() as service:
                hooks.switch(play["mutant"])
                yield service, self.starts[source]
        elif self.kept:
            with self._service(source, play) as started:
                yield started
        else:
            hooks.switch(play["mutant"])
            with _declared(source)["start_service"]() as service:
                yield service, self._start_of(service)

    def _keep(self, source: str) -> None:
        try:
            self.kept[source] = kept.Kept(_declared(source)["start_service"])
            self.starts[source] = self._start_of(self.kept[source].service, always=True)
            hits = set(self.starts[source].hits)
            self.starting |= {edit.function for edit in hooks.loaded.edits.values() if edit.block in hits}
        except Exception:
            self.may_keep = False

    def _start_of(self, service: Any, *, always: bool = False) -> Start:
        hits = list(hooks.hits)
        if always or not self.judges:
            self.tables.start(service)
        return Start(hits, self.watch.take_log(), self.tables.before)

    def _judge(self, script: Script, names: dict[str, Any], skip: list[int]) -> None:
        def holds(check: str) -> bool:
            try:
                return bool(eval(_compiled(check, "eval"), names))
            except Exception:
                return False

        for i, step in enumerate(script["steps"]):
            if i in skip:
                continue
            self._begin(i, STEP_SECONDS)
            try:
                exec(_compiled(step["code"], "exec"), names)
                if failed := [number for number, check in enumerate(step["checks"]) if not holds(check)]:
                    self.played["verdict"] = {"step": i, "checks": failed}
                    return
                exec(_compiled("\n".join(step["keeps"]), "exec"), names)
            except (Exception, SystemExit):
                self.played["verdict"] = {"step": i}
                return

    def _observe(self, script: Script, names: dict[str, Any]) -> None:
        service, sessions = names["service"], dict[str, None]()
        for i, step in enumerate(script["steps"]):
            values = {}
            for name, expression in (script["values"] or {}).items():
                try:
                    values[name] = str(eval(_compiled(expression, "eval"), names))
                except (NameError, AttributeError):
                    continue  # a later step keeps it
            began, service.error = self._begin(i, STEP_SECONDS), None
            try:
                exec(_compiled(step["code"], "exec"), names)
                reply = self._reply(step["method"], service)
            except (Exception, SystemExit) as error:
                reply = _fault(error) | ({"failure": launch.in_words(error)[:300]} if step["method"] == "ROW" else {})
            reply.update(millis=int(1000 * (forks.monotonic() - began)), hits=list(hooks.hits), values=values)
            reply["log"] = reply.get("log", "") + self.watch.take_log()
            reply["outside"] = bool(self.watch.reached) or self.watch.acted or reply["status"] in UNAVAILABLE
            if step["method"] != "ROW" and "panic" not in reply:
                changes = self.tables.changes(service)
                reply["changed"] = bool(changes or service.outcome.mail)
                reply["changedNamed"] = not self.tables.lost.isdisjoint(re.split("[/?]", service.outcome.path)[1:])
                reply["facts"] = [
                    {"key": json.dumps(key), "value": json.dumps(value)}
                    for key, value in [*changes, *facts.of_outcome(service.outcome, sessions)]
                ]
            self.played["replies"].append(reply)
            for keep in step["keeps"]:
                try:
                    exec(_compiled(keep, "exec"), names)
                except Exception:
                    return  # no later step could be sent

    def _reply(self, method: str, service: Any) -> dict[str, Any]:
        outcome = service.outcome
        status, content, reply = outcome.status_code, outcome.content, dict[str, Any]()
        if service.error and not _is_deliberate(service.error):
            return _fault(service.error)
        if method in ("CALL", "MINT", "ROW"):
            result = {"raised": outcome.raised} if outcome.raised else {"returned": outcome.returned}
            status = 400 if outcome.raised else 200
            content = (str(outcome.returned) if method == "MINT" else json.dumps(result)).encode()
        elif (kind := outcome.headers.get_content_type()) == "text/html":
            content, reply = facts.pieces_of(outcome.text).encode(), {"page": True}
            reply["rejected"] = facts.has_errors(outcome)
        elif kind == "text/event-stream":
            content = outcome.text.rpartition("data:")[2].partition("\n")[0].encode()
            reply = {"page": not content.lstrip().startswith(b"{"), "rejected": b'"error"' in content}
        # An ETag comes from a file's time.
        names = {name.title() for name in outcome.headers} - {"Etag"}
        reply["headers"] = {name: outcome.headers[name] for name in names}
        if "Set-Cookie" in names:
            reply["headers"]["Set-Cookie"] = ", ".join(outcome.headers.get_all("Set-Cookie"))
        return {
            **reply,
            "status": status,
            "body": base64.b64encode(content[:LONGEST_BODY]).decode(),
            "length": len(content),
        }
