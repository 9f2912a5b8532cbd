"""Lets tests start Python, and the project's own commands, as they would in a virtual environment."""

import configparser
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

BIN = Path("/scratch/bin")
COMMAND = "#!{python}\nimport pkgutil, sys\nsys.exit(pkgutil.resolve_name({target!r})())\n"


def _keep_in_every_environment() -> None:
    """A test may give a process an environment of its own, and Python must still find the instrumented code."""
    start: Any = subprocess.Popen.__init__
    path = os.environ["PYTHONPATH"].split(":")
    fixed = {name: os.environ[name] for name in ("PYTHONHOME", "LD_LIBRARY_PATH")}

    def start_with_ours(self: Any, *args: Any, env: Any = None, **options: Any) -> None:
        env = {**fixed, **(os.environ if env is None else env)}
        theirs = os.fsdecode(env.get("PYTHONPATH", "")).split(":")
        env["PYTHONPATH"] = ":".join(dict.fromkeys(filter(None, [path[0], *theirs, *path])))
        env.update({name: os.environ[name] for name in ["FLEETPROOF_SWITCH"] if name in os.environ})
        start(self, *args, env=env, **options)

    subprocess.Popen.__init__ = start_with_ours  # type: ignore[method-assign]


def prepare() -> None:
    roots = [root for root in sys.path if root.startswith("/src")]
    os.environ["PYTHONPATH"] = ":".join(["/sealed/fleetproof_sealed/startup", *roots, "/sealed"])
    os.environ.update(PYTHONDONTWRITEBYTECODE="1", PATH=f"{BIN}:{os.path.dirname(sys.executable)}")
    _keep_in_every_environment()
    BIN.mkdir()
    (BIN / "python").symlink_to(sys.executable)
    entries = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    entries.optionxform = str  # type: ignore[method-assign,assignment]
    entries.read(Path("/project").glob("*.dist-info/entry_points.txt"))
    for name, target in entries.items("console_scripts") if entries.has_section("console_scripts") else []:
        if "/" not in name and not (BIN / name).exists():
            (BIN / name).write_text(COMMAND.format(python=sys.executable, target=target.partition("[")[0].strip()))
            (BIN / name).chmod(0o755)
