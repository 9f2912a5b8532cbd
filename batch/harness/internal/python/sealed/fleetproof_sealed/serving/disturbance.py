"""Shows which responses depend on the day, the time zone or the number of cores."""

import contextlib
import datetime
import os
import time
from collections.abc import Iterator
from unittest import mock

from fleetproof_sealed.running.world import set_method

# Seven steps cover the days of the week.
STEP = ((33 * 24 + 1) * 60 + 7) * 60 + 11.5
ZONES = ("WEST+12", "CHAST-12:45")
_ahead = 0.0


def replace_clock() -> None:
    """Call it before the project is imported, which may keep these under names of its own."""
    ordinary, utc = time.time, datetime.timezone.utc
    time.time = lambda: ordinary() + _ahead
    set_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    set_method(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(time.time(), utc).replace(tzinfo=None))
    set_method(datetime.date, "today", lambda cls: cls.fromtimestamp(time.time()))


@contextlib.contextmanager
def of(steps: int) -> Iterator[None]:
    global _ahead
    _ahead, cores = steps * STEP, os.cpu_count() or 1
    # Django sets the zone itself.
    zone = {"TZ": ZONES[steps % 2]} if steps and "DJANGO_SETTINGS_MODULE" not in os.environ else {}
    with mock.patch.dict(os.environ, zone), mock.patch("os.cpu_count", lambda: cores + min(steps, 1)):
        time.tzset()
        yield
