"""Spares a service's own tests the cost of hashing passwords, which would be most of every trial."""

import sys

from fleetproof_helper.isolation import _cheap_hashes


def cheapen() -> None:
    for patch in _cheap_hashes():
        patch.start()
    if django := sys.modules.get("django.contrib.auth.hashers"):
        django.PBKDF2PasswordHasher.iterations = 1
