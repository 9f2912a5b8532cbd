"""Gives a Python that a test starts the same packages, instrumented code and mutant as the test has."""

import os
import site

for folder in ("/site", "/project"):
    site.addsitedir(folder)

if "FLEETPROOF_SWITCH" in os.environ:
    from fleetproof_sealed.testing import switching

    switching.inherit()
