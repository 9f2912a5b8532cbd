"""Other packages' classes, read from their source as the project's are."""

from contextlib import suppress
from pathlib import Path

from fleetproof_sealed.reading.modules import Definition, Project, parse

SITE = Path("/dependencies")
# Their objects belong to a request, a session or a connection.
FRAMEWORKS = {"flask", "werkzeug", "django", "rest_framework", "fastapi", "starlette", "sqlalchemy", "sqlmodel"}


class Dependencies(Project):
    """Reads a module when a name first leads into it."""

    def __init__(self, site: Path = SITE) -> None:
        super().__init__([])
        self.site, self.tried = site, set[str]()

    def followed(self, dotted: str) -> str:
        for _ in range(5):
            above, _dot, name = dotted.rpartition(".")
            self._read(above)
            if dotted in self.symbols or above not in self.named:
                break
            module = self.named[above]
            starred = (self.followed(star[:-1] + name) for star in sorted(module.imported) if star.endswith(".*"))
            dotted = module.imports.get(name) or next((found for found in starred if found in self.symbols), dotted)
        return dotted

    def _read(self, name: str) -> None:
        if name in self.tried or name.partition(".")[0] in FRAMEWORKS:
            return
        self.tried.add(name)
        for file in (name.replace(".", "/") + ending for ending in (".py", "/__init__.py") if name):
            with suppress(OSError, SyntaxError, ValueError, RecursionError):
                self.named[name] = parse(name, file, self.site)
                self.symbols.update({d.symbol: d for d in self.named[name].definitions})

    def definition(self, dotted: str) -> Definition | None:
        with suppress(RecursionError):  # its modules take all names from each other
            return self.symbols.get(self.followed(dotted))
        return None
