"""How the tests of a request are started."""

from typing import TypedDict


class Runners(TypedDict):
    """Which runner takes which tests. Paths are from the project's folder."""

    pytest: bool  # it finds the tests itself, by the project's settings
    django: str  # the manage.py
    unittest: list[str]
    alone: list[str]  # files that pytest runs without the project's options and fixtures


class Start(TypedDict):
    dir: str
    runners: Runners
    ignore: list[str]  # other projects' folders
    writable: bool
    ask: str  # the pipes of the servers' keeper, if there are servers
    answer: str
    instrumented: bool
    cheap_hashes: bool
    service: bool  # these are the generated tests of one
    manage: str  # for generated tests that need Django
