"""Lets tests start Python, and the project's own commands, as they would in a virtual environment."""

import configparser
import os
import sys
from pathlib import Path

BIN = Path("/scratch/bin")
COMMAND = "#!{python}\nimport pkgutil, sys\nsys.exit(pkgutil.resolve_name({target!r})())\n"


def prepare() -> None:
    roots = [root for root in sys.path if root.startswith("/src")]
    os.environ["PYTHONPATH"] = ":".join(["/sealed/fleetproof_sealed/startup", *roots, "/sealed"])
    os.environ.update(PYTHONDONTWRITEBYTECODE="1", PATH=f"{BIN}:{os.path.dirname(sys.executable)}")
    BIN.mkdir()
    (BIN / "python").symlink_to(sys.executable)
    entries = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    entries.optionxform = str  # type: ignore[method-assign,assignment]
    entries.read(Path("/project").glob("*.dist-info/entry_points.txt"))
    for name, target in entries.items("console_scripts") if entries.has_section("console_scripts") else []:
        if "/" not in name and not (BIN / name).exists():
            (BIN / name).write_text(COMMAND.format(python=sys.executable, target=target.partition("[")[0].strip()))
            (BIN / name).chmod(0o755)
