"""Gives tests Django's settings and test databases, as "manage.py test" would."""

import importlib
import os
import runpy
import sys
from typing import Any


def prepare(manage: str) -> None:
    folder = os.path.dirname(os.path.abspath(manage))
    sys.argv, sys.path[:0] = [manage, "test"], [folder]
    management: Any = importlib.import_module("django.core.management")
    management.execute_from_command_line = lambda *_: None
    runpy.run_path(os.path.abspath(manage), run_name="__main__")
    importlib.import_module("django").setup()
    settings = importlib.import_module("django.conf").settings
    runner = importlib.import_module("django.test.utils").get_runner(settings)(interactive=False, verbosity=0)
    runner.setup_test_environment()
    runner.setup_databases()
    importlib.import_module("django.urls").get_resolver().reverse_dict  # noqa: B018 - it imports the views
