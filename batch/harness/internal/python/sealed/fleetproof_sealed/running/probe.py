"""The command that imports each module by itself, and says why one cannot be."""

import importlib
import re
import sys
from functools import partial
from typing import Any, TypedDict

from fleetproof_sealed.running import forks, reads

IMPORT_SECONDS = 20
CONNECTING = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname")
REFUSED = re.compile(r"OperationalError|Connect(ion)?\w*Error|ServerSelectionTimeout")


class Request(TypedDict):
    modules: list[str]
    dependencies: list[str]
    workers: int


def _import(name: str, say: forks.Say) -> None:
    def watch(event: str, _args: tuple[Any, ...]) -> None:
        if event in CONNECTING:
            say({"reason": "needs-network", "detail": f"Importing {name} uses the network."})
        elif event == "builtins.input":
            say({"reason": "did-not-build", "detail": f"Importing {name} prompts for input."})

    sys.addaudithook(watch)
    reads.Watcher(say, discovers=False).start()
    try:
        importlib.import_module(name)
    except SystemExit as error:
        say({"reason": "did-not-build", "detail": f"Importing {name} exits, with {error.code!r:.300}."})
    except BaseException as error:
        reason = "needs-network" if REFUSED.search(type(error).__name__) else "did-not-build"
        say({"reason": reason, "detail": f"Importing {name} raises {type(error).__name__}: {error!s:.300}"})
    say(None)


def _preload(names: list[str], say: forks.Say) -> None:
    for name in names:
        importlib.import_module(name)
    say(None)


def perform(request: Request) -> dict[str, Any]:
    # Dependencies are imported once for all, if a trial shows that to be safe.
    trial = forks.Task(partial(_preload, request["dependencies"]), 3 * IMPORT_SECONDS)
    forks.run_all([trial], 1, 1 << 30)
    if trial.said():
        _preload(request["dependencies"], lambda _: None)
    tasks = {name: forks.Task(partial(_import, name), IMPORT_SECONDS) for name in request["modules"]}
    forks.run_all(list(tasks.values()), request["workers"], 1 << 30)
    obstacles, looked_at = {}, {}
    for name, task in tasks.items():
        ending = (
            f"was still running after {IMPORT_SECONDS} s"
            if task.timed_out
            else f"ends the process, with code {task.exit_code}"
        )
        looked_at[name] = sorted(said for said in task.said() if isinstance(said, str))
        verdicts = [said for said in task.said() if not isinstance(said, str)]
        if obstacle := [*verdicts, {"reason": "did-not-build", "detail": f"Importing {name} {ending}."}][0]:
            obstacles[name] = obstacle
    return {"obstacles": obstacles, "reads": looked_at}
