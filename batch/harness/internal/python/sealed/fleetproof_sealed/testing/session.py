"""The start-up that runs, traces and trials share."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from fleetproof_sealed.running import reads
from fleetproof_sealed.testing import children, django_setup, view, with_unittest
from fleetproof_sealed.testing.plan import Start
from fleetproof_sealed.testing.runner import Collected

READS = Path("/scratch/reads")
MEMORY = 1 << 30  # for each fork
# Files that are named one by one need nothing of the repository's fixtures, which may want what the sandbox lacks.
ALONE = ["--noconftest", "-o", "addopts=", "-o", "required_plugins=", "-p", "no:cacheprovider"]
# Nor do they need its plugins, whose settings are then unknown to pytest.
ALONE += ["-o", "strict_config=false", "-W", "ignore::pytest.PytestConfigWarning"]


def claim(task: int) -> bool:
    """Several sandboxes get the same tasks, and each does those that it comes to first."""
    try:
        os.close(os.open(f"/claims/{task}", os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


class Session:
    def __init__(self, start: Start) -> None:
        self.start, self.runners = start, start["runners"]
        self.writable = view.make() if start["writable"] else []
        os.chdir(start["dir"])
        children.prepare()
        if self.runners["pytest"] or self.runners["alone"]:
            import fleetproof_sealed.testing.with_pytest  # noqa: F401 - once for all forks
        self.watcher = reads.Watcher(
            reads.journal(str(READS)), discovers=self.runners["pytest"] or bool(self.runners["django"])
        )
        if start["instrumented"]:
            from fleetproof_sealed.running import hooks

            hooks.install()
        self.watcher.start()

    def collect(self, collected: Collected, proceed: Callable[[], None], *, quick: bool) -> None:
        """Calls proceed while every runner is ready to run its tests."""
        runners = self.runners

        def ready() -> None:
            if self.start["cheap_hashes"]:
                from fleetproof_sealed.testing import hashing

                hashing.cheapen()
            proceed()

        def with_pytest() -> None:
            if not runners["pytest"] and not runners["alone"]:
                return ready()
            from fleetproof_sealed.testing.with_pytest import collect

            args = [f"--ignore={folder}" for folder in self.start["ignore"]]
            if not runners["pytest"]:
                os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
                args += [*ALONE, *("./" + file for file in runners["alone"])]
            return collect(args, collected, ready, quick=quick)

        if self.start["manage"]:
            django_setup.prepare(self.start["manage"])
        if runners["django"]:
            return with_unittest.collect_django(runners["django"], collected, with_pytest)
        with_unittest.collect(runners["unittest"], collected)
        return with_pytest()

    def undoing(self) -> Callable[[], None]:
        """Returns the function that puts back all writable folders and the servers' data as they are now."""
        self.watcher.paused = True
        # Forks cannot share the connections of Django's start-up.
        if "django.db" in sys.modules and sys.modules["django.conf"].settings.configured:
            sys.modules["django.db"].connections.close_all()
        self._ask_servers("save")
        snapshots = [view.Snapshot(folder) for folder in self.writable]
        self.watcher.paused = False

        def undo() -> None:
            self.watcher.paused = True
            for snapshot in snapshots:
                snapshot.restore()
            self._ask_servers("restore")
            self.watcher.paused = False

        return undo

    def _ask_servers(self, word: str) -> None:
        if not self.start["ask"]:
            return
        Path(self.start["ask"]).write_text(word + "\n")
        with open(self.start["answer"], "rb", buffering=0) as answer:
            answer.read(1)

    def reads(self) -> list[str]:
        return sorted(set(READS.read_text(errors="replace").split("\0")) - {""})
